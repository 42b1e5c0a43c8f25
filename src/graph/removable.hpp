// Removable singularities. Where a divisor and its numerator vanish together, as in u/(exp(u) - 1),
// the common zero is divided out, so that the quotient is right at the point and near it.
#pragma once

#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace odewire::graph {

/// The roots with their limits filled in. Every way of writing a size, such as sqrt(u^2), becomes
/// abs(u), and u/abs(u) becomes sign(u). All else keeps its rounding.
std::vector<Id> with_limits(Graph& graph, std::span<const Id> roots);

/// Whether `value` can be shown to be zero wherever `root` is, and to go there continuously.
bool vanishes_with(Graph& graph, Id value, Id root);

} // namespace odewire::graph
