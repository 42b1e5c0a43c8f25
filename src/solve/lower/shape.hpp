// Questions about an expression's shape that several passes ask.
#pragma once

#include "graph/interval.hpp"

namespace odewire::solve {

using graph::Id;

/// The values that each expression could take, whatever its symbols are.
std::vector<graph::Interval> ranges_of(const graph::Graph& graph, std::span<const Id> roots);

/// Whether a node is affine in time and state, given that its operands are.
bool keeps_affine(const graph::Graph& graph, const graph::Node& node);

/// For each of some nodes, given with their operands first, by id.
struct Shapes {
    Shapes(const graph::Graph& graph, std::span<const Id> order);

    std::vector<bool> affine;
    std::vector<bool> opaque; ///< It has a call of an external beneath it.
    /// The index of the variable that it follows, if it follows nothing else that moves.
    std::vector<Id> sole_variable;
};

} // namespace odewire::solve
