#include "solve/lower/passive.hpp"

#include <algorithm>

namespace odewire::solve {
namespace {

bool is_only_recorded(const graph::Event& event) {
    return event.assignments.empty() && !event.stops && event.delay == graph::none;
}

} // namespace

std::vector<std::uint32_t> passive_switches(graph::Graph& graph, const Lowered& lowered,
                                            std::span<const graph::Event> events,
                                            std::span<const std::size_t> watched) {
    if (std::ranges::none_of(watched, [&](std::size_t k) { return is_only_recorded(events[k]); })) {
        return {};
    }
    std::vector<Id> levels;
    for (const Switch& each : lowered.switches) {
        levels.push_back(graph.input(each.first_slot + Switch::level));
    }
    constexpr Id several = graph::none - 1;
    std::vector<Id> sole(graph.size(), graph::none); // The level that a node reads.
    for (const Id level : levels) {
        sole[level] = level;
    }
    for (const Id id : graph.reachable(lowered.conditions)) {
        for (int k = 0; k < arity(graph[id].op); ++k) {
            if (const Id read = sole[graph[id].operand(k)]; read != graph::none) {
                sole[id] = sole[id] == graph::none || sole[id] == read ? read : several;
            }
        }
    }

    std::vector<Id> acting = guards_of(lowered.switches);
    acting.insert(acting.end(), lowered.rates.begin(), lowered.rates.end());
    acting.insert(acting.end(), lowered.invariants.begin(), lowered.invariants.end());
    for (std::size_t k = 0; k < watched.size(); ++k) {
        if (!is_only_recorded(events[watched[k]]) || sole[lowered.conditions[k]] == several) {
            acting.push_back(lowered.conditions[k]);
        }
    }
    std::vector<bool> acts(graph.size());
    for (const Id id : graph.reachable(acting)) {
        acts[id] = true;
    }
    std::vector<std::uint32_t> passive;
    for (std::uint32_t j = 0; j < levels.size(); ++j) {
        const Switch& each = lowered.switches[j];
        if (each.kind == graph::Op::sign && each.in_event && !each.tests_equality && !each.noisy &&
            !acts[levels[j]]) {
            passive.push_back(j);
        }
    }
    return passive;
}

} // namespace odewire::solve
