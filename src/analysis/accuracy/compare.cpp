#include "analysis/accuracy/compare.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/accuracy/row_sample.hpp"
#include "analysis/common/formula.hpp"
#include "analysis/common/written.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/eigen/sparse.hpp"
#include "analysis/exact/exact.hpp"
#include "analysis/modes/warned_run.hpp"
#include "run/compiled.hpp"
#include "solve/formulas/tableaus.hpp"

namespace odewire::analysis {
namespace {

constexpr double tight_rtol = 1e-13;
/// A second solve shows how far the tight one can be trusted.
constexpr double check_rtol = 1e-11;
constexpr double rough_rtol = 1e-4;
constexpr double rounding_floor = 1e-11;
constexpr std::size_t most_measured_steps = 1000;
constexpr std::size_t most_variables_for_formulas = 120;
constexpr std::size_t most_halvings = 30;
constexpr std::size_t most_compared_panels = 3;

Rows rows_of(const Result& result) {
    Rows rows;
    for (std::size_t k = 0; k < result.rows(); ++k) {
        rows.emplace_back(result.row(k).begin(), result.row(k).end());
    }
    return rows;
}

struct Trial {
    Rows rows{};
    Vector errors{}; ///< One for each row that the reference has too.
    double error = infinity;
    Stats stats{};
    std::vector<std::string> warnings{};
    std::string failure{};
};

/// The times and columns at which runs are judged, and the true values there.
class Yardstick {
public:
    Yardstick(const run::Family& family, const Options& options)
        : family_(family), options_(options) {
        const run::Instance instance = family.instantiate(options);
        const model::System& system = instance.system();
        time_name = system.time_name;
        if (graph::Graph graph = system.graph; options.columns.empty()) {
            options_.columns = Written(graph, *instance.compiled).names;
        }
        if (options.step > 0 && instance.to && options.at.empty() && !options.points &&
            !options.every && !options.log) {
            measure_at_steps(instance.from, *instance.to, *options.step);
        }
        options_.each_step = false;
        find_formulas(instance.compiled->written());
        const Rows rough = solve(options_, form_ ? rough_rtol : check_rtol);
        truth_ = form_ ? by_formula(rough) : solve(options_, tight_rtol);
        find_sizes(rough);
        for (const double error : form_ ? Vector() : errors_of(rough)) {
            // The reference is nearer the truth than the check, unless neither has a digit left.
            floor_ = std::max(floor_, error < 0.1 ? error * tight_rtol / check_rtol : error);
        }
    }

    /// An error below this may be rounding, or the reference's own.
    double floor() const { return floor_; }
    bool closed_form() const { return form_.has_value(); }
    const std::vector<std::string>& columns() const { return options_.columns; }

    /// The reference at enough points to draw.
    Rows smooth_reference() const {
        if (options_.log || truth_.size() < 2) {
            return truth_;
        }
        Options fine = options_;
        fine.to = fine.at.empty() ? fine.to : fine.at.back();
        fine.at.clear();
        fine.every.reset();
        fine.points = 801;
        return form_ ? by_formula(solve(fine, rough_rtol)) : solve(fine, tight_rtol);
    }

    Trial measure(Method method, std::optional<double> step) const {
        Options options = options_;
        options.method = method;
        options.step = step;
        Trial trial;
        std::optional<Result> result;
        try {
            result = simulate(family_, options);
        } catch (const Interrupted&) {
            throw;
        } catch (const SolveError& error) {
            trial.failure = error.what();
            result = error.partial() ? std::optional(*error.partial()) : std::nullopt;
        }
        if (result) {
            trial.rows = rows_of(*result);
            trial.stats = result->stats();
            trial.warnings = result->warnings();
        }
        trial.errors = errors_of(trial.rows);
        if (trial.failure.empty()) {
            trial.error = trial.errors.empty()
                              ? missing
                              : *std::max_element(trial.errors.begin(), trial.errors.end());
        }
        return trial;
    }

    std::string time_name;

private:
    /// At the ends of steps, an error is the method's own and not its interpolant's.
    void measure_at_steps(double from, double to, double step) {
        const double count = std::abs(to - from) / step;
        const double stride = std::ceil(count / most_measured_steps);
        for (std::size_t k = 0; std::isfinite(count) && k * stride < count - 1e-6; ++k) {
            options_.at.push_back(from + k * stride * std::copysign(step, to - from));
        }
        options_.at.push_back(to);
    }

    /// Uses the closed form if there is a precise one, and the columns are variables.
    void find_formulas(const model::System& system) {
        if (system.variables.size() > most_variables_for_formulas) {
            return;
        }
        for (const std::string& column : options_.columns) {
            const auto named = [&](const auto& item) { return item.name == column; };
            const auto variable =
                std::find_if(system.variables.begin(), system.variables.end(), named);
            const auto output = std::find_if(system.outputs.begin(), system.outputs.end(), named);
            if (variable == system.variables.end() ||
                (output != system.outputs.end() &&
                 system.graph[output->value].op != graph::Op::symbol)) {
                return;
            }
        }
        try {
            if (ClosedForm form = exact(family_, options_); form.cancellation < 1e4) {
                for (const std::string& column : options_.columns) {
                    variable_of_.push_back(std::ranges::find(form.variables, column) -
                                           form.variables.begin());
                }
                if (std::ranges::count(variable_of_, form.variables.size()) == 0) {
                    form_ = std::move(form);
                }
            }
        } catch (const ModelError&) {
            // A tight solve serves instead.
        }
    }

    Rows solve(const Options& rows, double rtol) const {
        return rows_of(simulate(family_, {.from = rows.from,
                                          .to = rows.to,
                                          .set = rows.set,
                                          .at = rows.at,
                                          .points = rows.points,
                                          .log = rows.log,
                                          .every = rows.every,
                                          .columns = rows.columns,
                                          .rtol = rtol,
                                          .progress = rows.progress}));
    }

    /// The closed form at the times of these rows.
    Rows by_formula(Rows rows) const {
        for (Vector& row : rows) {
            const Vector values = (*form_)(row[0]);
            for (std::size_t c = 0; c < variable_of_.size(); ++c) {
                row[c + 1] = values[variable_of_[c]];
            }
        }
        return rows;
    }

    /// A tiny column on which two solves disagree is only the rounding of the others, and is
    /// measured by the largest of them.
    void find_sizes(const Rows& rough) {
        sizes_.resize(options_.columns.size() + 1);
        Vector gaps(sizes_.size());
        for (std::size_t k = 0; k < truth_.size(); ++k) {
            for (std::size_t c = 1; c < sizes_.size(); ++c) {
                sizes_[c] = std::max(sizes_[c], std::abs(truth_[k][c]));
                gaps[c] =
                    std::max(gaps[c], k < rough.size() ? std::abs(rough[k][c] - truth_[k][c]) : 0);
            }
        }
        const double largest = *std::max_element(sizes_.begin(), sizes_.end());
        for (std::size_t c = 1; c < sizes_.size(); ++c) {
            if (sizes_[c] <= 1e-13 * largest && gaps[c] >= 0.01 * sizes_[c]) {
                sizes_[c] = largest > 0 ? largest : 1;
            }
        }
    }

    /// A run that an event stops has a last row at a time of its own, which gets no error.
    Vector errors_of(const Rows& rows) const {
        Vector errors;
        for (std::size_t k = 0;
             k < std::min(rows.size(), truth_.size()) && rows[k][0] == truth_[k][0]; ++k) {
            double& error = errors.emplace_back();
            for (std::size_t c = 1; c < sizes_.size(); ++c) {
                error = std::max(error, std::abs(rows[k][c] - truth_[k][c]) / sizes_[c]);
            }
        }
        return errors;
    }

    const run::Family& family_;
    Options options_;
    std::optional<ClosedForm> form_;
    std::vector<std::size_t> variable_of_;
    Rows truth_;
    Vector sizes_;
    double floor_ = rounding_floor;
};

void note_floor(const Yardstick& yardstick, double least_error, std::vector<std::string>& notes) {
    if (yardstick.floor() >= 0.1) {
        notes.emplace_back("Two tight solves disagree entirely, as they do in chaos, so these "
                           "errors mean nothing. Choose a shorter span.");
    } else if (least_error < yardstick.floor()) {
        notes.push_back(
            fmt::format("Errors below about {} meet rounding{}, and mean little.",
                        decimal(yardstick.floor(), 1),
                        yardstick.closed_form() ? "" : " and the reference's own error"));
    }
}

Figure::Curve column_curve(std::string name, const Rows& rows, std::size_t column,
                           Figure::Style style) {
    Figure::Curve curve{.name = std::move(name), .style = style};
    for (const Vector& row : rows) {
        curve.x.push_back(row[0]);
        curve.y.push_back(row[column]);
    }
    return curve;
}

Figure comparison_figure(const Yardstick& yardstick, const std::vector<Method>& methods,
                         const std::vector<Trial>& trials, const Options& options) {
    Figure figure{.x = {yardstick.time_name, options.log}};
    const Rows smooth = yardstick.smooth_reference();
    const auto style = [&](const Trial& trial) {
        return trial.rows.size() <= 60 ? Figure::Style::line_and_points : Figure::Style::line;
    };
    for (std::size_t c = 1; c <= std::min(yardstick.columns().size(), most_compared_panels); ++c) {
        Figure::Panel& panel = figure.panels.emplace_back();
        panel.y.label = yardstick.columns()[c - 1];
        for (std::size_t m = 0; m < methods.size(); ++m) {
            panel.curves.push_back(column_curve(std::string(to_string(methods[m])), trials[m].rows,
                                                c, style(trials[m])));
        }
        panel.curves.push_back(column_curve(yardstick.closed_form() ? "exact" : "reference", smooth,
                                            c, Figure::Style::dashed));
    }
    Figure::Panel& errors = figure.panels.emplace_back();
    errors.y = {"error", true};
    for (std::size_t m = 0; m < methods.size(); ++m) {
        Figure::Curve curve =
            column_curve(std::string(to_string(methods[m])), trials[m].rows, 0, style(trials[m]));
        curve.y = trials[m].errors;
        curve.x.resize(curve.y.size());
        // At the start, the only error is the rounding of the reference.
        if (!curve.y.empty() && curve.y[0] < rounding_floor) {
            curve.y[0] = missing;
        }
        errors.curves.push_back(std::move(curve));
    }
    return figure;
}

} // namespace

Convergence converge(const run::Family& family, const Options& options, std::size_t halvings) {
    if (!options.step || options.method == Method::automatic) {
        throw ModelError(Advice{"converge needs a method and the step to start from, as in ",
                                Remedy{"method", "euler"}, Remedy{"step", "0.1"}});
    }
    if (halvings > most_halvings) {
        throw ModelError(
            fmt::format("{} halvings are too many; the limit is {}", halvings, most_halvings));
    }
    const Yardstick yardstick(family, options);
    Convergence result{.method = options.method, .closed_form = yardstick.closed_form()};
    for (std::size_t k = 0; k <= halvings; ++k) {
        const double step = std::ldexp(*options.step, -static_cast<int>(k));
        const Trial trial = yardstick.measure(options.method, step);
        const double order = k == 0 ? missing : std::log2(result.rows.back().error / trial.error);
        result.rows.push_back(
            {step, trial.error, std::isfinite(order) ? order : missing, trial.stats});
        if (k == 0) { // A smaller step has nothing new to warn of.
            result.notes = trial.warnings;
        }
        if (!trial.failure.empty()) {
            result.notes.push_back(fmt::format("At step {}: {}", decimal(step), trial.failure));
        }
    }
    note_floor(yardstick, result.rows.back().error, result.notes);
    return result;
}

Comparison compare(const run::Family& family, const std::vector<Method>& methods,
                   const Options& options) {
    std::vector<Method> chosen = methods;
    if (chosen.empty()) {
        chosen = options.step ? std::vector{Method::euler, Method::backward_euler, Method::heun,
                                            Method::rk4,   Method::tsit5,          Method::rodas5p}
                              : std::vector{Method::automatic, Method::tsit5,   Method::vern7,
                                            Method::vern9,     Method::rodas5p, Method::bdf};
        if (!family.instantiate(options).system().algebraic.empty()) {
            std::erase_if(chosen, solve::is_explicit);
        }
    }
    Options bounded = options;
    // An explicit method on a stiff model has made its point long before the usual limit.
    bounded.limits.count = options.step ? options.limits.count
                                        : std::min<std::size_t>(options.limits.count, 10'000'000);
    const Yardstick yardstick(family, bounded);
    Comparison result{.closed_form = yardstick.closed_form()};
    std::vector<Trial> trials;
    const auto note = [&](const std::string& text) {
        if (std::find(result.notes.begin(), result.notes.end(), text) == result.notes.end()) {
            result.notes.push_back(text);
        }
    };
    double least_error = infinity;
    for (const Method method : chosen) {
        const bool adapts = method == Method::automatic || solve::is_multistep(method);
        const Trial& trial =
            trials.emplace_back(yardstick.measure(method, adapts ? std::nullopt : options.step));
        result.rows.push_back({method, trial.error, trial.stats, trial.failure});
        least_error = std::min(least_error, trial.error);
        std::for_each(trial.warnings.begin(), trial.warnings.end(), note);
        if (adapts && options.step) {
            note(fmt::format("{} chooses its own steps.", to_string(method)));
        }
    }
    note_floor(yardstick, least_error, result.notes);
    result.picture = comparison_figure(yardstick, chosen, trials, options);
    return result;
}

} // namespace odewire::analysis
