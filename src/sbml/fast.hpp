// Fast reactions, which are at their equilibrium at every instant.
#pragma once

#include <string_view>
#include <vector>

#include "model/system.hpp"
#include "sbml/kinetics.hpp"

namespace odewire::sbml {

/// Of the variables for the totals that they conserve. Those are worked out anew at the start.
constexpr std::string_view pool_prefix = "fast.pool";

/// Adds them to a system that has the slow reactions, and no names left in it.
void add_fast_reactions(model::System& system, const std::vector<FastSpecies>& species);

} // namespace odewire::sbml
