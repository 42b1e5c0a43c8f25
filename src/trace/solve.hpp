// Solves a problem compiled where it can, and by calling its functions where it must.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trace/problem.hpp"
#include "trace/reuse.hpp"

namespace odewire::trace {

/// Times, and the states at them one after another.
struct Samples {
    std::vector<double> times{};
    std::vector<double> states{};
};

struct Solution {
    Samples rows{}; ///< At each of `Options::at` that the run reached, or each step.
    std::vector<Samples> crossings{}; ///< The firings of each.
    bool terminated = false;          ///< By a crossing.
    std::optional<SolveError> failure{};
    std::optional<Result> run{}; ///< For statistics and dense output.
    std::string why_called{};    ///< Empty if all of the functions were compiled.
};

/// Lets a front end surround the work of one run, and set its options, knowing whether the run
/// calls the user's functions.
using Surround =
    std::function<Result(bool calls_back, Options& options, const std::function<Result()>& work)>;

/// Throws ModelError unless there are some, all finite, that never turn back.
void check_times(std::span<const double> times);

/// `options` has `from`, `to`, and either `each_step` or `at`, whose times may repeat. It follows
/// `run_until_trusted`. The functions' own exceptions pass.
Solution solve(Problem problem, const Options& options, const Surround& surround = {});

} // namespace odewire::trace
