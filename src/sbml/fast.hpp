// Fast reactions, which are at their equilibrium at every instant.
#pragma once

#include <vector>

#include "model/system.hpp"
#include "sbml/kinetics.hpp"

namespace odewire::sbml {

/// Adds them to a system that has the slow reactions, and no names left in it.
void add_fast_reactions(model::System& system, const std::vector<FastSpecies>& species);

} // namespace odewire::sbml
