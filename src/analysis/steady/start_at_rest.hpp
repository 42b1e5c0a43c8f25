// A model that starts at an equilibrium of its own, found under other inputs.
#pragma once

#include "odewire/result.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

/// The initial values among the family's settings are left out of the search, and disturb the rest
/// that it finds. Throws ModelError if the rest would be none once it is the start.
std::shared_ptr<const run::Family> start_at_rest(const run::Family& family, const Options& before,
                                                 const Observer& observer);

} // namespace odewire::analysis
