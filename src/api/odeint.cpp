#include "odewire/odeint.hpp"

#include <cmath>

#include "trace/solve.hpp"

namespace odewire::trace {
namespace {

/// Even a generic lambda is only ever called with `Traced`, here holding plain numbers.
graph::External::Function on_plain_numbers(const Rates<Traced>& rates) {
    return [rates](std::span<const double> point, std::span<double> results) {
        const std::vector<Traced> y(point.begin() + 1, point.end());
        std::vector<Traced> dy(results.size());
        rates(point[0], y, dy);
        std::transform(dy.begin(), dy.end(), results.begin(),
                       [](const Traced& rate) { return static_cast<double>(rate); });
    };
}

Recorder recorder_of(const Rates<Traced>& rates) {
    return [rates](std::span<const Traced> point, std::span<Traced> results) {
        try {
            rates(point[0], point.subspan(1), results);
        } catch (const std::exception& error) {
            throw DeadEnd(std::string("it throws: ") + error.what());
        }
    };
}

Problem problem_of(const Callable& rates, const std::vector<double>& initial) {
    if (initial.empty()) {
        throw ModelError("there are no initial values; give one for each variable");
    }
    Function function{.plain = {"rates", 1 + initial.size(), initial.size()},
                      .why_not = "it takes doubles"};
    if (rates.generic) {
        function.plain.evaluate = on_plain_numbers(rates.generic);
        function.record = recorder_of(rates.generic);
    } else {
        function.plain.evaluate = [plain = rates.plain](std::span<const double> point,
                                                        std::span<double> results) {
            std::fill(results.begin(), results.end(), 0.0);
            plain(point[0], point.subspan(1), results);
        };
    }
    return {std::move(function), initial};
}

} // namespace

std::vector<std::vector<double>> odeint(const Callable& rates, const std::vector<double>& initial,
                                        const std::vector<double>& times, Options options) {
    if (options.from || options.to || !options.at.empty() || options.points || options.every ||
        options.each_step || !options.columns.empty() || !options.set.empty()) {
        throw ModelError("odeint takes its span, rows and initial values from its arguments; to "
                         "give them as options, use to_model(rates, initial).simulate(options)");
    }
    if (!options.sensitivity.empty()) {
        throw ModelError("odeint has no sensitivities; to_model(rates, initial).simulate has");
    }
    check_times(times);
    options.from = times.front();
    options.to = times.back();
    options.at = times;
    const Solution solution = solve(problem_of(rates, initial), options);
    if (solution.failure) {
        throw SolveError(*solution.failure);
    }
    std::vector<std::vector<double>> rows;
    const std::vector<double>& states = solution.rows.states;
    for (std::size_t first = 0; first < states.size(); first += initial.size()) {
        rows.emplace_back(&states[first], &states[first] + initial.size());
    }
    return rows;
}

Model to_model(const Callable& rates, const std::vector<double>& initial) {
    Problem problem = problem_of(rates, initial);
    Formulation made = formulate(problem, {});
    // A model's run cannot start again at a dead end, so a function that has one is called.
    if (const std::string reason = made.expressions[0].trace.dead_end_reason; !reason.empty()) {
        problem.rates.record = {};
        problem.rates.why_not = reason;
        made = formulate(problem, {});
    }
    if (const std::string& why = made.expressions[0].why_called; rates.generic && !why.empty()) {
        made.system.warnings.push_back("the function runs uncompiled because " + why);
    }
    for (std::size_t i = 0; i < initial.size(); ++i) {
        made.system.variables[i].initial = made.system.graph.constant(initial[i]);
    }
    return Model(to_family(std::move(made.system)));
}

} // namespace odewire::trace
