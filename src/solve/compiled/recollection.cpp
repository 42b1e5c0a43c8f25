#include "solve/compiled/recollection.hpp"

#include "solve/base/grid.hpp"

namespace odewire::solve {

Recollection::Recollection(Workshop& workshop, const Lags& lags, const graph::Pasts& pasts,
                           std::vector<Id> written, std::span<const graph::Event> events) {
    graph::Graph& graph = workshop.graph;
    for (const graph::Pasts::Recorded& each : pasts.recorded) {
        columns.push_back({graph[each.symbol], each.slot});
    }
    std::vector<Id> fixed;
    std::vector<Id> held;
    bool varies = false;
    for (const Lag& lag : lags.all) {
        varies = varies || lag.delay == graph::none;
        fixed.push_back(lag.delay == graph::none ? graph.constant(never) : lag.delay);
        held.push_back(lag.time);
    }
    delays.emplace(workshop, fixed);
    if (varies) {
        times.emplace(workshop, held);
    }

    std::vector<Id> ahead;
    const Id zero = graph.constant(0);
    fixed.clear();
    varies = false;
    for (const graph::Pasts::Lookback& each : pasts.lookbacks) {
        const Id delay = graph::fixed_delay(graph, each.time, lags.assigned);
        const bool stays =
            delay != graph::none && graph::is_fixed(graph, each.active, lags.assigned);
        varies = varies || !stays;
        fixed.push_back(stays ? graph.select(each.active, delay, zero) : zero);
        ahead.push_back(graph.select(each.active, graph.sub(each.time, graph.time()), zero));
    }
    fixed_lookbacks.emplace(workshop, fixed);
    if (varies) {
        leads.emplace(workshop, ahead);
    }

    for (graph::Event event : events) {
        event.for_each_expression([&](Id id) { written.push_back(id); });
    }
    std::vector<Id> read_at;
    for (const Id id : graph.reachable(written)) {
        if (graph[id].op == graph::Op::past) {
            read_at.push_back(graph[id].a);
        }
    }
    reach = graph::Tape(graph, read_at);
}

} // namespace odewire::solve
