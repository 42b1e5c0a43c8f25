// Intervals from the profile likelihood (Venzon and Moolgavkar, Applied Statistics 37, 1988).
#pragma once

#include "fit/objective/objective.hpp"
#include "fit/search/uncertainty.hpp"

namespace odewire::fit {

/// `uncertainty` is that at `best`.
Profile profile_of(const Problem& problem, const Baseline& baseline, const Vector& best,
                   const Uncertainty& uncertainty, std::size_t parameter, Watch& watch);

} // namespace odewire::fit
