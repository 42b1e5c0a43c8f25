// An equilibrium as an answer, in the model's own names and with its stability.
#pragma once

#include "analysis/common/conservation.hpp"

namespace odewire::analysis {

SteadyState steady(const run::Family& family, const Options& options);

/// The point that a search starts from. A missing initial value is only a guess, unless a
/// conserved total depends on it. Throws ModelError if the rates follow a time that is not frozen.
Point first_guess(const run::Family& family, const VectorField& field, const std::vector<Law>& laws,
                  const Options& options);

/// Adds the options' columns, or else a run's, apart from the variables.
void add_outputs(SteadyState& rest, const run::Instance& instance, const Point& at,
                 const Options& options);

/// A state of rest with its stability. `sizes` give a scale to the variables that are zero.
SteadyState described(const VectorField& field, const std::vector<Law>& laws, const Point& rest,
                      const Vector& sizes, const Options& options);

} // namespace odewire::analysis
