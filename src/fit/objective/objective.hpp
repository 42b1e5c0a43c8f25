// The likelihood and the priors as a surface to descend, on which a failed run is a hole.
#pragma once

#include "fit/objective/coordinates.hpp"
#include "fit/objective/likelihood.hpp"

namespace odewire::fit {

/// What the runs from the problem's own start show of their cost.
struct Baseline {
    std::size_t most_steps = 0;
    double work = 0;
};

/// Throws SolveError, saying that it is the start that cannot be solved.
Baseline solve_start(const Problem& problem, Watch& watch);

/// Threads are worth starting for an evaluation of this much work.
std::size_t threads_for(const Baseline& baseline, std::size_t available);
/// The threads that the options allow.
std::size_t threads_of(const Problem& problem);

class Objective {
public:
    /// For the way downhill, for telling minima apart, and for the estimates.
    enum class Accuracy { coarse, rough, full };

    Objective(const Problem& problem, const Baseline& baseline, Accuracy accuracy,
              std::size_t threads, Watch& watch);

    const Coordinates& coordinates() const { return coordinates_; }
    std::size_t evaluations() const { return evaluations_; }
    std::size_t failures() const { return failures_; }

    /// In the search's coordinates. Nothing if a run fails.
    std::optional<Quadratic> at(const Vector& point, double horizon = infinity);
    Surface surface() {
        return [this](const Vector& point) { return at(point); };
    }

private:
    const Problem& problem_;
    Coordinates coordinates_;
    Effort effort_;
    Watch& watch_;
    std::size_t evaluations_ = 0;
    std::size_t failures_ = 0;
};

/// The relative error of predictions from runs under these options, at worst.
inline double accuracy_of(const Options& options) {
    return 10 * options.rtol;
}

} // namespace odewire::fit
