#pragma once

#include "graph/graph.hpp"

namespace odewire::solve {

/// The variables whose rate is zero whenever they are, so that they never change sign.
struct SelfDriven {
    /// Those that keep all their digits, however small they get: any that may turn from decay to
    /// growth, as the infected of an epidemic, and in a small system all, since that costs little.
    std::vector<std::uint32_t> relative;
    std::vector<std::uint32_t> others;
    /// Whether a group of variables might turn so, in a system small enough to afford watching.
    bool groups_may_regrow = false;
};

/// With `jumps`, even a constant rate of decay may turn.
SelfDriven self_driven(const graph::Graph& graph, std::span<const graph::Id> rates, bool jumps);

} // namespace odewire::solve
