// The modes at a point, and what they mean for the choice of a method.
#pragma once

#include "odewire/answers.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

Analysis analyze(const run::Family& family, const Options& options);
Analysis analyze_along(const run::Family& family, const Options& options);

} // namespace odewire::analysis
