#pragma once

#include <vector>

#include "sbml/network.hpp"

namespace odewire::sbml {

/// For each quantity, the rate at which the fast reactions, or else the others, change it as it is
/// held; `none` if they do not.
std::vector<Id> reaction_rates(Network& network, bool fast);

} // namespace odewire::sbml
