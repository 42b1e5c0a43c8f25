// Two passes of lowering, on the held rates: what the driver must watch, and when.
#pragma once

#include "solve/lower/lower.hpp"

namespace odewire::solve {

/// Fills `clocks` and `forcing`.
void find_forcing(graph::Graph& graph, Lowered& lowered);

/// Fills `peaks`, makes each guard and forcing term constant while it is in a
/// branch that is not taken, and notes what each switch feeds. `edge_sites` holds each edge's
/// power.
void mask_idle_branches(graph::Graph& graph, Lowered& lowered, std::span<const Id> edge_sites);

} // namespace odewire::solve
