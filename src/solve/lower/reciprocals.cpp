#include "solve/lower/reciprocals.hpp"

#include <algorithm>

#include "graph/rewrite.hpp"

namespace odewire::solve {

std::vector<graph::Id> share_reciprocals(graph::Graph& graph, std::span<const graph::Id> rates) {
    using graph::Id;
    using graph::moving;
    using graph::Op;
    constexpr std::uint8_t enough_uses = 2;
    enum class Need : std::uint8_t { nothing, exact, exact_throughout };

    const std::vector<Id> order = graph.reachable(rates);
    std::vector<Need> needs(graph.size());
    std::vector<std::uint8_t> divides(graph.size());
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
        const graph::Node node = graph[*id];
        const bool sum = node.op == Op::add || node.op == Op::sub;
        const bool arithmetic = node.op == Op::neg || (node.op >= Op::add && node.op <= Op::div);
        for (int k = 0; k < arity(node.op); ++k) {
            Need& need = needs[node.operand(k)];
            const bool branch = node.op == Op::select && k > 0;
            if (needs[*id] == Need::exact_throughout || !(arithmetic || branch)) {
                need = Need::exact_throughout;
            } else if (sum ? !graph.uses(node.operand(1 - k), moving) : needs[*id] == Need::exact) {
                need = std::max(need, Need::exact);
            }
        }
        if (node.op == Op::div && needs[*id] == Need::nothing && divides[node.b] < enough_uses) {
            ++divides[node.b];
        }
    }
    return graph::rewrite(graph, rates, [&](Id original, Id rebuilt) {
        const graph::Node node = graph[original];
        if (node.op != Op::div || needs[original] != Need::nothing ||
            !graph.uses(original, moving) ||
            (graph.uses(node.b, moving) && divides[node.b] < enough_uses)) {
            return rebuilt;
        }
        const graph::Node quotient = graph[rebuilt];
        return graph.mul(quotient.a, graph.div(graph.constant(1), quotient.b));
    });
}

} // namespace odewire::solve
