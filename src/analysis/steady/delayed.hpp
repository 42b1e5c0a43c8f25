// Equilibria of a model with delays: they are those without the delays, but their modes are not.
#pragma once

#include "odewire/answers.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

/// The instance as a model of its own, with each past value taken for the present one.
run::Family undelayed(const run::Instance& instance);

/// Replaces the modes of an equilibrium of that model by the rightmost roots of the characteristic
/// equation. Throws ModelError where those do not tell its stability, or the delays move it.
void take_delayed_modes(const run::Instance& instance, double time, SteadyState& rest);

} // namespace odewire::analysis
