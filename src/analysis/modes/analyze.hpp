// The modes at a point, and what they mean for the choice of a method.
#pragma once

#include "analysis/common/vector_field.hpp"
#include "odewire/answers.hpp"

namespace odewire::analysis {

Analysis analyze(const run::Family& family, const Options& options);
Analysis analyze_along(const run::Family& family, const Options& options);

/// Where a run is at the one time in `options.at`.
Point point_at(const run::Family& family, const Options& options);

} // namespace odewire::analysis
