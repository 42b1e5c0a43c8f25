// When each part of an expression counts, given the branches that its choices take.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace odewire::graph {

/// For each node, an expression that is not zero while the roots depend on it. `none` if they never
/// do. `takes_both` gives, for a choice's condition, one that is not zero while both branches
/// count. A node that `stands_for` an older one, by id, depends on that alone.
std::vector<Id> activity(Graph& graph, std::span<const Id> roots,
                         const std::function<Id(Id)>& takes_both,
                         std::span<const Id> stands_for = {});

} // namespace odewire::graph
