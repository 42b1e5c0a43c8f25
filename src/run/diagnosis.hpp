// What went wrong, in the user's own names.
#pragma once

#include <string>

#include "run/compiled.hpp"
#include "solve/driver/integrator.hpp"

namespace odewire::run {

/// Throws ModelError if a run's starting values are missing or not numbers.
void check_start(const Compiled& compiled, std::span<const double> given,
                 std::span<const double> values, bool needs_state);

/// Why the integrator stopped, with the time.
std::string explain(const model::System& system, const solve::Integrator& integrator,
                    const solve::Failure& failure);
/// What a run that goes on cannot vouch for.
std::string explain(const model::System& system, const solve::Integrator& integrator,
                    const solve::Doubt& doubt);

} // namespace odewire::run
