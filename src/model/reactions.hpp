// What a system's reactions do to its variables.
#pragma once

#include <map>
#include <memory>

#include "model/source.hpp"

namespace odewire::model {

/// On one side of one reaction.
constexpr double most_of_a_species = 1000;

/// Calls `visit(participant, sign)`, with -1 for each reactant and then 1 for each product.
template <class AnyReaction, class Visit>
void for_each_participant(AnyReaction& reaction, Visit visit) {
    for (auto& species : reaction.reactants) {
        visit(species, -1.0);
    }
    for (auto& species : reaction.products) {
        visit(species, 1.0);
    }
}

/// How many of each species one firing makes, by its variable. A catalyst has 0.
std::map<std::size_t, graph::Id> net_changes(graph::Graph& graph, const Reaction& reaction);

} // namespace odewire::model
