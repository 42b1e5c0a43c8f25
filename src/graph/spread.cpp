#include "graph/spread.hpp"

#include <limits>
#include <numbers>

namespace odewire::graph {
namespace {

Id spread_of(Graph& g, Id id, const std::vector<Id>& known) {
    const Node node = g[id];
    const Id zero = g.constant(0);
    const Id ra = known[node.a];
    const Id rb = arity(node.op) > 1 ? known[node.b] : zero;
    const auto size = [&](Id value) { return g.make(Op::abs, value); };
    const auto times = [&](Id value, Id radius) {
        return radius == zero ? zero : g.mul(value, radius);
    };
    // Infinite if the radius reaches zero from the value.
    const auto over_rest = [&](Id numerator, Id value, Id radius) {
        return g.div(numerator,
                     radius == zero ? value : g.make(Op::max, g.sub(value, radius), zero));
    };
    // clang-format off
    switch (node.op) {
    case Op::neg: case Op::abs: case Op::sin: case Op::cos: case Op::tanh: case Op::atan:
    case Op::asinh: case Op::sinc:
        return ra;
    case Op::erf: case Op::erfc:
        return g.mul(g.constant(2 * std::numbers::inv_sqrtpi), ra);
    case Op::add: case Op::sub:
        return g.add(ra, rb);
    case Op::mul:
        return g.add(times(g.add(size(node.b), rb), ra), times(size(node.a), rb));
    case Op::div:
        return over_rest(g.add(ra, times(size(id), rb)), size(node.b), rb);
    case Op::sqrt:
        return over_rest(g.mul(id, ra), node.a, ra);
    case Op::log:
        return over_rest(ra, node.a, ra);
    case Op::exp: // exp(r) - 1 is at most r/(1 - r).
        return over_rest(g.mul(id, ra), g.constant(1), ra);
    case Op::select:
        if (ra == zero) {
            return g.select(node.a, rb, known[node.c]);
        }
        break;
    default:
        break;
    }
    // clang-format on
    return g.constant(std::numeric_limits<double>::infinity());
}

} // namespace

std::vector<Id> spreads(Graph& graph, std::span<const Id> roots,
                        const std::function<Id(Id symbol)>& radius) {
    const Id zero = graph.constant(0);
    std::vector<Id> known(graph.size(), zero);
    for (const Id id : graph.reachable(roots)) {
        const Node node = graph[id];
        bool moves = false;
        for (int k = 0; k < arity(node.op); ++k) {
            moves = moves || known[node.operand(k)] != zero;
        }
        if (node.op == Op::symbol) {
            const Id given = radius(id);
            known[id] = given == none ? zero : given;
        } else if (moves) {
            known[id] = spread_of(graph, id, known);
        }
    }
    std::vector<Id> found;
    found.reserve(roots.size());
    for (const Id root : roots) {
        found.push_back(known[root]);
    }
    return found;
}

} // namespace odewire::graph
