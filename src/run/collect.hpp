#pragma once

#include <string>
#include <vector>

#include "odewire/result.hpp"
#include "run/family.hpp"

namespace odewire::run {

class Columns;

/// Runs an instance and keeps its rows. A SolveError gets the rows so far. With `fills_in`, a run
/// that has a row for each step gets more within the long ones, so that it can be drawn.
Result collect(const Instance& instance, const Options& options,
               std::vector<std::string> warnings = {}, bool fills_in = false);

/// Runs an instance and hands over each row as it is found. Any `columns` replace the options'.
Stats stream(const Instance& instance, const Options& options, const Observer& observer,
             std::shared_ptr<const Columns> columns = nullptr);

} // namespace odewire::run
