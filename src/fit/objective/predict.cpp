#include "fit/objective/predict.hpp"

#include <algorithm>

#include "fit/objective/likelihood.hpp"
#include "sensitivity/experiment.hpp"
#include "sweep/tally.hpp"

namespace odewire::fit {
namespace {

/// One period's run, and the predictions that follow from its rows.
class PeriodRun {
public:
    PeriodRun(const Problem& problem, const Period& period, const Vector& values, Detail detail)
        : problem_(problem), period_(period), values_(values), detail_(detail),
          width_(period.columns->values().size()), directions_(period.directions.size()) {}

    void run(const PeriodRun* before, double horizon, const Options& options,
             std::vector<Prediction>& predictions) {
        sensitivity::Leg leg{period_.compiled, {}, {}, times_until(horizon), period_.columns};
        if (leg.times.empty()) {
            return;
        }
        start(leg, before);
        // One objective needs no more than its gradient, which may come cheaper from the adjoint.
        if (detail_ == Detail::gradient && directions_ > 0 && !period_.to &&
            problem_.noise_groups == 0) {
            const auto weigh = [&](std::span<const double> rows, std::span<double> weights) {
                std::fill(weights.begin(), weights.end(), 0);
                observe(rows, {}, weights, predictions);
            };
            solution_ = sensitivity::gradient(leg, directions_, options, weigh);
            // An infinite weight, as of a root at zero, takes the slopes one by one.
            if (std::ranges::all_of(solution_.derivatives,
                                    [](double x) { return std::isfinite(x); })) {
                gradient_ = std::move(solution_.derivatives);
                return;
            }
        }
        solution_ = detail_ == Detail::values || directions_ == 0
                        ? sensitivity::values(leg, options)
                        : sensitivity::jacobian(leg, directions_, options);
        observe(solution_.values, solution_.derivatives, {}, predictions);
        keep_last_row(solution_.values, width_);
        keep_last_row(solution_.derivatives, width_ * directions_);
    }

    void add_to(Predictions& all) const {
        for (std::size_t d = 0; d < gradient_.size(); ++d) {
            all.rest_of_gradient[period_.directions[d]] += gradient_[d];
        }
        const Stats& stats = solution_.stats;
        sweep::add_stats(all.stats, stats);
        all.most_steps = std::max(all.most_steps, stats.steps + stats.rejected);
        all.work += static_cast<double>(stats.steps * period_.compiled->problem().size() *
                                        (directions_ + 1));
        for (const std::string& warning : solution_.warnings) {
            if (std::find(all.warnings.begin(), all.warnings.end(), warning) ==
                all.warnings.end()) {
                all.warnings.push_back(warning);
            }
        }
    }

private:
    Vector times_until(double horizon) {
        Vector times;
        for (const std::size_t m : period_.measurements) {
            const double time = problem_.measurements[m].time;
            if (time > horizon) {
                break;
            }
            if (times.empty() || times.back() < time) {
                times.push_back(time);
            }
            rows_.push_back(times.size() - 1);
        }
        if (period_.to) {
            times.push_back(*period_.to);
        }
        return times;
    }

    void keep_last_row(Vector& rows, std::size_t width) const {
        const std::size_t kept = period_.to ? std::min(width, rows.size()) : 0;
        rows = Vector(rows.end() - static_cast<std::ptrdiff_t>(kept), rows.end());
    }

    void evaluate(const Formulas& formulas, const double* row, const Vector& numbers) {
        formulas.evaluate({.state = const_cast<double*>(row),
                           .work = const_cast<double*>(values_.data()),
                           .result = const_cast<double*>(numbers.data())},
                          detail_ != Detail::values, results_);
    }

    std::size_t direction_of(std::uint32_t parameter) const {
        const auto& all = period_.directions;
        return std::lower_bound(all.begin(), all.end(), parameter) - all.begin();
    }

    void start(sensitivity::Leg& leg, const PeriodRun* before) {
        evaluate(period_.start, before != nullptr ? before->solution_.values.data() : nullptr, {});
        leg.given.assign(period_.compiled->slots(), no_number);
        for (std::size_t k = 0; k < period_.slots.size(); ++k) {
            leg.given[period_.slots[k]] = results_.roots[k];
            if (std::isnan(results_.roots[k])) { // It would pass for the default.
                throw SolveError("a value that it starts from is undefined", period_.from);
            }
        }
        for (std::size_t k = 0; k < results_.partials.size(); ++k) {
            const auto [root, by] = period_.start.partials()[k];
            const double partial = results_.partials[k];
            if (by.bank == parameter_bank) {
                leg.seeds.push_back({period_.slots[root], direction_of(by.index), partial});
                continue;
            }
            for (std::size_t d = 0; d < before->directions_; ++d) {
                const double slope =
                    before->solution_.derivatives[by.index * before->directions_ + d];
                if (slope != 0 && partial != 0) {
                    leg.seeds.push_back({period_.slots[root],
                                         direction_of(before->period_.directions[d]),
                                         partial * slope});
                }
            }
        }
    }

    /// Either passes the columns' `derivatives` on to the slopes, or adds to their `weights`.
    void observe(std::span<const double> rows, std::span<const double> derivatives,
                 std::span<double> weights, std::vector<Prediction>& predictions) {
        for (std::size_t k = 0; k < rows_.size(); ++k) {
            const Measurement& measurement = problem_.measurements[period_.measurements[k]];
            const Observable& observable = problem_.observables[measurement.observable];
            const std::size_t first = rows_[k] * width_;
            evaluate(observable.formulas, rows.data() + first, measurement.numbers);
            Prediction& prediction = predictions[period_.measurements[k]];
            prediction = {true, results_.roots[0], results_.roots[1]};
            for (std::size_t j = 0; j < results_.partials.size(); ++j) {
                const auto [root, by] = observable.formulas.partials()[j];
                const double partial = results_.partials[j];
                if (by.bank == parameter_bank) {
                    add_slope(by.index, root, partial, 1);
                } else if (!weights.empty()) {
                    const Misfit misfit(observable, measurement, prediction);
                    weights[first + by.index] +=
                        partial * (root == 0 ? misfit.by_value() : misfit.by_noise());
                } else if (!derivatives.empty()) {
                    for (std::size_t d = 0; d < directions_; ++d) {
                        add_slope(period_.directions[d], root, partial,
                                  derivatives[(first + by.index) * directions_ + d]);
                    }
                }
            }
            hand_slopes_to(prediction);
        }
    }

    /// An infinite partial, as of a root at zero, counts only where something moves it.
    void add_slope(std::uint32_t parameter, std::uint32_t root, double partial, double slope) {
        if (partial != 0 && slope != 0) {
            terms_.push_back(
                {parameter, root == 0 ? partial * slope : 0, root == 0 ? 0 : partial * slope});
        }
    }

    void hand_slopes_to(Prediction& prediction) {
        std::sort(terms_.begin(), terms_.end(),
                  [](const auto& a, const auto& b) { return a.parameter < b.parameter; });
        prediction.slopes.reserve(std::min(terms_.size(), values_.size()));
        for (const Prediction::Slope& term : terms_) {
            if (prediction.slopes.empty() || prediction.slopes.back().parameter != term.parameter) {
                prediction.slopes.push_back(term);
            } else {
                prediction.slopes.back().value += term.value;
                prediction.slopes.back().noise += term.noise;
            }
        }
        terms_.clear();
    }

    const Problem& problem_;
    const Period& period_;
    const Vector& values_;
    Detail detail_;
    std::size_t width_;
    std::size_t directions_;
    std::vector<std::size_t> rows_; // Of each measurement within the horizon.
    sensitivity::Solution solution_;
    Vector gradient_;
    Formulas::Values results_;
    std::vector<Prediction::Slope> terms_;
};

} // namespace

Predictions predict(const Problem& problem, const Vector& values, Detail detail,
                    const Effort& effort, Watch& watch) {
    Options options = effort.run;
    options.progress = [&](double) { return watch.go_on(); };
    Predictions all;
    all.each.resize(problem.measurements.size());
    all.rest_of_gradient.resize(values.size());

    std::vector<PeriodRun> runs;
    std::vector<std::vector<std::size_t>> by_depth;
    runs.reserve(problem.periods.size());
    for (const Period& period : problem.periods) {
        by_depth.resize(std::max(by_depth.size(), period.depth + 1));
        by_depth[period.depth].push_back(runs.size());
        runs.emplace_back(problem, period, values, detail);
    }
    for (const std::vector<std::size_t>& level : by_depth) {
        in_parallel(level.size(), effort.threads, watch, [&](std::size_t k) {
            const Period& period = problem.periods[level[k]];
            const std::string place = period.name.empty() ? "" : "in " + period.name + ": ";
            try {
                watch.check();
                runs[level[k]].run(period.before ? &runs[*period.before] : nullptr, effort.horizon,
                                   options, all.each);
            } catch (const Interrupted&) {
                throw;
            } catch (const SolveError& error) {
                throw SolveError(place + error.what(), error.time());
            } catch (const ModelError& error) { // Some values of the parameters cause these too.
                throw SolveError(place + error.what(), period.from);
            }
        });
    }
    for (const PeriodRun& run : runs) {
        run.add_to(all);
    }
    return all;
}

} // namespace odewire::fit
