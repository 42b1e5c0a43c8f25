#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace odewire::graph {

/// For each root, an expression that bounds how far it can move while each symbol moves by its
/// radius: interval arithmetic about the present point, in a form that can be compiled. `radius`
/// gives `none` for a symbol that is fixed. A bound that cannot be had is infinite or NaN.
std::vector<Id> spreads(Graph& graph, std::span<const Id> roots,
                        const std::function<Id(Id symbol)>& radius);

} // namespace odewire::graph
