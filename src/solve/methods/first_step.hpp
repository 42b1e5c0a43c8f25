#pragma once

#include "solve/compiled/workspace.hpp"

namespace odewire::solve {

/// The size of a step from now whose error, of the given order in it, should be about the
/// tolerance. `rates` are those of now, and `room` is how far the step may go, with its sign.
double first_step(Workspace& workspace, std::span<const double> rates, double room, int order);

} // namespace odewire::solve
