#include "solve/lower/timers.hpp"

namespace odewire::solve {

using graph::Id;
using graph::Op;

std::vector<bool> changing_in_run(const graph::Graph& graph, std::span<const Id> roots,
                                  std::span<const graph::Event> events) {
    std::vector<bool> changes(graph.size());
    for (const graph::Event& event : events) {
        for (const graph::Assignment& assignment : event.assignments) {
            changes[assignment.target] = true;
        }
    }
    for (const Id id : graph.reachable(roots)) {
        const graph::Node node = graph[id];
        changes[id] = changes[id] || graph.uses(id, graph::moving) || node.op == Op::call;
        for (int k = 0; k < arity(node.op); ++k) {
            changes[id] = changes[id] || changes[node.operand(k)];
        }
    }
    return changes;
}

Timer as_timer(const graph::Graph& graph, Id id, const std::vector<bool>& changes) {
    const auto is_time = [&](Id operand) {
        return graph[operand].op == Op::symbol && graph[operand].bank() == graph::Bank::time;
    };
    const graph::Node test = graph[id];
    if ((test.op != Op::less && test.op != Op::less_equal) || is_time(test.a) == is_time(test.b)) {
        return {};
    }
    const Id other = is_time(test.a) ? test.b : test.a;
    return changes[other] ? Timer{} : Timer{other, is_time(test.b), test.op == Op::less};
}

std::vector<Timer> find_timers(const graph::Graph& graph, std::span<const graph::Event> events) {
    std::vector<Timer> timers(events.size());
    if (events.empty()) {
        return timers;
    }
    std::vector<Id> conditions;
    for (const graph::Event& event : events) {
        conditions.push_back(event.condition);
    }
    const std::vector<bool> changes = changing_in_run(graph, conditions, events);
    for (std::size_t k = 0; k < events.size(); ++k) {
        // One that is not persistent needs its condition after it has fired.
        if (conditions[k] != graph::none && events[k].persistent) {
            timers[k] = as_timer(graph, conditions[k], changes);
        }
    }
    return timers;
}

} // namespace odewire::solve
