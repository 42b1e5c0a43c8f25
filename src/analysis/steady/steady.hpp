// An equilibrium: by Newton's method, then integration, then Newton's method from elsewhere.
#pragma once

#include "odewire/answers.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

SteadyState steady(const run::Family& family, const Options& options);

} // namespace odewire::analysis
