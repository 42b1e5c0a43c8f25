#include "fit/petab/periods.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/inputs.hpp"
#include "text/number.hpp"

namespace odewire::fit::petab {
namespace {

using graph::Id;

constexpr graph::BankSet model_banks = graph::moving | bit(graph::Bank::input);

Id at_time(graph::Graph& graph, Id root, double time) {
    graph::Definitions now(graph);
    now.define(graph.time(), graph.constant(time));
    return now.expand(root);
}

/// Algebraic rules may change the variables, so this goes by name.
std::size_t slot_for(const run::Compiled& compiled, graph::Node symbol) {
    const model::System& system = compiled.written();
    const std::string name = symbol.bank() == graph::Bank::state
                                 ? system.variables[symbol.index()].name + "(0)"
                                 : system.inputs[symbol.index()].name;
    if (const auto slot = compiled.slot_of(name)) {
        return *slot;
    }
    throw ModelError(fmt::format("cannot set '{}': the model's equations decide it", name));
}

} // namespace

void Periods::add(const Experiment& experiment, const std::vector<std::size_t>& measurements) {
    const std::vector<Phase>& phases = experiment.phases;
    const double first = phases[phases[0].from == -infinity ? 1 : 0].from;
    double last = first;
    for (const std::size_t m : measurements) {
        const Measurement& measurement = problem_.measurements[m];
        if (measurement.time < first) {
            throw ModelError(fmt::format("{}: the time {} is before the experiment's start, at {}",
                                         measurement.place, text::shortest(measurement.time),
                                         text::shortest(first)));
        }
        last = std::max(last, measurement.time);
    }
    std::optional<std::size_t> before;
    for (std::size_t k = 0; k < phases.size() && phases[k].from <= last; ++k) {
        const bool settles = phases[k].from == -infinity;
        const bool is_last = k + 1 == phases.size() || phases[k + 1].from > last;
        Period period{.name = settles                   ? fmt::format("the pre-equilibration {}",
                                                                      fmt::join(phases[k].conditions, ", "))
                              : experiment.name.empty() ? ""
                                                        : "the experiment " + experiment.name,
                      .compiled = {},
                      .from = settles ? first : phases[k].from,
                      .before = before};
        if (!is_last) {
            period.to = settles ? infinity : phases[k + 1].from;
        }
        before = shared(period, phases[k]);
        for (const std::size_t m : measurements) {
            const double time = problem_.measurements[m].time;
            if (!settles && time >= period.from && (is_last || time < phases[k + 1].from)) {
                drafts_[*before].period.measurements.push_back(m);
            }
        }
    }
}

std::size_t Periods::shared(Period period, const Phase& phase) {
    const auto [found, is_new] = positions_.emplace(
        std::tuple(period.before, period.from, period.to, phase.conditions), drafts_.size());
    if (is_new) {
        Values values = values_for(period, phase);
        drafts_.push_back({std::move(period), std::move(values)});
    }
    return found->second;
}

/// Version 2 keeps all that a period ends with. Version 1 keeps the state and the species, while
/// parameters go back to their defaults, which follow the new condition.
Values Periods::kept_from(const Values& before) {
    graph::Graph& graph = entities_.graph();
    const model::System& system = entities_.system();
    const std::vector<bool> assigned = model::assigned_inputs(system);
    Values kept = entities_.estimated();
    for (std::size_t k = 0; k < system.variables.size(); ++k) {
        kept[graph.state(k)] = graph.state(k);
    }
    for (std::size_t k = 0; k < system.inputs.size(); ++k) {
        const Id input = graph.input(k);
        const auto set = before.find(input);
        const Id value = set != before.end() ? set->second : system.inputs[k].value;
        const bool lasts = version_ == 2 || entities_.is_species(input);
        if (assigned[k] ||
            (value != graph::none && graph.uses(value, lasts ? model_banks : graph::moving))) {
            kept[input] = input;
        } else if (lasts && set != before.end()) {
            kept[input] = value;
        }
    }
    return kept;
}

Values Periods::values_for(const Period& period, const Phase& phase) {
    graph::Graph& graph = entities_.graph();
    Values values =
        period.before ? kept_from(drafts_[*period.before].values) : entities_.estimated();
    const Values changes = experiments_.changes(phase, entities_);
    for (const auto& [symbol, value] : changes) {
        values[symbol] = period.before && version_ == 2
                             ? at_time(graph, value, period.from)
                             : entities_.at_start(value, entities_.estimated(), period.from);
    }
    // A concentration is what a condition sets, and what a new size leaves as it was.
    const bool has_changes = !changes.empty() || version_ == 1;
    Values new_sizes;
    for (const auto& [symbol, size] : entities_.sizes()) {
        if (changes.contains(symbol) || (period.before && has_changes)) {
            if (!new_sizes.contains(size)) {
                new_sizes[size] = entities_.at_start(size, values, period.from);
            }
            const Id old_size = at_time(graph, size, period.from);
            if (changes.contains(symbol)) {
                values[symbol] = graph.mul(values[symbol], new_sizes[size]);
            } else if (values.contains(symbol) && new_sizes[size] != old_size) {
                values[symbol] =
                    graph.select(graph.make(graph::Op::less, graph.constant(0), old_size),
                                 graph.mul(values[symbol], graph.div(new_sizes[size], old_size)),
                                 values[symbol]);
            }
        }
    }
    return values;
}

/// A period ends just before its last instant, and the next knows which triggers were true by then.
/// So each event fires within a period if it has not ended, and a twin at its start if it is due.
void Periods::split_events() {
    graph::Graph& graph = entities_.graph();
    std::vector<model::Event>& events = entities_.system().events;
    const Id begin = entities_.add_input("the period's start");
    const Id end = entities_.add_input("the period's end");
    bool has_finite_ends = false;
    for (auto& [period, values] : drafts_) {
        values[begin] = graph.constant(period.from);
        values[end] = graph.constant(period.to.value_or(infinity));
        has_finite_ends = has_finite_ends || period.to.value_or(infinity) < infinity;
    }
    std::vector<model::Event> both;
    for (model::Event event : events) {
        const Id trigger = event.action.condition;
        if (trigger == graph::none || (event.action.delay != graph::none && has_finite_ends)) {
            throw ModelError(fmt::format("the event '{}' has a delay, which cannot reach from one "
                                         "period of an experiment into the next",
                                         event.name));
        }
        const Id due = entities_.add_input("whether " + event.name + " is due");
        for (auto& [period, values] : drafts_) {
            const double ended = period.before ? *drafts_[*period.before].period.to : 0;
            values[due] =
                period.before
                    ? graph.logical_not(at_time(graph, trigger, std::nextafter(ended, -infinity)))
                    : graph.constant(event.action.fires_at_start ? 1 : 0);
        }
        event.action.fires_at_start = false;
        event.action.condition =
            graph.logical_and(graph.make(graph::Op::less, graph.time(), end), trigger);
        both.push_back(event);
        event.action.fires_at_start = true;
        const Id is_start = graph.make(graph::Op::less_equal, graph.time(), begin);
        event.action.condition = graph.logical_and(graph.logical_and(due, is_start), trigger);
        both.push_back(event);
    }
    events = std::move(both);
}

std::set<Id> Periods::symbols_read(const ColumnList& columns) {
    std::vector<Id> roots = columns.values();
    model::System& system = entities_.system();
    system.outputs.clear();
    model::for_each_expression(system, [&](const Id& id) { roots.push_back(id); });
    for (const auto& [period, values] : drafts_) {
        for (const auto& [symbol, value] : values) {
            roots.push_back(value == symbol ? graph::none : value);
        }
    }
    const std::vector<Id> read = system.graph.reachable(roots);
    return {read.begin(), read.end()};
}

void Periods::finish(ColumnList& columns) {
    const run::Stopwatch stopwatch;
    graph::Graph& graph = entities_.graph();
    model::System& system = entities_.system();
    const auto is_later = [](const Draft& draft) { return draft.period.before.has_value(); };
    const bool has_chains = std::ranges::any_of(drafts_, is_later);
    if (has_chains && system.implicit) {
        throw ModelError("a model with algebraic unknowns cannot be taken through a "
                         "pre-equilibration or several periods");
    }
    if (has_chains && !system.events.empty()) {
        split_events();
    }
    const std::size_t observed = columns.values().size();
    const std::set<Id> read = symbols_read(columns);
    std::vector<std::vector<Id>> symbols;
    for (auto& [period, values] : drafts_) {
        std::vector<Id> roots{graph.constant(period.from)};
        symbols.emplace_back();
        for (const auto& [symbol, value] : values) {
            if (read.contains(symbol) || graph[symbol].bank() == graph::Bank::state ||
                default_of(system, symbol) == graph::none) {
                symbols.back().push_back(symbol);
                roots.push_back(value);
            }
        }
        period.start = columns.formulas(graph, roots);
    }

    // The columns are all that runs report, so they are all that the solver must keep accurate.
    std::vector<std::string> names;
    for (const Id value : columns.values()) {
        names.push_back(fmt::format("formula {}", names.size() + 1));
        system.outputs.push_back({names.back(), value});
    }
    system.columns.clear();
    const auto compiled = std::make_shared<const run::Compiled>(system, stopwatch);
    const auto with_hand_over = compiled->columns(names);
    names.resize(observed);
    const auto without = compiled->columns(names);
    const std::size_t offset = problem_.periods.size();
    for (std::size_t k = 0; k < drafts_.size(); ++k) {
        Period period = std::move(drafts_[k].period);
        period.compiled = compiled;
        period.columns = period.to ? with_hand_over : without;
        period.before = period.before ? std::optional(*period.before + offset) : std::nullopt;
        period.slots = {compiled->from_slot()};
        for (const Id symbol : symbols[k]) {
            period.slots.push_back(slot_for(*compiled, graph[symbol]));
        }
        problem_.periods.push_back(std::move(period));
    }
    std::ranges::copy(compiled->warnings(), std::back_inserter(problem_.warnings));
}

} // namespace odewire::fit::petab
