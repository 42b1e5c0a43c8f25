#pragma once

#include "solve/lower/lower.hpp"

namespace odewire::solve {

/// The parts of a system that have nothing to do with each other.
struct Blocks {
    Blocks(const graph::Graph& graph, const Lowered& lowered);

    /// Switches of different blocks, which can be tried on their other sides all at once.
    struct Round {
        std::vector<std::size_t> members; ///< Their positions in a list.
        std::vector<Id> by_block;         ///< The one in each block, or `none`.
    };
    /// Deals out a list of switches that follow the state into as few rounds as can be.
    std::vector<Round> rounds(std::span<const std::uint32_t> switches) const;

    std::vector<Id> of;        ///< For each variable, the number of its block.
    std::vector<Id> of_switch; ///< `none` for one that follows no variable.
    /// For each block, how many of its variables some rate or guard reads.
    std::vector<std::uint32_t> read_count;
};

} // namespace odewire::solve
