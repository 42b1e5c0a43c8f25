#pragma once

#include "run/family.hpp"
#include "solve/compiled/workspace.hpp"

namespace odewire::run {

/// Throws ModelError for a fixed delay that is negative, and for delays in a backward span.
void check_delays(const Instance& instance);

/// Says that a lookback is ahead of the workspace's present.
std::string negative_delay(const model::System& system, std::size_t lookback,
                           const solve::Workspace& workspace);

} // namespace odewire::run
