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

/// Fills `cones`, and rewrites the rates and the edges' sites to match. True if there are any.
bool round_off_cones(graph::Graph& graph, std::span<const SteepSite> sites, Lowered& lowered,
                     std::vector<Id>& edge_sites);

} // namespace odewire::solve
