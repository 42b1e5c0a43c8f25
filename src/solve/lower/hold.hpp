// Turning each comparison, kink and jump into a function of a switch's level.
#pragma once

#include "solve/lower/lower.hpp"

namespace odewire::solve {

struct Held {
    std::vector<Id> roots;
    std::vector<Id> edge_sites; ///< The clamped function of each edge.
};

/// Fills `switches`, `gates` and `edges`. The first `rates` of the roots are rates, and the rest
/// conditions.
Held hold(graph::Graph& graph, std::span<const Id> roots, std::size_t rates,
          std::span<const graph::Event> events, Lowered& lowered);

} // namespace odewire::solve
