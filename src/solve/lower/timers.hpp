// An event whose condition only compares time with a fixed number is due at a time that is known
// from the start. It needs no switch, so a run pays nothing for it until then.
#pragma once

#include "graph/event.hpp"

namespace odewire::solve {

struct Timer {
    graph::Id time = graph::none; ///< `none` if the event is no timer.
    bool after = true;            ///< The condition holds after that time, or else before it.
    bool strict = false;          ///< It does not hold at that time itself.
};

/// For each node beneath some roots, by id, whether it can change in a run.
std::vector<bool> changing_in_run(const graph::Graph& graph, std::span<const graph::Id> roots,
                                  std::span<const graph::Event> events);

/// A comparison of time with something fixed, as a timer. Its `time` is `none` for any other node.
Timer as_timer(const graph::Graph& graph, graph::Id id, const std::vector<bool>& changes);

/// One for each event.
std::vector<Timer> find_timers(const graph::Graph& graph, std::span<const graph::Event> events);

} // namespace odewire::solve
