#pragma once

#include "solve/lower/lower.hpp"

namespace odewire::solve {

/// Fills `cones`, from the rates as the user wrote them.
void find_cones(graph::Graph& graph, std::span<const Id> rates, Lowered& lowered);

/// The roots with each cone's input in them.
std::vector<Id> round_off_cones(graph::Graph& graph, std::span<const Cone> cones,
                                std::vector<Id> roots);

} // namespace odewire::solve
