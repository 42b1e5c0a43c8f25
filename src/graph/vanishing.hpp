#pragma once

#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace odewire::graph {

/// A variable with which an expression goes to zero, whatever the others do.
struct Vanishing {
    Id variable = none;  ///< Its index, or `none` if there is none that can be shown.
    bool linear = false; ///< Near zero the expression is a multiple of it, and no higher power.
};

/// For each of some nodes, given with their operands first, by id. A divisor is taken not to vanish
/// unless it can be shown to.
std::vector<Vanishing> vanishing(const Graph& graph, std::span<const Id> order);

} // namespace odewire::graph
