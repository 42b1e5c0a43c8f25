#include "solve/lower/timers.hpp"

namespace odewire::solve {

std::vector<Timer> find_timers(graph::Graph& graph, std::span<const graph::Event> events) {
    using graph::Id;
    using graph::Op;
    std::vector<Timer> timers(events.size());
    if (events.empty()) {
        return timers;
    }
    const Id time = graph.time();
    std::vector<Id> conditions;
    std::vector<bool> changes(graph.size());
    for (const graph::Event& event : events) {
        conditions.push_back(event.condition);
        for (const graph::Assignment& assignment : event.assignments) {
            changes[assignment.target] = true;
        }
    }
    for (const Id id : graph.reachable(conditions)) {
        const graph::Node node = graph[id];
        changes[id] = changes[id] || graph.uses(id, graph::moving) || node.op == Op::call;
        for (int k = 0; k < arity(node.op); ++k) {
            changes[id] = changes[id] || changes[node.operand(k)];
        }
    }
    for (std::size_t k = 0; k < events.size(); ++k) {
        // One that is not persistent needs its condition after it has fired.
        if (conditions[k] == graph::none || !events[k].persistent) {
            continue;
        }
        const graph::Node test = graph[conditions[k]];
        const Id other = test.a == time ? test.b : test.a;
        if ((test.op == Op::less || test.op == Op::less_equal) &&
            (test.a == time || test.b == time) && !changes[other]) {
            timers[k] = {other, test.b == time, test.op == Op::less};
        }
    }
    return timers;
}

} // namespace odewire::solve
