#include "graph/activity.hpp"

namespace odewire::graph {

std::vector<Id> activity(Graph& graph, std::span<const Id> roots,
                         const std::function<Id(Id)>& takes_both, std::span<const Id> stands_for) {
    std::vector<Id> active(graph.size(), none);
    const Id always = graph.constant(1);
    const auto activate = [&](Id id, Id when) {
        Id& known = active[id];
        known = known == none || known == when || when == always
                    ? when
                    : graph.select(known, always, when);
    };
    for (const Id root : roots) {
        activate(root, always);
    }
    for (auto id = static_cast<Id>(active.size()); id-- > 0;) {
        const Node node = graph[id];
        const Id when = active[id];
        if (when == none) {
            continue;
        }
        if (id < stands_for.size() && stands_for[id] != none) {
            activate(stands_for[id], when);
        } else if (const Id both = node.op == Op::select ? takes_both(node.a) : always;
                   both != always) {
            const Id untaken = graph.select(both, when, graph.constant(0));
            activate(node.a, when);
            activate(node.b, graph.select(node.a, when, untaken));
            activate(node.c, graph.select(node.a, untaken, when));
        } else {
            for (int k = 0; k < arity(node.op); ++k) {
                activate(node.operand(k), when);
            }
        }
    }
    return active;
}

} // namespace odewire::graph
