#include "trace/recurrence.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "graph/rewrite.hpp"
#include "run/collect.hpp"
#include "trace/problem.hpp"

namespace odewire::trace {

using graph::Id;

namespace {

/// Nothing moves between events that each add step*rate. The rates read time from a last variable,
/// which adds up steps.
model::System as_recurrence(model::System system, double start, double step) {
    graph::Graph& graph = system.graph;
    const Id clock = graph.state(system.variables.size());
    system.variables.push_back({"(time)", graph.constant(1), graph.constant(start)});
    std::vector<Id> rates;
    for (model::Variable& variable : system.variables) {
        rates.push_back(std::exchange(variable.rate, graph.constant(0)));
    }
    const Id time = graph.time();
    rates = graph::rewrite(graph, rates,
                           [&](Id old, Id rebuilt) { return old == time ? clock : rebuilt; });
    graph::Event event{.period = graph.constant(step), .first = graph.constant(start + step)};
    for (std::size_t i = 0; i < rates.size(); ++i) {
        const Id change = graph.mul(event.period, rates[i]);
        event.assignments.push_back({graph.state(i), graph.add(graph.state(i), change)});
    }
    system.events = {{"Euler step", std::move(event)}};
    system.columns = {"(time)"};
    system.allows_nan = true; // The caller names the variable.
    return system;
}

} // namespace

EulerSteps euler_steps(const run::Family& family, double start, double step, std::size_t count,
                       std::function<bool(double)> progress) {
    const model::System& system = family.system();
    EulerSteps made;
    const auto keep = [&](const EventRecord& event) {
        for (std::size_t i = 0; i < system.variables.size(); ++i) {
            if (!std::isfinite(event.state[i])) {
                const double time = event.state.back() - step;
                throw SolveError(
                    fmt::format("cannot go on at T = {:.12g}: the next step makes {} {}", time,
                                system.variables[i].name,
                                std::isnan(event.state[i]) ? "undefined"
                                                           : "infinite; try a larger n_steps"),
                    time);
            }
        }
        made.rows.push_back(event.state.back());
        made.rows.insert(made.rows.end(), event.state.begin(), event.state.end() - 1);
    };
    const Options options{.from = start,
                          .to = start + (static_cast<double>(count) + 0.5) * step,
                          .points = 1,
                          .method = Method::euler,
                          .step = step,
                          .progress = std::move(progress)};
    run::stream(to_family(as_recurrence(system, start, step))->instantiate(options), options,
                {.event = keep,
                 .warning = [&](const std::string& text) { made.warnings.push_back(text); }});
    return made;
}

} // namespace odewire::trace
