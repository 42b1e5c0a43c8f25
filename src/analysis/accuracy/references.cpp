#include "analysis/accuracy/references.hpp"

#include <algorithm>
#include <cmath>

#include "odewire/error.hpp"
#include "run/collect.hpp"
#include "run/compiled.hpp"
#include "solve/formulas/tableaus.hpp"
#include "solve/methods/method_choice.hpp"

namespace odewire::analysis {
namespace {

constexpr double tightening = 1e-3;
constexpr double least_useful_tightening = 0.2;
constexpr double loosening = 100;
constexpr double tightest_rtol = 1e-14;
constexpr double fixed_step_reference_rtol = 1e-12;
/// At the same rtol, BDF's error is some tens of times that of the other methods.
constexpr double bdf_tightening = 0.03;

/// A reference may cost this many times the run, or these multiply-adds: about a second's worth.
constexpr double most_relative_work = 20;
constexpr double ever_affordable_work = 2e9;
/// A method of order five needs this many times the steps for the tighter tolerance.
constexpr double least_relative_steps = 4;
/// No step is longer than the span over this, unless that would take this share of the work.
constexpr double fewest_steps = 2000;
constexpr double share_for_short_steps = 0.25;

bool took_steps(const SampledRun& run, Method method) {
    return std::ranges::find(run.stats.methods, method) != run.stats.methods.end();
}

double cost_of_step(const SampledRun& run, Method method) {
    const solve::Dynamics& dynamics = run.instance.compiled->problem().plain().dynamics();
    const bool has_cost = solve::is_explicit(method) || solve::is_multistep(method);
    return solve::cost_of_step(dynamics, has_cost ? method : Method::rodas5p);
}

double own_attempts(const SampledRun& run) {
    return static_cast<double>(run.stats.steps + run.stats.rejected);
}

double affordable_attempts(const SampledRun& run, Method method) {
    double own_cost = 1;
    for (const Method used : run.stats.methods) {
        own_cost = std::max(own_cost, cost_of_step(run, used));
    }
    return std::max(most_relative_work * own_cost * own_attempts(run), ever_affordable_work) /
           (method == Method::automatic ? own_cost : cost_of_step(run, method));
}

Options within_budget(const SampledRun& run, Options options) {
    options.limits.count =
        static_cast<std::size_t>(std::ceil(affordable_attempts(run, options.method)));
    return options;
}

/// A feature that lies between the stages of a long step is in no estimate of its error.
Options with_short_steps(const SampledRun& run, Options options) {
    StepLimits& limits = options.limits;
    const double steps =
        std::min(fewest_steps, share_for_short_steps * affordable_attempts(run, options.method));
    if (const double span = std::abs(run.rows.back()[0] - run.instance.from); span > 0) {
        limits.largest = std::clamp(span / steps, limits.smallest, limits.largest);
    }
    return options;
}

Options without_atol(Options options) {
    options.atol = 0;
    options.atols.clear();
    return options;
}

Options tightened(Options options, Method method) {
    const double rtol = std::max(
        reference_rtol(options) * (method == Method::bdf ? bdf_tightening : 1), tightest_rtol);
    const double factor = rtol / options.rtol;
    options.rtol = rtol;
    if (options.atol) {
        *options.atol *= factor;
    }
    for (double& atol : options.atols) {
        atol *= factor;
    }
    options.method = method;
    options.step.reset();
    return options;
}

Reference solved_at_rows(const SampledRun& run, const Options& solver) {
    Options options{.columns = solver.columns,
                    .sensitivity = solver.sensitivity,
                    .method = solver.method,
                    .step = solver.step,
                    .rtol = solver.rtol,
                    .atol = solver.atol,
                    .atols = solver.atols,
                    .limits = solver.limits,
                    .progress = solver.progress};
    for (const std::vector<double>& row : run.rows) {
        options.at.push_back(row[0]);
    }
    // A reference must find its own time of stopping, a little earlier or later.
    if (run.stopped) {
        options.at.back() = run.instance.to.value_or(options.at.back());
    }
    Reference reference;
    const auto keep = [&](std::span<const double> row) {
        reference.rows.emplace_back(row.begin(), row.end());
    };
    try {
        run::stream(run.instance, options, {.row = keep});
        reference.finished = true;
        reference.reached = reference.rows.back()[0];
    } catch (const Interrupted&) {
        throw;
    } catch (const SolveError& error) {
        reference.failure = error.what();
        reference.reached = error.time();
        if (!reference.rows.empty()) {
            reference.rows.pop_back(); // It is at the time of failure.
        }
    }
    return reference;
}

} // namespace

double reference_rtol(const Options& options) {
    if (options.step) {
        return fixed_step_reference_rtol;
    }
    const double factor = std::max(tightening, tightest_rtol / options.rtol);
    return options.rtol * (factor > least_useful_tightening ? loosening : factor);
}

Method other_method(const SampledRun& run) {
    if (run.options.step) {
        return Method::automatic; // To choose its own steps is difference enough.
    }
    if (took_steps(run, Method::bdf)) {
        return Method::rodas5p;
    }
    if (took_steps(run, Method::rodas5p)) {
        return Method::bdf;
    }
    return took_steps(run, Method::vern9) ? Method::vern7 : Method::vern9;
}

std::optional<Reference> by_other_method(const SampledRun& run) {
    const Options tight = tightened(run.options, other_method(run));
    if (affordable_attempts(run, tight.method) < least_relative_steps * own_attempts(run)) {
        return std::nullopt;
    }
    return solved_at_rows(run, with_short_steps(run, within_budget(run, tight)));
}

Reference with_relative_control(const SampledRun& run) {
    const Options tight = without_atol(tightened(run.options, Method::automatic));
    return solved_at_rows(run, with_short_steps(run, within_budget(run, tight)));
}

Reference repeated_with_relative_control(const SampledRun& run) {
    return solved_at_rows(run, within_budget(run, without_atol(run.options)));
}

Reference merely_tighter(const SampledRun& run) {
    const Options tight = tightened(run.options, Method::automatic);
    // Steps that suit the time until a stop might never reach the end of the span.
    return solved_at_rows(run, run.stopped ? tight : with_short_steps(run, tight));
}

} // namespace odewire::analysis
