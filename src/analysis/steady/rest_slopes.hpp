// How an equilibrium moves with inputs and initial values.
#pragma once

#include "analysis/eigen/sparse.hpp"
#include "odewire/answers.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

/// For each name, the derivatives of a state that `steady` found under these options. Throws
/// ModelError for a bad name, and SolveError if that state has no derivative.
std::vector<Vector> rest_slopes(const run::Family& family, const Options& options,
                                const Vector& rest, const std::vector<std::string>& names);

/// Adds those that the options ask for.
void add_sensitivities(const run::Family& family, const Options& options, SteadyState& state);

/// The seeds of runs that start at such a state of `family`, but for the `disturbances`.
run::StartSeeds seeds_from_rest(std::shared_ptr<const run::Family> family, Options options,
                                const SteadyState& state, Settings disturbances);

} // namespace odewire::analysis
