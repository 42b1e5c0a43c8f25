#include "trace/problem.hpp"

#include <cmath>
#include <utility>

#include <fmt/compile.h>

#include "model/source.hpp"

namespace odewire::trace {

using graph::Id;
using graph::Op;

namespace {

void add_event(Formulation& made, std::size_t owner, std::string name, graph::Event event) {
    made.system.events.push_back({std::move(name), std::move(event)});
    made.event_owners.push_back(owner);
}

/// Makes an event count its firings, and adds another that stops the run at the last of them.
void stop_after(Formulation& made, std::size_t firings, const std::string& name,
                graph::Event& event) {
    graph::Graph& graph = made.system.graph;
    const Id count = graph.input(made.system.inputs.size());
    made.system.inputs.push_back({name + ".count", graph.constant(0)});
    event.assignments.push_back({count, graph.add(count, graph.constant(1))});
    const Id last = graph.constant(static_cast<double>(firings));
    add_event(made, Formulation::counting, name,
              {.condition = graph.make(Op::less_equal, last, count), .stops = true});
}

void add_crossing(Formulation& made, const Crossing& crossing, std::size_t index, double at_start) {
    graph::Graph& graph = made.system.graph;
    const std::string& name = crossing.function.plain.name;
    graph::Event event{.stops = crossing.terminal == 1};
    if (crossing.terminal > 1) {
        stop_after(made, crossing.terminal, name, event);
    }
    // Reaching zero fires. A function that starts at zero fires as it leaves, as in SciPy.
    const Op reaches = at_start == 0 ? Op::less : Op::less_equal;
    const Id value = made.expressions[1 + index].trace.results[0];
    if (crossing.direction >= 0) {
        event.condition = graph.make(reaches, graph.constant(0), value);
        add_event(made, index, name, event);
    }
    if (crossing.direction <= 0) {
        event.condition = graph.make(reaches, value, graph.constant(0));
        add_event(made, index, name, event);
    }
}

/// Turns the rates into the right sides of equations.
void add_mass(model::System& system, const Problem& problem) {
    graph::Graph& graph = system.graph;
    system.implicit = true;
    for (model::Variable& variable : system.variables) {
        system.equations.push_back(
            {graph.constant(0),
             std::exchange(variable.rate, graph::none),
             {.within = fmt::format("row {} of mass", system.equations.size())}});
    }
    for (const auto& [row, column, value] : *problem.mass) {
        Id& left = system.equations.at(row).left;
        left = graph.add(left,
                         graph.mul(graph.constant(value), graph.symbol(model::slope_bank, column)));
        system.variables.at(column).initial = graph.constant(problem.initial[column]);
    }
    for (std::size_t i = 0; i < system.variables.size(); ++i) {
        if (system.variables[i].initial == graph::none) {
            system.variables[i].role = model::Variable::Role::unknown;
            system.guesses.push_back({i, graph.constant(problem.initial[i])});
        }
    }
}

void stop_at_dead_ends(Formulation& made) {
    for (const Expression& expression : made.expressions) {
        const Trace& trace = expression.trace;
        if (!trace.dead_end_reason.empty()) {
            add_event(made, Formulation::dead_end, trace.dead_end_reason,
                      {.condition = trace.dead_end, .stops = true, .fires_at_start = true});
        }
    }
}

Expression express(graph::Graph& graph, const Function& function, std::span<const Id> arguments) {
    const auto called = [&](std::string why, std::optional<Postponement> postponed = {}) {
        return Expression{{graph.call(graph.add_external(function.plain), arguments)},
                          std::move(why),
                          std::move(postponed)};
    };
    if (!function.record) {
        return called(function.why_not);
    }
    const auto first = static_cast<Id>(graph.size());
    Skipped skipped;
    try {
        Trace trace = Tracer::follow(graph, arguments, function.plain.results, function.record,
                                     function.may_postpone ? &skipped : nullptr);
        if (skipped.arrays == 0) {
            return {std::move(trace)};
        }
    } catch (const Untraceable& refusal) {
        if (skipped.arrays == 0) {
            return called(refusal.what());
        }
    }
    if (std::optional<Postponement> postponed = postponement(graph, first, skipped)) {
        return called("its arrays are large, and the run is too short to repay compiling them",
                      std::move(postponed));
    }
    return express(graph, {function.plain, function.record}, arguments);
}

} // namespace

Formulation formulate(const Problem& problem, std::span<const double> at_start) {
    Formulation made;
    model::System& system = made.system;
    std::vector<Id> arguments{system.graph.time()};
    for (std::size_t i = 0; i < problem.initial.size(); ++i) {
        arguments.push_back(system.graph.state(i));
    }
    made.expressions.push_back(express(system.graph, problem.rates, arguments));
    system.variables.reserve(problem.initial.size());
    system.columns.reserve(problem.initial.size());
    for (std::size_t i = 0; i < problem.initial.size(); ++i) {
        const std::string name = fmt::format(FMT_COMPILE("y[{}]"), i);
        if (!std::isfinite(problem.initial[i])) {
            throw ModelError(fmt::format("the initial value of {} is {}; it must be finite", name,
                                         problem.initial[i]));
        }
        system.variables.push_back({name, made.expressions[0].trace.results[i]});
        system.columns.push_back(name);
    }
    for (std::size_t i = 0; i < problem.crossings.size(); ++i) {
        made.expressions.push_back(express(system.graph, problem.crossings[i].function, arguments));
        add_crossing(made, problem.crossings[i], i, at_start[i]);
    }
    stop_at_dead_ends(made);
    if (problem.mass) {
        add_mass(system, problem);
    }
    return made;
}

std::shared_ptr<const run::Family> to_family(model::System system) {
    return std::make_shared<const run::Family>(model::source_from_system(std::move(system)),
                                               Settings{});
}

} // namespace odewire::trace
