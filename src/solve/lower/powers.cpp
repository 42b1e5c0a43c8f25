#include "solve/lower/powers.hpp"

#include <cmath>

#include "solve/lower/shape.hpp"

namespace odewire::solve {

using graph::Bank;
using graph::Graph;
using graph::moving;
using graph::Node;
using graph::Op;

namespace {

bool is_arc(Op op) {
    return op == Op::asin || op == Op::acos;
}

/// Whether a root or power is zero at zero and undefined below.
Id has_edge(Graph& graph, const Node& power) {
    if (power.op == Op::sqrt) {
        return graph.constant(1);
    }
    const Id fractional = graph.make(Op::less, graph.make(Op::floor, power.b), power.b);
    return graph.logical_and(fractional, graph.make(Op::less, graph.constant(0), power.b));
}

} // namespace

Id cheapen_power(Graph& graph, Id id) {
    const Node node = graph[id];
    if (node.op != Op::pow || !graph.is_constant(node.b)) {
        return id;
    }
    const double exponent = graph[node.b].value();
    const double halves = 2 * std::abs(exponent);
    if (!(halves >= 1 && halves <= 32) || halves != std::floor(halves)) {
        return id;
    }
    const auto count = static_cast<unsigned>(halves);
    Id product = count % 2 == 1 ? graph.make(Op::sqrt, node.a) : graph.constant(1);
    Id square = node.a;
    for (unsigned rest = count / 2; rest > 0; rest /= 2, square = graph.mul(square, square)) {
        product = rest % 2 == 1 ? graph.mul(product, square) : product;
    }
    return exponent < 0 ? graph.div(graph.constant(1), product) : product;
}

bool is_root_of_state(const Graph& graph, const Node& node) {
    return (node.op == Op::sqrt || (node.op == Op::pow && !graph.uses(node.b, moving))) &&
           graph.uses(node.a, bit(Bank::state));
}

Id edge_guard(Graph& graph, const Node& node) {
    const Id one = graph.constant(1);
    return is_arc(node.op) ? graph.sub(one, graph.mul(node.a, node.a))
                           : graph.select(has_edge(graph, node), node.a, one);
}

Id clamp_at_edge(Graph& graph, Id id) {
    const Node node = graph[id];
    if (is_arc(node.op)) {
        const Id capped = graph.make(Op::min, node.a, graph.constant(1));
        return graph.make(node.op, graph.make(Op::max, capped, graph.constant(-1)));
    }
    if (node.op != Op::sqrt && node.op != Op::pow) {
        return id;
    }
    const Id zero = graph.constant(0);
    const Id beyond = graph.make(Op::less_equal, node.a, zero);
    return graph.select(graph.logical_and(has_edge(graph, node), beyond), zero,
                        cheapen_power(graph, id));
}

std::vector<Id> nodes_with_edges(Graph& graph, std::span<const Id> roots) {
    std::vector<Id> found;
    std::vector<Id> guards;
    for (const Id id : graph.reachable(roots)) {
        const Node node = graph[id];
        if (is_root_of_state(graph, node) ||
            (is_arc(node.op) && graph.uses(node.a, bit(Bank::state)))) {
            found.push_back(id);
            guards.push_back(edge_guard(graph, node));
        }
    }
    const std::vector<graph::Interval> ranges = ranges_of(graph, guards);
    for (std::size_t k = 0; k < found.size(); ++k) {
        found[k] = ranges[k].low < 0 ? found[k] : graph::none;
    }
    std::erase(found, graph::none);
    return found;
}

} // namespace odewire::solve
