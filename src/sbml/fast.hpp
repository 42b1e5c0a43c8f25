// Fast reactions, which are at their equilibrium at every instant.
#pragma once

#include <map>
#include <vector>

#include "model/system.hpp"
#include "sbml/network.hpp"

namespace odewire::sbml {

/// A variable that fast reactions change.
struct FastSpecies {
    std::size_t variable;
    Id rate;   ///< By the fast reactions alone.
    Id weight; ///< The turnovers that make one unit of it, at a stoichiometry of 1.
    std::map<std::size_t, double> stoichiometries; ///< By reaction.
};

/// Adds them to a system that has the slow reactions, and no names left in it.
void add_fast_reactions(model::System& system, const std::vector<FastSpecies>& species);

} // namespace odewire::sbml
