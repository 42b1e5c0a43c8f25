#pragma once

#include "graph/graph.hpp"

namespace odewire::solve {

/// Turns slow divisions into products with a reciprocal, where the divisor is fixed within a step
/// or shared by several. A quotient stays exact wherever its last bit could matter: beneath a
/// function, or set against a constant as in 1 - x/K.
std::vector<graph::Id> share_reciprocals(graph::Graph& graph, std::span<const graph::Id> rates);

} // namespace odewire::solve
