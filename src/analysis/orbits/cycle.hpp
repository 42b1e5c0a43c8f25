#pragma once

#include "odewire/dynamics.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

Cycle cycle(const run::Family& family, const Options& options, std::optional<double> given_period);

} // namespace odewire::analysis
