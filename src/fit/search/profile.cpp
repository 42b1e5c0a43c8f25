#include "fit/search/profile.hpp"

#include <algorithm>
#include <map>

namespace odewire::fit {
namespace {

constexpr Patience at_each_value{1e-6, 1e-5, 100};
/// Steps aim to raise the root by this much, so that the other parameters stay in their valley.
constexpr double root_per_step = 0.6;
constexpr double root_tolerance = 2e-4;
constexpr double longest_step = 2;
/// Some ten decades. An interval that reaches further is open.
constexpr double longest_walk = 24;
constexpr int most_values_per_side = 80;

/// The rise of the objective at the ends of a 95% interval. With the noise estimated, it is that of
/// the profile t statistic (Bates and Watts, Nonlinear Regression Analysis, 1988, chapter 6).
double threshold_of(const Problem& problem, const Uncertainty& uncertainty) {
    const double square = std::pow(uncertainty.interval_factor(), 2);
    return !uncertainty.freedom
               ? square / 2
               : static_cast<double>(problem.measurements.size()) / 2 *
                     std::log1p(square / static_cast<double>(*uncertainty.freedom));
}

class Profiler {
public:
    Profiler(Objective& objective, const Vector& best, std::size_t parameter, double threshold)
        : objective_(objective), k_(parameter),
          goal_(std::sqrt(2 * threshold)), centre_{objective.coordinates().of(best), 0} {
        const std::optional<Quadratic> here = objective.at(centre_.point);
        least_ = here ? here->value : no_number;
        rises_[centre_.point[k_]] = 0;
    }

    /// One end of the interval in the search's coordinate, and whether it is open.
    std::pair<double, bool> end(double sign, double first_step) {
        const Box& box = objective_.coordinates().box();
        const double origin = centre_.point[k_];
        const double limit = std::clamp(origin + sign * longest_walk, box.low[k_], box.high[k_]);
        Sample inner = centre_;
        Sample other = centre_; // The one before `inner`, or the nearest beyond the end.
        double step = first_step;
        for (int i = 0; i < most_values_per_side && inner.point[k_] != limit; ++i) {
            const double from = inner.point[k_];
            const bool bracketed = other.root > goal_;
            const double gap = other.point[k_] - from;
            // A fraction that keeps clear of the ends makes the bracket shrink.
            const double fraction = (goal_ - inner.root) / (other.root - inner.root);
            const double z = bracketed  ? from + gap * std::clamp(fraction, 0.02, 0.98)
                             : sign > 0 ? std::min(from + step, limit)
                                        : std::max(from - step, limit);
            Sample next = sample(z, inner, other);
            if (std::isinf(next.root)) {
                step /= 4;
                if (bracketed || step < root_tolerance * first_step) {
                    break;
                }
            } else if (std::abs(next.root - goal_) < root_tolerance ||
                       (bracketed && std::abs(gap) < root_tolerance * std::abs(z - origin))) {
                return {z, false};
            } else if (next.root > goal_) {
                other = std::move(next);
            } else {
                const double growth = root_per_step / std::max(next.root - inner.root, 0.0);
                step = std::min(step * std::clamp(growth, 0.5, 3.0), longest_step);
                other = bracketed ? other : inner;
                inner = std::move(next);
            }
        }
        return other.root > goal_ ? std::pair(other.point[k_], false)
                                  : std::pair(inner.point[k_], true);
    }

    const std::map<double, double>& rises() const { return rises_; }

private:
    /// The root, of twice the rise, is nearly linear in the parameter.
    struct Sample {
        Vector point;
        double root;
    };

    /// The other parameters start on the line through two samples, or else as in the first.
    Sample sample(double z, const Sample& near, const Sample& far) {
        Box box = objective_.coordinates().box();
        box.low[k_] = box.high[k_] = z;
        const double gap = far.point[k_] - near.point[k_];
        Descent best;
        for (const double fraction : {gap != 0 ? (z - near.point[k_]) / gap : 0, 0.0}) {
            Descent descent{near.point};
            for (std::size_t j = 0; j < near.point.size(); ++j) {
                descent.point[j] = std::clamp(std::lerp(near.point[j], far.point[j], fraction),
                                              box.low[j], box.high[j]);
            }
            descend(objective_.surface(), box, at_each_value, descent);
            best = descent.value < best.value ? descent : best;
            if (fraction == 0 || root_of(best) < near.root + 2 * root_per_step) {
                break;
            }
        }
        if (std::isfinite(best.value)) {
            rises_[z] = best.value - least_;
        }
        return {best.point, root_of(best)};
    }

    double root_of(const Descent& descent) const {
        return std::sqrt(2 * std::max(descent.value - least_, 0.0));
    }

    Objective& objective_;
    std::size_t k_;
    double goal_;
    Sample centre_;
    double least_;
    std::map<double, double> rises_;
};

} // namespace

Profile profile_of(const Problem& problem, const Baseline& baseline, const Vector& best,
                   const Uncertainty& uncertainty, std::size_t parameter, Watch& watch) {
    if (uncertainty.freedom == 0U) {
        return {no_number, no_number, true, true};
    }
    Objective objective(problem, baseline, Objective::Accuracy::full, 1, watch);
    const Coordinate& coordinate = objective.coordinates()[parameter];
    Profiler profiler(objective, best, parameter, threshold_of(problem, uncertainty));
    constexpr double longest_first_step = 0.5;
    const double deviation = std::sqrt(uncertainty.covariance(parameter, parameter)) /
                             coordinate.slope(coordinate.of(best[parameter]));
    const double step = uncertainty.identifiable[parameter] && deviation > 0
                            ? std::min(root_per_step * deviation, longest_first_step)
                            : longest_first_step;
    const auto [low, open_below] = profiler.end(-1, step);
    const auto [high, open_above] = profiler.end(1, step);
    Profile profile{coordinate.value(low), coordinate.value(high), open_below, open_above};
    for (const auto& [z, rise] : profiler.rises()) {
        profile.values.push_back(coordinate.value(z));
        profile.rises.push_back(rise);
    }
    return profile;
}

} // namespace odewire::fit
