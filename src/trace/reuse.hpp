// Optimisers and control loops solve one function thousands of times, with other numbers in it. So
// a trace's constants become inputs, and traces of one shape share their compiled code. Which
// constants do depends on the trace alone, so no result shows whether the code was reused.
#pragma once

#include "run/compiled.hpp"

namespace odewire::trace {

struct Reused {
    std::shared_ptr<const run::Compiled> compiled;
    std::vector<double> constants{}; ///< The values of its last inputs, after the system's own.
};

/// For a system from `formulate` that calls no function. Any thread may call it.
Reused compile_or_reuse(model::System& system);

/// Lets go of all the code that is kept.
void forget_compiled();

} // namespace odewire::trace
