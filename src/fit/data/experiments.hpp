// From a model and a table of measurements to the problem of fitting the one to the other.
#pragma once

#include "fit/data/readings.hpp"
#include "fit/objective/problem.hpp"
#include "run/family.hpp"

namespace odewire::fit {

/// Throws ModelError, with the row where one is at fault.
Problem problem_of(const run::Family& family, const Readings& readings, const FitOptions& options);

} // namespace odewire::fit
