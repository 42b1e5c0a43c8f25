#pragma once

#include <map>
#include <vector>

#include "sbml/network.hpp"

namespace odewire::sbml {

/// For each quantity, the rate at which the fast reactions, or else the others, change it as it is
/// held; `none` if they do not.
std::vector<Id> reaction_rates(Network& network, bool fast);

/// Makes each stoichiometry a number that includes its conversion factor, as firings need.
/// Throws ModelError if one may change.
void fix_stoichiometries(Network& network);

/// A variable that fast reactions change.
struct FastSpecies {
    std::size_t variable;
    Id rate;   ///< By the fast reactions alone.
    Id weight; ///< The turnovers that make one unit of it, at a stoichiometry of 1.
    std::map<std::size_t, double> stoichiometries; ///< By reaction.
};

/// By quantity, with no `variable` yet. Marks what their stoichiometries are made of as structural.
/// Throws ModelError if one may change.
std::map<std::size_t, FastSpecies> fast_species(Network& network);

} // namespace odewire::sbml
