// A run beside a much tighter one.
#pragma once

#include "odewire/verify.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

Verification verify(const run::Family& family, const Options& options, const Observer& observer);

} // namespace odewire::analysis
