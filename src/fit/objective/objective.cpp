#include "fit/objective/objective.hpp"

#include <algorithm>
#include <array>

#include "linear/finite.hpp"
#include "sweep/cores.hpp"

namespace odewire::fit {
namespace {

/// For each accuracy, unless the options ask for less.
constexpr std::array tightest_rtols{1e-4, 1e-6, 0.0};
/// A run that needs far more steps than the start's is refused like one that fails, so that a wild
/// point cannot hold up the fit.
constexpr std::size_t steps_beyond_start = 100;
constexpr std::size_t steps_always_allowed = 20'000;
/// About a millisecond.
constexpr double work_for_threads = 5e4;

} // namespace

Baseline solve_start(const Problem& problem, Watch& watch) {
    const Coordinates coordinates(problem.parameters);
    const Vector start =
        coordinates.values(coordinates.of(each(problem.parameters, &Parameter::start)));
    try {
        const Predictions predictions = predict(problem, start, Detail::slopes,
                                                {problem.options.run, threads_of(problem)}, watch);
        score(problem, predictions, Curvature::none, 0);
        return {predictions.most_steps, predictions.work};
    } catch (const Interrupted&) {
        throw;
    } catch (const SolveError& error) {
        throw SolveError(std::string("the fit cannot start from these values: ") + error.what(),
                         error.time());
    }
}

std::size_t threads_for(const Baseline& baseline, std::size_t available) {
    return baseline.work < work_for_threads ? 1 : std::max<std::size_t>(available, 1);
}

std::size_t threads_of(const Problem& problem) {
    return sweep::thread_count(problem.options.threads);
}

Objective::Objective(const Problem& problem, const Baseline& baseline, Accuracy accuracy,
                     std::size_t threads, Watch& watch)
    : problem_(problem), coordinates_(problem.parameters), effort_{problem.options.run,
                                                                   threads_for(baseline, threads)},
      watch_(watch) {
    Options& run = effort_.run;
    run.rtol = std::max(run.rtol, tightest_rtols[static_cast<std::size_t>(accuracy)]);
    run.limits.count =
        std::min(run.limits.count, steps_always_allowed + steps_beyond_start * baseline.most_steps);
}

std::optional<Quadratic> Objective::at(const Vector& point, double horizon) {
    ++evaluations_;
    effort_.horizon = horizon;
    const Vector values = coordinates_.values(point);
    try {
        Quadratic found =
            score(problem_, predict(problem_, values, Detail::slopes, effort_, watch_),
                  Curvature::for_steps, accuracy_of(effort_.run))
                .nllh;
        add_priors(problem_.parameters, values, found);
        coordinates_.pull_back(point, found);
        if (std::isfinite(found.value) && linear::all_finite(found.gradient) &&
            linear::all_finite(found.curvature.entries())) {
            return found;
        }
    } catch (const Interrupted&) {
        throw;
    } catch (const SolveError&) {
        ++failures_;
    }
    return std::nullopt;
}

} // namespace odewire::fit
