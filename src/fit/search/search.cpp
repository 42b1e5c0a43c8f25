#include "fit/search/search.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

namespace odewire::fit {
namespace {

constexpr Patience in_window{1e-2, 1e-2, 15};
constexpr Patience in_approach{1e-3, 2e-2, 300};
constexpr Patience in_search{1e-4, 1e-3, 200};
constexpr Patience in_refinement{1e-10, 1e-6, 300};

constexpr std::size_t most_default_starts = 20;
/// The work of one evaluation from each default start, at most. A fit then takes seconds.
constexpr double work_for_default_starts = 4e6;
constexpr int draws_per_start = 20;
/// How far a start lies from the problem's own where no bound says: two decades.
constexpr double scatter = 4.6;

constexpr double window_growth = 1.5;
constexpr std::size_t first_window_per_parameter = 3;
constexpr std::size_t first_window_part = 16;
/// A short window fixes few parameters. A prior of this width keeps the others from drifting off.
constexpr double window_leash = 2;

constexpr int most_leaps = 20;
/// More than one parameter is likely to gain from fitting noise.
constexpr double large_gain = 1;

bool is_bounded(const Parameter& parameter, const Coordinate& coordinate) {
    return std::isfinite(coordinate.of(parameter.low) - parameter.high);
}

double draw(const Parameter& parameter, const Coordinate& coordinate, double fraction) {
    if (const auto& prior = parameter.start_prior) {
        const auto below = [&](double z) { return prior->below(coordinate.value(z)); };
        const double level = std::lerp(below(coordinate.low()), below(coordinate.high()), fraction);
        return bisect(coordinate.low(), coordinate.high(), level, below);
    }
    const double start = coordinate.of(parameter.start);
    return is_bounded(parameter, coordinate)
               ? std::lerp(coordinate.low(), coordinate.high(), fraction)
               : std::lerp(std::max(coordinate.low(), start - scatter),
                           std::min(coordinate.high(), start + scatter), fraction);
}

/// The first draw that can be solved, or else the last.
Vector scattered_start(const Problem& problem, std::size_t start, Objective& objective) {
    // The engine's output is the same everywhere, which that of a distribution is not.
    const std::uint64_t seed = problem.options.seed;
    std::seed_seq key{seed, seed >> 32U, std::uint64_t{start}};
    std::mt19937 engine(key);
    Vector point(problem.parameters.size());
    for (int i = 0; i < draws_per_start && (i == 0 || !objective.at(point)); ++i) {
        for (std::size_t k = 0; k < point.size(); ++k) {
            const double fraction = std::ldexp(static_cast<double>(engine()) + 0.5, -32);
            point[k] = draw(problem.parameters[k], objective.coordinates()[k], fraction);
        }
    }
    return point;
}

/// The ends of ever longer windows, short of the whole span.
Vector horizons_of(const Problem& problem) {
    Vector times;
    for (const Measurement& measurement : problem.measurements) {
        times.push_back(measurement.time);
    }
    std::sort(times.begin(), times.end());
    Vector horizons;
    const std::size_t first =
        std::min(first_window_per_parameter * problem.parameters.size(), times.size() / 3);
    for (std::size_t count = std::max({first, times.size() / first_window_part, std::size_t{2}});
         count < times.size() && times[count - 1] < times.back();
         count = static_cast<std::size_t>(window_growth * static_cast<double>(count))) {
        if (horizons.empty() || horizons.back() < times[count - 1]) {
            horizons.push_back(times[count - 1]);
        }
    }
    return horizons;
}

/// Early data fit a wrong frequency or growth rate smoothly, where all the data have many minima.
Vector through_windows(const Problem& problem, Objective& objective, const Vector& start) {
    Descent descent{start};
    for (const double horizon : horizons_of(problem)) {
        const auto leashed = [&](const Vector& point) {
            std::optional<Quadratic> found = objective.at(point, horizon);
            constexpr double stiffness = 1 / (window_leash * window_leash);
            for (std::size_t k = 0; found && k < point.size(); ++k) {
                const double distance = point[k] - start[k];
                found->value += stiffness * distance * distance / 2;
                found->gradient[k] += stiffness * distance;
                found->curvature(k, k) += stiffness;
            }
            return found;
        };
        descend(leashed, objective.coordinates().box(), in_window, descent);
    }
    return descent.point;
}

void add_counts(FitAttempt& attempt, const Objective& objective) {
    attempt.evaluations += objective.evaluations();
    attempt.failures += objective.failures();
}

void record(FitAttempt& attempt, const Descent& descent, const Objective& objective) {
    attempt.values = objective.coordinates().values(descent.point);
    attempt.objective = descent.value;
    add_counts(attempt, objective);
}

/// Where Gauss and Newton's undamped step in the value of one parameter leads, if it promises to
/// gain more than `gain`. Otherwise, where the parameter is.
double far_target(const Coordinates& coordinates, const Descent& descent, std::size_t k,
                  double gain) {
    const Coordinate& coordinate = coordinates[k];
    const double z = descent.point[k];
    const double gradient = descent.model->gradient[k];
    const double curvature = descent.model->curvature(k, k);
    const double value = coordinate.value(z);
    const double target =
        std::clamp(value - gradient / curvature * coordinate.slope(z),
                   coordinate.value(coordinate.low()), coordinate.value(coordinate.high()));
    const double step = (target - value) / coordinate.slope(z);
    const bool promises = curvature > 0 && -step * (gradient + curvature * step / 2) > gain;
    return promises ? std::clamp(coordinate.of(target), coordinate.low(), coordinate.high()) : z;
}

/// A better point on the way to a far target, found by bisection between the plateau and what is
/// worse. An asymptote promises as much as a plateau, and only trying tells the two apart.
Descent leap(Objective& objective, const Descent& from, std::size_t k) {
    Vector point = from.point;
    double level = point[k];
    double beyond = point[k] = far_target(objective.coordinates(), from, k, indistinguishable);
    while (std::abs(beyond - level) > 1) {
        const std::optional<Quadratic> there = objective.at(point);
        if (there && there->value < from.value - indistinguishable) {
            return {point, there->value};
        }
        (there && there->value < from.value + indistinguishable ? level : beyond) = point[k];
        point[k] = std::midpoint(level, beyond);
    }
    return {};
}

/// A value that is many decades too small lies on a plateau, where no step within a trust region
/// gains anything. So a descent has converged only if none of the `leaping` can leap to a better
/// fit.
void descend_and_leap(Objective& objective, Patience patience,
                      const std::vector<std::size_t>& leaping, Descent& descent) {
    for (int i = 0; i < most_leaps; ++i) {
        descend(objective.surface(), objective.coordinates().box(), patience, descent);
        if (!std::exchange(descent.converged, false)) {
            return;
        }
        Descent best;
        for (const std::size_t k : leaping) {
            best = std::min(best, leap(objective, descent, k),
                            [](const Descent& a, const Descent& b) { return a.value < b.value; });
        }
        if (best.point.empty()) {
            descent.converged = true;
            return;
        }
        descent = std::move(best);
    }
}

/// Most of the way needs little accuracy. That may overstep the edge of what can be solved.
void descend_in_stages(const Problem& problem, Objective& coarse, Objective& rough,
                       Descent& descent) {
    const Box& box = rough.coordinates().box();
    const Vector start = descent.point;
    std::vector<std::size_t> unbounded; // The starts themselves cover the range of the others.
    for (std::size_t k = 0; k < start.size(); ++k) {
        if (!is_bounded(problem.parameters[k], rough.coordinates()[k])) {
            unbounded.push_back(k);
        }
    }
    descend_and_leap(coarse, in_approach, unbounded, descent);
    descend(rough.surface(), box, in_search, descent);
    if (descent.value == infinity && descent.point != start) {
        descent.point = start;
        descend(rough.surface(), box, in_search, descent);
    }
}

} // namespace

std::size_t count_starts(const Problem& problem, const Baseline& baseline) {
    if (problem.options.starts > 0) {
        return problem.options.starts;
    }
    const double affordable = work_for_default_starts / (baseline.work + 1);
    return std::clamp<std::size_t>(static_cast<std::size_t>(affordable), 1, most_default_starts);
}

FitAttempt search(const Problem& problem, const Baseline& baseline, std::size_t start,
                  std::size_t threads, Watch& watch) {
    Objective objective(problem, baseline, Objective::Accuracy::rough, threads, watch);
    Objective coarse(problem, baseline, Objective::Accuracy::coarse, threads, watch);
    Vector point = objective.coordinates().of(each(problem.parameters, &Parameter::start));
    Descent direct{point};
    Descent windowed{point};
    try {
        // The problem's own start is taken both ways, and the others take turns.
        if (start > 0) {
            direct.point = point = scattered_start(problem, start, coarse);
        }
        if (start == 0 || start % 2 == 1) {
            descend_in_stages(problem, coarse, objective, direct);
        }
        if (start % 2 == 0) {
            windowed.point = through_windows(problem, coarse, point);
            descend_in_stages(problem, coarse, objective, windowed);
        }
    } catch (const Interrupted&) {
        // The watch keeps word of it.
    }
    FitAttempt attempt;
    add_counts(attempt, coarse);
    record(attempt, windowed.value < direct.value - indistinguishable ? windowed : direct,
           objective);
    return attempt;
}

const FitAttempt& best_of(const std::vector<FitAttempt>& attempts) {
    double least = infinity;
    for (const FitAttempt& attempt : attempts) {
        least = std::min(least, attempt.objective);
    }
    constexpr double tie = 1e-3; // About what a rough search leaves ungained.
    return *std::find_if(attempts.begin(), attempts.end(), [&](const FitAttempt& attempt) {
        return attempt.objective <= least + tie;
    });
}

Refinement refine(const Problem& problem, const Baseline& baseline, FitAttempt& attempt,
                  Watch& watch) {
    Objective objective(problem, baseline, Objective::Accuracy::full, threads_of(problem), watch);
    Descent descent{objective.coordinates().of(attempt.values), attempt.objective};
    const Descent start = descent;
    std::vector<std::size_t> all(descent.point.size());
    std::iota(all.begin(), all.end(), std::size_t{0});
    try {
        descend_and_leap(objective, in_refinement, all, descent);
    } catch (const Interrupted&) {
        // The watch keeps word of it.
    }
    record(attempt, descent, objective);
    Refinement result{descent.converged};
    for (std::size_t k = 0; descent.converged && k < all.size(); ++k) {
        const auto is_far = [&](double z) { return std::abs(z - descent.point[k]) > 1; };
        result.went_elsewhere |=
            descent.value < start.value - indistinguishable && is_far(start.point[k]);
        if (is_far(far_target(objective.coordinates(), descent, k, large_gain))) {
            result.unsettled.push_back(k);
        }
    }
    return result;
}

} // namespace odewire::fit
