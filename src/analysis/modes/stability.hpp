#pragma once

#include <optional>
#include <string>

#include "run/family.hpp"

namespace odewire::analysis {

struct UnstableStep {
    double limit = 0;
    std::string warning;
};

/// Whether the options fix a step at which an explicit method is unstable somewhere on the
/// solution. Other runs cost nothing here.
std::optional<UnstableStep> unstable_step(const run::Family& family, const Options& options);

} // namespace odewire::analysis
