#pragma once

#include "solve/methods/stepper.hpp"

namespace odewire::solve {

/// Backward differentiation formulas of variable order and step.
std::unique_ptr<Stepper> make_bdf(Workspace& workspace);

/// Roughly the time of one step, in the units of `step_cost`.
double bdf_step_cost(const Dynamics& dynamics);

/// Rodas5P or BDF, whichever should be faster on a stiff stretch.
/// It looks at the Jacobian at `now`, to keep BDF away from waves.
Method stiff_method(Workspace& workspace);

} // namespace odewire::solve
