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

/// One for each event.
std::vector<Timer> find_timers(graph::Graph& graph, std::span<const graph::Event> events);

} // namespace odewire::solve
