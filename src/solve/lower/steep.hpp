// Finding the operands through which smooth rates can hide a pole, a bump or a front from a step.
// They are found by operation, so it does not matter how a formula was put together.
#pragma once

#include "solve/lower/lower.hpp"

namespace odewire::solve {

struct SteepSite {
    Id node; ///< Where the operand is used.
    Steep steep;
};

std::vector<SteepSite> find_steep_sites(graph::Graph& graph, std::span<const Id> rates);

/// Drops repeats, and the poles of divisors that keep their sign.
void keep_telling(const graph::Graph& graph, std::vector<Steep>& steep);

} // namespace odewire::solve
