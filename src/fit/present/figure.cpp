// The picture of a fit.
#include <algorithm>

#include "fit/search/state.hpp"
#include "fit/search/uncertainty.hpp"

namespace odewire {
namespace fit {
namespace {

constexpr std::size_t most_panels = 6;
constexpr std::size_t points_per_curve = 300;
/// More bands than this hide each other.
constexpr std::size_t most_bands_per_panel = 6;

/// The measurements that lie on one curve.
struct Series {
    std::string panel;
    std::string name;
    std::vector<std::size_t> measurements{};
};

std::vector<Series> series_of(const Problem& problem) {
    std::vector<Series> all;
    std::map<std::tuple<std::size_t, std::size_t, Vector>, std::size_t> positions;
    for (std::size_t m = 0; m < problem.measurements.size(); ++m) {
        const Measurement& one = problem.measurements[m];
        const Observable& observable = problem.observables[one.observable];
        Vector own = one.numbers;
        own.resize(observable.own_numbers);
        const auto [position, is_new] =
            positions.emplace(std::tuple(one.observable, one.experiment, own), all.size());
        if (is_new) {
            all.push_back({observable.name, problem.experiments.size() > 1
                                                ? problem.experiments[one.experiment]
                                                : observable.name});
        }
        all[position->second].measurements.push_back(m);
    }
    return all;
}

/// The same problem, measured on a fine grid of times. `series` then lists those measurements.
Problem on_grids(const Problem& problem, std::vector<Series>& series) {
    std::vector<std::size_t> period_of(problem.measurements.size());
    Problem fine = problem;
    fine.measurements.clear();
    for (std::size_t p = 0; p < problem.periods.size(); ++p) {
        for (const std::size_t m : std::exchange(fine.periods[p].measurements, {})) {
            period_of[m] = p;
        }
    }
    for (Series& one : series) {
        const std::size_t last = *std::ranges::max_element(
            one.measurements, {}, [&](std::size_t m) { return problem.measurements[m].time; });
        Measurement point = problem.measurements[last];
        one.measurements.clear();
        // From the last time backward, through each period that is no pre-equilibration.
        for (std::optional p = period_of[last]; p && fine.periods[*p].to != infinity;
             p = fine.periods[*p].before) {
            Period& period = fine.periods[*p];
            const double end = period.to.value_or(infinity);
            const double to = std::min(problem.measurements[last].time, end);
            for (std::size_t i = to == end ? 1 : 0; i <= points_per_curve; ++i) {
                point.time = std::lerp(to, period.from, static_cast<double>(i) / points_per_curve);
                period.measurements.push_back(fine.measurements.size());
                one.measurements.push_back(fine.measurements.size());
                fine.measurements.push_back(point);
            }
        }
        std::ranges::reverse(one.measurements);
    }
    complete(fine);
    return fine;
}

/// The half-width of a prediction's 95% interval, by the delta method.
double half_width(const Prediction& prediction, const Uncertainty& uncertainty, double factor) {
    double variance = 0;
    for (const Prediction::Slope& a : prediction.slopes) {
        for (const Prediction::Slope& b : prediction.slopes) {
            variance += a.value * uncertainty.covariance(a.parameter, b.parameter) * b.value;
        }
    }
    return factor * std::sqrt(std::max(variance, 0.0));
}

class Picture {
public:
    Picture(const Problem& problem, Vector values)
        : problem_(problem), values_(std::move(values)), series_(series_of(problem)),
          uncertainty_(uncertainty_at(problem, values_, watch_)) {
        for (const Series& one : series_) {
            if (std::ranges::count(panels_, one.panel) == 0) {
                panels_.push_back(one.panel);
            }
        }
    }

    /// Courses over time, unless there are too many, or a steady state has no place on the axis.
    Figure figure() {
        const bool has_rest = std::ranges::any_of(
            problem_.measurements, [](const Measurement& one) { return std::isinf(one.time); });
        return has_rest || panels_.size() > most_panels ? against_fit() : over_time();
    }

private:
    /// In the data's units where the noise is one unknown size, and else in widths of the noise.
    bool has_plain_residuals() const {
        return problem_.options.errors.empty() &&
               std::ranges::all_of(problem_.observables, [](const Observable& one) {
                   return one.noise_group.has_value();
               });
    }

    double residual(std::size_t m) const {
        const Measurement& one = problem_.measurements[m];
        const Observable& observable = problem_.observables[one.observable];
        const double factor = observable.noise_group && !has_plain_residuals()
                                  ? uncertainty_.score.noise_factors[*observable.noise_group]
                                  : 1;
        return -Misfit(observable, one, uncertainty_.predictions.each[m], factor).residual;
    }

    Figure::Panel residual_panel() const {
        return {{has_plain_residuals() ? "residual" : "residual / sd"}};
    }

    Figure over_time() {
        Figure figure{.x = {problem_.periods[0].compiled->system().time_name}};
        for (const std::string& name : panels_) {
            figure.panels.push_back({{name}});
        }
        figure.panels.push_back(residual_panel());
        std::vector<Series> grids = series_;
        const Problem fine = on_grids(problem_, grids);
        const Predictions courses =
            predict(fine, values_, Detail::slopes, {fine.options.run, threads_of(fine)}, watch_);
        const double factor = uncertainty_.interval_factor();
        for (std::size_t s = 0; s < series_.size(); ++s) {
            const Series& one = series_[s];
            Figure::Curve data{one.name, {}, {}, Figure::Style::points};
            Figure::Curve residuals = data;
            for (const std::size_t m : one.measurements) {
                data.x.push_back(problem_.measurements[m].time);
                data.y.push_back(problem_.measurements[m].value);
                residuals.y.push_back(residual(m));
            }
            residuals.x = data.x;
            Figure::Curve course{one.name};
            Figure::Band band{one.name};
            for (const std::size_t m : grids[s].measurements) {
                const double half = half_width(courses.each[m], uncertainty_, factor);
                course.x.push_back(fine.measurements[m].time);
                course.y.push_back(courses.each[m].value);
                band.low.push_back(course.y.back() - half);
                band.high.push_back(course.y.back() + half);
            }
            band.x = course.x;
            Figure::Panel& panel =
                figure.panels[std::ranges::find(panels_, one.panel) - panels_.begin()];
            if (static_cast<std::size_t>(std::ranges::count(series_, one.panel, &Series::panel)) <=
                most_bands_per_panel) {
                panel.bands.push_back(std::move(band));
            }
            panel.curves.push_back(std::move(course));
            panel.curves.push_back(std::move(data));
            figure.panels.back().curves.push_back(std::move(residuals));
        }
        return figure;
    }

    Figure against_fit() const {
        Figure figure{.x = {"fitted"}, .panels = {{{"measured"}}, residual_panel()}};
        Vector all;
        for (const Series& one : series_) {
            Figure::Curve data{one.panel, {}, {}, Figure::Style::points};
            Figure::Curve residuals = data;
            for (const std::size_t m : one.measurements) {
                data.x.push_back(uncertainty_.predictions.each[m].value);
                data.y.push_back(problem_.measurements[m].value);
                residuals.y.push_back(residual(m));
                all.insert(all.end(), {data.x.back(), data.y.back()});
            }
            residuals.x = data.x;
            figure.panels[0].curves.push_back(std::move(data));
            figure.panels[1].curves.push_back(std::move(residuals));
        }
        const auto [low, high] = std::ranges::minmax(all);
        constexpr double range_for_logarithms = 100;
        figure.x.log = figure.panels[0].y.log = low > 0 && high > range_for_logarithms * low;
        figure.panels[0].curves.push_back({"", {low, high}, {low, high}, Figure::Style::dashed});
        return figure;
    }

    const Problem& problem_;
    Vector values_;
    std::vector<Series> series_;
    std::vector<std::string> panels_;
    Watch watch_{nullptr};
    Uncertainty uncertainty_;
};

} // namespace
} // namespace fit

Figure Fit::figure() const {
    const fit::Problem& fitted = problem.state().problem;
    return fit::Picture(fitted, fit::values_at(fitted, point)).figure();
}

} // namespace odewire
