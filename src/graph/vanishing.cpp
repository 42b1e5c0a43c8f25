#include "graph/vanishing.hpp"

namespace odewire::graph {
namespace {

Vanishing of_node(const Graph& graph, const Node& node, const std::vector<Vanishing>& known) {
    const auto in_both = [&](Id a, Id b) {
        if (graph.is_constant(a, 0) || graph.is_constant(b, 0)) {
            return known[graph.is_constant(a, 0) ? b : a];
        }
        const bool same = known[a].variable == known[b].variable;
        return same ? Vanishing{known[a].variable, known[a].linear && known[b].linear}
                    : Vanishing{};
    };
    // clang-format off
    switch (node.op) {
    case Op::symbol:
        return node.bank() == Bank::state ? Vanishing{node.index(), true} : Vanishing{};
    case Op::neg: case Op::abs: case Op::sin: case Op::tan: case Op::asin: case Op::atan:
    case Op::sinh: case Op::tanh: case Op::asinh: case Op::atanh: case Op::expm1: case Op::log1p:
    case Op::erf:
        return known[node.a];
    case Op::sqrt: case Op::cbrt:
        return {known[node.a].variable};
    case Op::pow: // An exponent that is not a number is taken to be positive, or the rate is infinite.
        return {graph.is_constant(node.b) && graph[node.b].value() <= 0 ? none : known[node.a].variable};
    case Op::add: case Op::sub: case Op::min: case Op::max:
        return in_both(node.a, node.b);
    case Op::select:
        return in_both(node.b, node.c);
    case Op::mul:
        if (known[node.a].variable == none || known[node.b].variable == none) {
            return known[known[node.a].variable == none ? node.b : node.a];
        }
        return {known[node.a].variable};
    case Op::div:
        return known[node.b].variable == none ? known[node.a] : Vanishing{};
    default:
        return {};
    }
    // clang-format on
}

} // namespace

std::vector<Vanishing> vanishing(const Graph& graph, std::span<const Id> order) {
    std::vector<Vanishing> known(graph.size());
    for (const Id id : order) {
        known[id] = of_node(graph, graph[id], known);
    }
    return known;
}

} // namespace odewire::graph
