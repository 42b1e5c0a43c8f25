// The solution of a linear system, mode by mode.
#pragma once

#include "analysis/exact/linear_system.hpp"
#include "odewire/answers.hpp"

namespace odewire::analysis {

struct ModalSolution {
    std::vector<ClosedForm::Eigenpair> eigenpairs; ///< Slowest first.
    std::vector<Signal> variables;
};

/// Whatever cancels to within `tolerance` is taken for rounding and dropped.
ModalSolution solve_by_modes(const LinearSystem& system, double tolerance);

} // namespace odewire::analysis
