// Forward Euler as a plain recurrence, in which no jump inside a step is located.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "run/family.hpp"

namespace odewire::trace {

struct EulerSteps {
    std::vector<double> rows; ///< Time and the variables after each step.
    std::vector<std::string> warnings;
};

/// The discrete solver of `odewire.ported`, in whose words it throws SolveError. It ignores events.
EulerSteps euler_steps(const run::Family& family, double start, double step, std::size_t count,
                       std::function<bool(double)> progress);

} // namespace odewire::trace
