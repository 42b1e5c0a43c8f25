// Lowering roots and powers: making them cheap, and safe at the edge of their domain.
#pragma once

#include "graph/graph.hpp"

namespace odewire::solve {

/// Small whole and half powers, as products. They are defined exactly where pow is.
graph::Id cheapen_power(graph::Graph& graph, graph::Id id);

/// Whether a node is a root or a fixed power of something that follows the state.
bool is_root_of_state(const graph::Graph& graph, const graph::Node& node);

/// What is negative where a root, power, asin or acos is beyond an edge at which it is finite.
graph::Id edge_guard(graph::Graph& graph, const graph::Node& node);

/// The same function, but keeping its last value beyond its edge.
graph::Id clamp_at_edge(graph::Graph& graph, graph::Id id);

/// Those functions of the state that might pass their edge. A root of a sum of squares cannot.
std::vector<graph::Id> nodes_with_edges(graph::Graph& graph, std::span<const graph::Id> roots);

} // namespace odewire::solve
