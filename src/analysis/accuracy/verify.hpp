// A run's errors and trustworthy digits, and why any were lost.
#pragma once

#include "odewire/verify.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

Verification verify(const run::Family& family, const Options& options, const Observer& observer);

} // namespace odewire::analysis
