// Gaussian elimination on residuals, with constant pivots alone: it holds wherever a run may go.
#pragma once

#include "structure/dae.hpp"
#include "structure/rows.hpp"

namespace odewire::structure {

/// Solves for the highest quantities that it can, and removes a residual for each. Returns how
/// many.
std::size_t eliminate_highest(Dae& dae, Rows& rows);

/// Solves some residuals that hold no highest quantity for states that are `eligible`, and puts
/// their derivatives in their place. Returns how many.
std::size_t eliminate_states(Dae& dae, Rows& rows, std::span<const Id> constraints,
                             const std::vector<bool>& eligible);

} // namespace odewire::structure
