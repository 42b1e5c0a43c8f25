#include "trace/solve.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linear/finite.hpp"
#include "run/collect.hpp"
#include "solve/formulas/tableaus.hpp"
#include "trace/check.hpp"
#include "trace/slopes.hpp"
#include "trace/trust.hpp"

namespace odewire::trace {
namespace {

// Along a solution, each function is called once for so many evaluations of the compiled rates.
constexpr std::size_t evaluations_per_check = 5000;

std::vector<Function*> functions_of(Problem& problem) {
    std::vector<Function*> functions{&problem.rates};
    for (Crossing& crossing : problem.crossings) {
        functions.push_back(&crossing.function);
    }
    return functions;
}

std::vector<double> call(const Function& function, std::span<const double> point) {
    std::vector<double> results(function.plain.results);
    function.plain.evaluate(point, results);
    return results;
}

/// Differences in time reach a little past the span, where interpolated data may end.
void keep_within_span(Function& function, const Options& options) {
    const double low = std::min(*options.from, *options.to);
    const double high = std::max(*options.from, *options.to);
    function.plain.evaluate = [low, high, evaluate = std::move(function.plain.evaluate)](
                                  std::span<const double> point, std::span<double> results) {
        if (point[0] >= low && point[0] <= high) {
            return evaluate(point, results);
        }
        std::vector<double> inside(point.begin(), point.end());
        inside[0] = std::clamp(point[0], low, high);
        evaluate(inside, results);
    };
}

/// The times without repeats, and with enough others between them for the checks.
std::vector<double> row_times(const Options& options) {
    std::vector<double> times = options.at;
    times.erase(std::unique(times.begin(), times.end()), times.end());
    if (!options.each_step && times.size() <= fewest_checks) {
        const double span = *options.to - *options.from;
        for (const double fraction : {0.137, 0.419, 0.743}) {
            times.push_back(*options.from + fraction * span);
        }
        std::sort(times.begin(), times.end(),
                  [span](double a, double b) { return span < 0 ? a > b : a < b; });
        times.erase(std::unique(times.begin(), times.end()), times.end());
    }
    return times;
}

Samples rows_asked_for(const Result& run, const Options& options) {
    Samples rows;
    const auto keep = [&](std::span<const double> row) {
        rows.times.push_back(row[0]);
        rows.states.insert(rows.states.end(), row.begin() + 1, row.end());
    };
    rows.times.reserve(run.rows());
    rows.states.reserve(run.values().size());
    auto wanted = options.at.begin();
    for (std::size_t i = 0; i < run.rows(); ++i) {
        const std::span<const double> row = run.row(i);
        if (options.each_step && (i == 0 || row[0] != rows.times.back())) {
            keep(row);
        }
        for (; wanted != options.at.end() && *wanted == row[0]; ++wanted) {
            keep(row);
        }
    }
    return rows;
}

/// A problem's functions. If one trace is in doubt, all of them are called.
class ProblemTraces final : public Traces {
public:
    ProblemTraces(Problem problem, const Options& options, const Surround& surround)
        : problem_(std::move(problem)), functions_(functions_of(problem_)), asked_(options),
          surround_(surround), start_{*options.from} {
        // Real numbers come first: a faulty function fails in its own words, and lazy ones settle.
        start_.insert(start_.end(), problem_.initial.begin(), problem_.initial.end());
        for (Function* function : functions_) {
            at_start_.push_back(call(*function, start_));
            keep_within_span(*function, options);
        }
        plain_rates_ = rates_ = std::move(problem_.rates.plain.evaluate);
        problem_.rates.plain.evaluate = std::ref(rates_);
        problem_.rates.plain = with_slopes(problem_);
        // A stiff method gains far more from compiling: an exact, sparse Jacobian.
        const bool may_be_explicit = options.method == Method::automatic ||
                                     options.method == Method::adams ||
                                     solve::is_explicit(options.method);
        problem_.rates.may_postpone = may_be_explicit && !problem_.mass;
        prepare();
    }

    bool any_traced() const override { return !checks_.empty(); }

    void drop_all(const std::string& why) override {
        for (Function* function : functions_) {
            function->record = {};
            function->why_not = why;
        }
        prepare();
    }

    void check_start() override {
        if (!std::all_of(checks_.begin(), checks_.end(), [&](auto& entry) {
                return entry.second.agrees(start_, at_start_[entry.first]);
            })) {
            drop_all(other_value_at(start_[0]));
        }
    }

    bool holds_at(std::span<const double> point, bool only_on_new_branches) override {
        const bool holds = std::all_of(checks_.begin(), checks_.end(), [&](auto& entry) {
            auto& [index, check] = entry;
            return (only_on_new_branches && !check.is_new_branch(point)) ||
                   check.agrees(point, call(*functions_[index], point));
        });
        if (!holds) {
            drop_all(other_value_at(point[0]));
        }
        return holds;
    }

    Trial run() override {
        while (!simulate_once()) {
            problem_.rates.may_postpone = false;
            prepare();
            check_start();
        }
        const Result& run = *solution_.run;
        Trial trial{run.values(), run.names().size(), run.stats().steps,
                    run.stats().rate_evaluations / evaluations_per_check,
                    solution_.failure ? solution_.failure->what() : ""};
        for (const EventRecord& event : run.events()) {
            if (made_.event_owners[event.index] == Formulation::dead_end &&
                trial.dead_end.empty()) {
                trial.dead_end = event.name;
            }
        }
        return trial;
    }

    Solution take_solution() {
        solution_.rows = rows_asked_for(*solution_.run, asked_);
        solution_.crossings.resize(problem_.crossings.size());
        for (const EventRecord& event : solution_.run->events()) {
            const std::size_t owner = made_.event_owners[event.index];
            if (owner != Formulation::counting) {
                Samples& firings = solution_.crossings[owner];
                firings.times.push_back(event.time);
                const std::vector<double> state =
                    problem_.mass ? (*solution_.run)(event.time) : event.state;
                firings.states.insert(firings.states.end(), state.begin(), state.end());
                solution_.terminated |= firings.times.size() == problem_.crossings[owner].terminal;
            }
        }
        return std::move(solution_);
    }

private:
    /// Makes the system for the next run, which uses it up.
    void prepare() {
        std::vector<double> crossings_at_start;
        for (std::size_t i = 1; i < at_start_.size(); ++i) {
            crossings_at_start.push_back(at_start_[i][0]);
        }
        made_ = formulate(problem_, crossings_at_start);
        checks_.clear();
        solution_.why_called.clear();
        for (std::size_t i = 0; i < functions_.size(); ++i) {
            const Expression& expression = made_.expressions[i];
            if (expression.why_called.empty()) {
                checks_.emplace_back(i, Check(made_.system.graph, expression.trace.results));
            } else if (solution_.why_called.empty()) {
                solution_.why_called = functions_[i]->plain.name + ": " + expression.why_called;
            }
        }
    }

    run::Instance instance() {
        const auto is_traced = [](const Expression& each) { return each.why_called.empty(); };
        Reused reused;
        if (!problem_.mass && std::ranges::all_of(made_.expressions, is_traced)) {
            reused = compile_or_reuse(made_.system);
        } else {
            reused.compiled =
                std::make_shared<const run::Compiled>(std::move(made_.system), run::Stopwatch{});
        }
        const run::Compiled& layout = *reused.compiled;
        std::vector<double> given(layout.slots(), std::nan(""));
        std::ranges::copy(reused.constants, &given[layout.state_slot() - reused.constants.size()]);
        if (!problem_.mass) {
            std::ranges::copy(problem_.initial, &given[layout.state_slot()]);
        }
        given[layout.from_slot()] = *asked_.from;
        given[layout.to_slot()] = *asked_.to;
        return run::instance_of(std::move(reused.compiled), given, true);
    }

    /// False if the rates were postponed, and should be compiled after all.
    bool simulate_once() {
        Options options = asked_;
        options.at = row_times(asked_);
        if (problem_.mass) { // The solver's variables may then be others than the user's.
            options.dense = options.dense || !problem_.crossings.empty();
            if (!options.atols.empty()) {
                options.atol = std::ranges::min(std::exchange(options.atols, {}));
            }
        }
        const std::optional<Postponement>& postponed = made_.expressions[0].postponed;
        if (postponed) {
            rates_ =
                until_worth_compiling(plain_rates_, postponed->calls, *asked_.from, *asked_.to);
            std::vector<double>& stops = options.limits.stops;
            stops.insert(stops.end(), postponed->stops.begin(), postponed->stops.end());
        }
        const bool calls_back = !solution_.why_called.empty();
        const run::Instance start = instance();
        const auto work = [&] {
            return run::collect(start, options, {}, problem_.fills_in && !calls_back);
        };
        bool repays = false;
        solution_.failure.reset();
        try {
            solution_.run = surround_ ? surround_(calls_back, options, work) : work();
        } catch (const WorthCompiling&) {
            repays = true;
        } catch (const Interrupted&) {
            throw;
        } catch (const SolveError& failure) {
            if (!failure.partial()) {
                throw; // From a solve within the user's function.
            }
            solution_.failure = failure;
            solution_.run = *failure.partial();
        }
        if (postponed) {
            rates_ = plain_rates_;
        }
        return !repays && !(postponed && solution_.failure);
    }

    Problem problem_;
    std::vector<Function*> functions_;
    const Options& asked_;
    const Surround& surround_;
    std::vector<double> start_;
    std::vector<std::vector<double>> at_start_; // Each function's real values.
    graph::External::Function plain_rates_;
    graph::External::Function rates_; // What the system calls: those, watched while postponed.
    Formulation made_;
    std::vector<std::pair<std::size_t, Check>> checks_; // With the index of each traced function.
    Solution solution_;
};

} // namespace

void check_times(std::span<const double> times) {
    if (times.empty()) {
        throw ModelError("there are no times; the first is that of the initial values");
    }
    if (!linear::all_finite(times)) {
        throw ModelError("the times must be finite");
    }
    if (!std::is_sorted(times.begin(), times.end()) &&
        !std::is_sorted(times.rbegin(), times.rend())) {
        throw ModelError("the times must be monotonically increasing or monotonically decreasing; "
                         "repeated values are allowed");
    }
}

Solution solve(Problem problem, const Options& options, const Surround& surround) {
    if (!std::isfinite(*options.from) || !std::isfinite(*options.to)) {
        throw ModelError("the span must start and end at finite times");
    }
    ProblemTraces traces(std::move(problem), options, surround);
    run_until_trusted(traces);
    return traces.take_solution();
}

} // namespace odewire::trace
