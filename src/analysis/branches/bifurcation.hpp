#pragma once

#include "odewire/dynamics.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

Bifurcation bifurcation(const run::Family& family, const BifurcationOptions& how,
                        const Options& options);

} // namespace odewire::analysis
