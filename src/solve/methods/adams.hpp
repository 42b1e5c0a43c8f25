#pragma once

#include "solve/methods/stepper.hpp"

namespace odewire::solve {

/// Of -step * eigenvalue, at the low orders that Adams falls back on in a stiff stretch.
constexpr double adams_stability_limit = 1.2;

/// Adams' formulas of variable order and step, which evaluate the rates once or twice a step.
std::unique_ptr<Stepper> make_adams(Workspace& workspace);

/// Roughly the time of one step, in the units of `step_cost`.
double adams_step_cost(const Dynamics& dynamics);

} // namespace odewire::solve
