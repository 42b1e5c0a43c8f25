#include "solve/lower/cones.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "graph/rewrite.hpp"
#include "solve/lower/steep.hpp"

namespace odewire::solve {

void find_cones(graph::Graph& graph, std::span<const Id> rates, Lowered& lowered) {
    const std::vector<Id> order = graph.reachable(rates);
    const auto is_root = [&](Id id) {
        return (graph[id].op == graph::Op::sqrt ||
                (graph[id].op == graph::Op::pow && graph.is_constant(graph[id].b))) &&
               graph[graph[id].a].op == graph::Op::add;
    };
    if (std::none_of(order.begin(), order.end(), is_root)) {
        return;
    }
    std::set<Id> curved;
    std::set<Id> squares;
    for (const SteepSite& site : find_steep_sites(graph, rates)) {
        if (site.steep.kind == Steep::valley) {
            curved.insert(site.steep.operand);
        } else if (site.steep.kind == Steep::pole && graph.is_constant(site.steep.weight, 0.5)) {
            squares.insert(site.steep.operand);
        }
    }
    for (const Id square : squares) {
        // One with a fixed term of its own, as in sqrt(1 + v^2), has no apex.
        if (const graph::Node sum = graph[square];
            curved.contains(square) && sum.op == graph::Op::add &&
            graph.uses(sum.a, graph::moving) && graph.uses(sum.b, graph::moving)) {
            lowered.cones.push_back({square, lowered.input_slots++});
        }
    }
}

std::vector<Id> round_off_cones(graph::Graph& graph, std::span<const Cone> cones,
                                std::vector<Id> roots) {
    // Out to this multiple of the input, friction is short of its full strength by over 1/20,000.
    constexpr double resting = 1e4;
    if (cones.empty()) {
        return roots;
    }
    std::map<Id, Id> inputs;
    for (const Cone& cone : cones) {
        inputs.emplace(cone.square, graph.input(cone.slot));
    }
    std::vector<Id> for_tests(graph.size());
    graph::rewrite(graph, roots, [&](Id original, Id rebuilt) {
        if (const auto input = inputs.find(original); input != inputs.end()) {
            const Id rim = graph.mul(graph.constant(resting), input->second);
            rebuilt =
                graph.select(graph.make(graph::Op::less, rim, rebuilt), rebuilt, graph.constant(0));
        }
        return for_tests[original] = rebuilt;
    });
    return graph::rewrite(graph, roots, [&](Id original, Id rebuilt) {
        const auto input = inputs.find(original);
        if (is_comparison(graph[original].op) || graph[original].op == graph::Op::sign) {
            return for_tests[original];
        }
        return input == inputs.end() ? rebuilt : graph.add(rebuilt, input->second);
    });
}

} // namespace odewire::solve
