// Adding one stretch of runs to the one before it.
#pragma once

#include "odewire/runs.hpp"

namespace odewire::sweep {

void add_stats(Stats& total, const Stats& part);
void add_run_warnings(std::vector<RunWarning>& total, const std::vector<RunWarning>& next);
/// Adds a line on each kind of warning to a result that is complete.
void summarise(SweepResult& result);

/// About as many as would take the same memory.
std::size_t numbers_in(const std::vector<RunEvent>& events);

/// All but the rows, and any lines from `summarise`.
void append_notes(SweepResult& whole, const SweepResult& next);
void append(SweepResult& whole, const SweepResult& next);

} // namespace odewire::sweep
