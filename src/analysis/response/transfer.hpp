// The zeros, the gain and the frequency response of a linear model.
#pragma once

#include "analysis/eigen/sparse.hpp"
#include "odewire/dynamics.hpp"

namespace odewire::analysis {

/// Fills in the transfers and their frequencies, given the matrices and the poles. `a` is A.
void add_transfers(StateSpace& model, const Sparse& a);

} // namespace odewire::analysis
