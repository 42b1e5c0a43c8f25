#pragma once

#include "graph/graph.hpp"

namespace odewire::solve {

using graph::Id;

/// The parts of a system that have nothing to do with each other.
struct Blocks {
    Blocks(const graph::Graph& graph, std::span<const Id> rates);

    std::vector<Id> of; ///< For each variable, the number of its block.
    /// For each block, how many of its variables some rate reads.
    std::vector<std::uint32_t> read_count;
};

} // namespace odewire::solve
