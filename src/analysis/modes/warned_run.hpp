// A run as a user asks for it: with a warning first, if its fixed step is unstable.
#pragma once

#include "odewire/result.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

Result simulate(const run::Family& family, const Options& options);
Stats stream(const run::Family& family, const Options& options, const Observer& observer);

} // namespace odewire::analysis
