// The members of `FitProblem` that evaluate and fit it.
#include <algorithm>

#include "fit/search/outcome.hpp"
#include "fit/search/profile.hpp"
#include "fit/search/search.hpp"
#include "fit/search/state.hpp"

namespace odewire {
namespace fit {
namespace {

Watch watch_for(const Problem& problem, const FitProblem::Progress& progress) {
    return Watch(progress ? progress : problem.options.run.progress);
}

bool any_solved(const std::vector<FitAttempt>& attempts) {
    return std::ranges::any_of(attempts,
                               [](const FitAttempt& one) { return one.objective < infinity; });
}

/// A fit at the values of `best`, with the counts of all the attempts.
Fit tallied(const FitProblem& owner, const std::vector<FitAttempt>& attempts,
            const FitAttempt& best) {
    Fit result{owner};
    set_values(result, owner.state().problem, best.values);
    const double least = best_of(attempts).objective;
    for (const FitAttempt& attempt : attempts) {
        result.starts += attempt.evaluations > 0 ? 1 : 0;
        result.starts_agreeing += attempt.objective <= least + indistinguishable ? 1 : 0;
        result.evaluations += attempt.evaluations;
        result.failures += attempt.failures;
    }
    return result;
}

void check_attempts(const Problem& problem, const std::vector<FitAttempt>& attempts) {
    if (!any_solved(attempts)) {
        throw SolveError("no start of the fit could be solved", no_number);
    }
    if (best_of(attempts).values.size() != problem.parameters.size()) {
        throw ModelError("these attempts belong to another problem");
    }
}

Fit concluded(const FitProblem& owner, const std::vector<FitAttempt>& attempts, bool with_profiles,
              Watch& watch) {
    const Problem& problem = owner.state().problem;
    check_attempts(problem, attempts);
    const Baseline baseline = owner.state().baseline(watch);
    FitAttempt best{best_of(attempts).values, best_of(attempts).objective};
    const Refinement refinement = refine(problem, baseline, best, watch);
    Fit result = tallied(owner, attempts, best);
    result.converged = refinement.converged;
    result.starts_agreeing = refinement.went_elsewhere ? 1 : result.starts_agreeing;
    result.evaluations += best.evaluations;
    result.failures += best.failures;
    try {
        const Uncertainty uncertainty = uncertainty_at(problem, best.values, watch);
        set_uncertainty(result, problem, uncertainty);
        for (const std::size_t k : refinement.unsettled) {
            result.converged &= !uncertainty.identifiable[k]; // Or else its slope is rounding.
        }
        std::vector<Profile> profiles(with_profiles ? best.values.size() : 0);
        in_parallel(profiles.size(), threads_of(problem), watch, [&](std::size_t k) {
            profiles[k] = profile_of(problem, baseline, best.values, uncertainty, k, watch);
            watch.advance(0.5 / static_cast<double>(profiles.size()));
        });
        result.profiles = std::move(profiles);
    } catch (const Interrupted&) {
        throw FitInterrupted(std::move(result));
    }
    return result;
}

} // namespace
} // namespace fit

Likelihood FitProblem::evaluate(std::span<const double> point, bool gradient,
                                const Progress& progress) const {
    using namespace fit;
    const run::Stopwatch stopwatch;
    const Problem& problem = state_->problem;
    const Vector values = values_at(problem, point);
    Watch watch = watch_for(problem, progress);
    const std::size_t threads = threads_for({.work = state_->work}, threads_of(problem));
    Predictions predictions = predict(problem, values, gradient ? Detail::gradient : Detail::values,
                                      {problem.options.run, threads}, watch);
    state_->work = predictions.work;
    const Score found = score(problem, predictions, Curvature::none, rounding);
    Quadratic priors{0, Vector(values.size())};
    add_priors(problem.parameters, values, priors);

    Likelihood result{.names = names(),
                      .nllh = found.nllh.value,
                      .chi2 = found.rss,
                      .stats = std::move(predictions.stats),
                      .log_prior = 0 - priors.value,
                      .warnings = std::move(predictions.warnings)};
    for (std::size_t k = 0; gradient && k < values.size(); ++k) {
        const double unit = unit_of(problem.parameters[k].scale, values[k]);
        result.gradient.push_back(unit * found.nllh.gradient[k]);
        result.prior_gradient.push_back(0 - unit * priors.gradient[k]);
    }
    result.stats.solve_seconds = stopwatch.seconds();
    return result;
}

Fit FitProblem::assess(std::span<const double> point, const Progress& progress) const {
    const fit::Problem& problem = state_->problem;
    const fit::Vector values = fit::values_at(problem, point);
    fit::Watch watch = fit::watch_for(problem, progress);
    Fit result{*this};
    fit::set_values(result, problem, values);
    fit::set_uncertainty(result, problem, fit::uncertainty_at(problem, values, watch));
    return result;
}

Fit FitProblem::fit(const Progress& progress) const {
    using namespace fit;
    const Problem& problem = state_->problem;
    Watch watch = watch_for(problem, progress);
    const Baseline baseline = state_->baseline(watch);
    std::vector<FitAttempt> attempts(count_starts(problem, baseline));
    const std::size_t threads = threads_of(problem);
    const double share =
        (problem.options.profile ? 0.5 : 1) / static_cast<double>(attempts.size() + 1);
    in_parallel(attempts.size(), threads, watch, [&](std::size_t start) {
        if (watch.stopped()) {
            return;
        }
        attempts[start] =
            odewire::fit::search(problem, baseline, start, threads / attempts.size(), watch);
        watch.advance(share);
    });
    if (watch.stopped() && any_solved(attempts)) {
        throw FitInterrupted(best_so_far(attempts));
    }
    watch.check();
    return concluded(*this, attempts, problem.options.profile, watch);
}

std::size_t FitProblem::starts(const Progress& progress) const {
    fit::Watch watch = fit::watch_for(state_->problem, progress);
    return fit::count_starts(state_->problem, state_->baseline(watch));
}

FitAttempt FitProblem::search(std::size_t start, const Progress& progress) const {
    const fit::Problem& problem = state_->problem;
    fit::Watch watch = fit::watch_for(problem, progress);
    FitAttempt attempt =
        fit::search(problem, state_->baseline(watch), start, fit::threads_of(problem), watch);
    watch.check();
    return attempt;
}

Fit FitProblem::conclude(const std::vector<FitAttempt>& attempts, const Progress& progress) const {
    fit::Watch watch = fit::watch_for(state_->problem, progress);
    return fit::concluded(*this, attempts, false, watch);
}

Fit FitProblem::best_so_far(const std::vector<FitAttempt>& attempts) const {
    fit::check_attempts(state_->problem, attempts);
    return fit::tallied(*this, attempts, fit::best_of(attempts));
}

Profile FitProblem::profile(std::span<const double> best, std::size_t parameter,
                            const Progress& progress) const {
    const fit::Problem& problem = state_->problem;
    const fit::Vector values = fit::values_at(problem, best);
    if (parameter >= values.size()) {
        throw ModelError("there is no parameter number " + std::to_string(parameter));
    }
    fit::Watch watch = fit::watch_for(problem, progress);
    return fit::profile_of(problem, state_->baseline(watch), values,
                           fit::uncertainty_at(problem, values, watch), parameter, watch);
}

} // namespace odewire
