// Two passes of lowering, on the held rates: what the driver must watch, and when.
#pragma once

#include "solve/lower/steep.hpp"

namespace odewire::solve {

/// For each node, an expression of inputs and levels that tells whether the roots depend on it.
/// `none` if they never do. Both branches of a choice count while its condition is `sliding`.
std::vector<Id> activity(graph::Graph& graph, const Lowered& lowered, std::span<const Id> roots,
                         std::span<const Id> sliding = {});

/// Fills `clocks` and `forcing`.
void find_forcing(graph::Graph& graph, Lowered& lowered);

/// Fills `steep`, makes each guard, forcing term and steep operand constant while it is in a branch
/// that is not taken, and notes which switches feed events.
void mask_idle_branches(graph::Graph& graph, Lowered& lowered, std::span<const Id> edge_sites,
                        std::span<const SteepSite> steep_sites);

} // namespace odewire::solve
