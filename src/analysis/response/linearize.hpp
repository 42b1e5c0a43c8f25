#pragma once

#include "odewire/dynamics.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

StateSpace linearize(const run::Family& family, const LinearizeOptions& how,
                     const Options& options);

} // namespace odewire::analysis
