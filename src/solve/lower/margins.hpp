// What makes a step worth a closer look, as expressions that are below zero if it is. A fused step
// holds them, so that an ordinary step never leaves its kernel.
#pragma once

#include "solve/lower/lower.hpp"

namespace odewire::solve {

/// They read the step's start from the time and state banks, its length from the clock, its end
/// from the result bank, and its slopes from the work bank at `Outcome::slope`.
struct Margins {
    Id edge = graph::none; ///< It ends beyond an edge.
    Id leap = graph::none; ///< It may have passed something in a steep operand that no stage saw.
};

Margins margins_of(graph::Graph& graph, std::size_t variables, std::span<const Id> edge_guards,
                   std::span<const Steep> steep);

} // namespace odewire::solve
