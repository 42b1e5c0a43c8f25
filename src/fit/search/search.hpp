// The search for the best fit: several starts, each a descent, and a last refinement of the best.
#pragma once

#include "fit/objective/objective.hpp"

namespace odewire::fit {

/// Objectives that differ by less are the same fit, as far as the data can tell.
constexpr double indistinguishable = 0.05;

std::size_t count_starts(const Problem& problem, const Baseline& baseline);

/// Start 0 is the problem's own, and any other is drawn from the seed and its number alone.
/// If the watch stops it, it gives the best point so far.
FitAttempt search(const Problem& problem, const Baseline& baseline, std::size_t start,
                  std::size_t threads, Watch& watch);

/// The earliest of those that are indistinguishable from the best, so that of two twin optima the
/// one that the user's start leads to is kept.
const FitAttempt& best_of(const std::vector<FitAttempt>& attempts);

struct Refinement {
    bool converged = false;
    bool went_elsewhere = false; ///< To a better fit, which no start had reached.
    /// The parameters in which an undamped step still promises much, far away.
    std::vector<std::size_t> unsettled{};
};

/// Descends at full accuracy. It too obeys the watch.
Refinement refine(const Problem& problem, const Baseline& baseline, FitAttempt& attempt,
                  Watch& watch);

} // namespace odewire::fit
