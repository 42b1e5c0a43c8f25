#pragma once

#include "solve/methods/stepper.hpp"

namespace odewire::solve {

/// Fixed steps of y1 = y + h*f(t + h, y1), each solved to rounding by damped Newton iteration.
std::unique_ptr<Stepper> make_backward_euler(Workspace& workspace);

} // namespace odewire::solve
