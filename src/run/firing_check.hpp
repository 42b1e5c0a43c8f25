// What can go wrong with firings, in the model's names.
#pragma once

#include <string>

#include "run/family.hpp"
#include "solve/driver/integrator.hpp"

namespace odewire::run {

/// Rounds the counts of a stochastic run. Throws ModelError if one is no count, or if the span
/// runs backward.
void check_counts(Instance& instance);

/// Throws ModelError if the options ask for firings, which `what` cannot follow.
void refuse_stochastic(const Options& options, const std::string& what);

/// For the causes that only firings have.
std::string firing_failure(const model::System& system, const solve::Integrator& integrator,
                           const solve::Failure& failure);

} // namespace odewire::run
