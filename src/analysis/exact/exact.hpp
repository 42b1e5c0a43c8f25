// Real formulas from the modal solution, checked against the model's own rates.
#pragma once

#include "odewire/answers.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

ClosedForm exact(const run::Family& family, const Options& options);
ClosedForm exact_linearized(const run::Family& family, const Options& options);

} // namespace odewire::analysis
