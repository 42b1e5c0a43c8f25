// What the copies of a `FitProblem` share.
#pragma once

#include <atomic>
#include <mutex>

#include "fit/objective/objective.hpp"

namespace odewire {

struct FitProblem::State {
    explicit State(fit::Problem made) : problem(std::move(made)) {}

    /// Checks and solves the start, the first time that it is asked for.
    fit::Baseline baseline(fit::Watch& watch) const {
        if (const std::lock_guard guard(mutex_); baseline_) {
            return *baseline_;
        }
        fit::check_can_fit(problem);
        const fit::Baseline found = fit::solve_start(problem, watch);
        const std::lock_guard guard(mutex_);
        return baseline_.emplace(found);
    }

    const fit::Problem problem;
    /// Of the last evaluation, by which the next decides on threads.
    mutable std::atomic<double> work = fit::infinity;

private:
    mutable std::mutex mutex_;
    mutable std::optional<fit::Baseline> baseline_;
};

} // namespace odewire
