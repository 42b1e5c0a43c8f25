// From the uncertainty at a point to estimates, intervals and remarks in words.
#pragma once

#include "fit/search/uncertainty.hpp"

namespace odewire::fit {

/// Fills in the estimates and the point alone.
void set_values(Fit& fit, const Problem& problem, const Vector& values);
/// Adds all that follows from the uncertainty at those values.
void set_uncertainty(Fit& fit, const Problem& problem, const Uncertainty& uncertainty);

} // namespace odewire::fit
