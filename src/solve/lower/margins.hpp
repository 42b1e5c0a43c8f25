// What makes a step worth a closer look, as expressions that are below zero if it is. A fused step
// holds them, so that an ordinary step never leaves its kernel.
#pragma once

#include <array>

#include "solve/lower/lower.hpp"

namespace odewire::solve {

/// They read the step's start from the time and state banks, its length from the clock, its end
/// from the result bank, and its slopes from the work bank at `Outcome::slope`.
struct Margins {
    std::array<Id, 3> all() const { return {edge, leap, switches}; }

    Id edge = graph::none; ///< It ends beyond an edge.
    Id leap = graph::none; ///< It may have passed something in a steep operand that no stage saw.
    Id switches = graph::none; ///< A guard may have left its range. This reads `Outcome::reach`.
};

/// They are all `none` if there is nothing to watch. In a slide every step must be searched.
Margins margins_of(graph::Graph& graph, const Lowered& lowered, bool slides);

} // namespace odewire::solve
