// Runs measured against a reference solution.
#pragma once

#include "odewire/answers.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

Convergence converge(const run::Family& family, const Options& options, std::size_t halvings);
Comparison compare(const run::Family& family, const std::vector<Method>& methods,
                   const Options& options);

} // namespace odewire::analysis
