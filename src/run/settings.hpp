#pragma once

#include "run/family.hpp"
#include "solve/driver/integrator.hpp"

namespace odewire::run {

/// Whether the seed and the run's number have a part in the solution.
bool is_random(const model::System& system, const Options& options);

/// What the driver needs of the options, but for its reports. Throws ModelError for a bad option.
solve::Settings solver_settings(const Options& options, const Instance& instance);

/// Throws ModelError if the system has noise. `job` is the subject of the message.
void refuse_noise(const model::System& system, std::string_view job);
/// The same for fast reactions, and a job that reads the slopes of the rates.
void refuse_fast_reactions(const model::System& system, std::string_view job);

} // namespace odewire::run
