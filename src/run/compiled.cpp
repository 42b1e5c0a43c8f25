#include "run/compiled.hpp"

#include <cmath>
#include <set>

#include "graph/removable.hpp"
#include "graph/rewrite.hpp"
#include "model/delays.hpp"
#include "model/reactions.hpp"
#include "odewire/error.hpp"
#include "run/settings.hpp"
#include "run/slopes.hpp"
#include "structure/reduce.hpp"
#include "text/elements.hpp"
#include "text/suggest.hpp"

namespace odewire::run {
namespace {

void add_channels(const model::System& system, solve::Equations& equations) {
    std::set<graph::Id> species;
    for (const model::Reaction& reaction : system.reactions) {
        solve::Channel& channel = equations.channels.emplace_back(solve::Channel{reaction.forward});
        for (const auto& [variable, change] : model::net_changes(equations.graph, reaction)) {
            const graph::Id i = *species.insert(static_cast<graph::Id>(variable)).first;
            if (!equations.graph.is_constant(change, 0)) {
                channel.changes.push_back({i, equations.graph[change].value()});
            }
        }
    }
    equations.species.assign(species.begin(), species.end());
}

solve::Equations equations_of(const model::System& system) {
    solve::Equations equations{system.graph, {}, system.inputs.size(), {}, system.allows_nan};
    for (const model::Variable& variable : system.variables) {
        equations.rates.push_back(variable.rate);
    }
    for (const model::Event& event : system.events) {
        equations.events.push_back(event.action);
    }
    for (const model::Output& output : system.outputs) {
        equations.outputs.push_back(output.value);
    }
    equations.pasts = system.pasts;
    equations.algebraic = system.algebraic;
    equations.invariants = system.invariants;
    if (system.fires_reactions) {
        add_channels(system, equations);
    }
    equations.noise = system.noise_terms;
    return equations;
}

} // namespace

Compiled::Compiled(model::System system, const Stopwatch& stopwatch)
    : written_(system.delays.empty() && !system.implicit
                   ? nullptr
                   : std::make_shared<const model::System>(system)),
      system_(
          model::resolve_delays(system.implicit ? structure::reduce(written_) : std::move(system))),
      problem_(equations_of(system_)), build_seconds_(stopwatch.seconds()) {}

std::vector<std::string> Compiled::warnings() const {
    std::vector<std::string> all = system_.warnings;
    const solve::Routine& rates = problem_.plain().dynamics().rates();
    // Rates that are one call of the user's function have no expressions, and so no kernel.
    const std::string_view obstacle = rates.size() > 0 ? rates.kernel().obstacle() : "";
    if (!obstacle.empty()) {
        all.push_back("the model runs on the interpreter, about twenty times slower, because " +
                      std::string(obstacle));
    }
    return all;
}

const Compiled::Names& Compiled::names() const {
    return names_.get(problem_.workshop(), [&] {
        graph::Graph& graph = problem_.workshop().graph;
        Names names;
        names.values.reserve(system_.outputs.size() + from_slot());
        names.slots.reserve(from_slot());
        for (const model::Output& output : system_.outputs) {
            names.values.emplace(output.name, output.value);
        }
        for (std::size_t i = 0; i < system_.variables.size(); ++i) {
            names.values.emplace(system_.variables[i].name, graph.state(i));
            if (!system_.variables[i].start_is_solved) {
                names.slots.emplace(system_.variables[i].name, state_slot() + i);
            }
        }
        for (std::size_t i = 0; i < system_.inputs.size(); ++i) {
            names.values.emplace(system_.inputs[i].name, graph.input(i));
            if (!system_.inputs[i].structural) {
                names.slots.emplace(system_.inputs[i].name, i);
            }
        }
        return names;
    });
}

std::optional<std::size_t> Compiled::slot_of(std::string_view name) const {
    const bool initial = name.ends_with("(0)");
    if (const auto input = names().slots.find(name); initial && input != names().slots.end()) {
        return input->second;
    }
    const auto found = names().slots.find(name.substr(0, name.size() - (initial ? 3 : 0)));
    if (found == names().slots.end() || initial != (found->second >= state_slot())) {
        return std::nullopt;
    }
    return found->second;
}

/// Reads the given list from the work bank.
solve::Routine Compiled::starting_values() const {
    graph::Graph& graph = problem_.workshop().graph;
    graph::Definitions definitions(graph);
    std::vector<graph::Id> values;
    const auto add = [&](graph::Id symbol, graph::Id fallback) {
        const graph::Id given = graph.symbol(graph::Bank::work, values.size());
        const graph::Id is_given = graph.make(graph::Op::equal, given, given);
        values.push_back(fallback == graph::none ? given : graph.select(is_given, given, fallback));
        if (symbol != graph::none) {
            definitions.define(symbol, values.back());
        }
    };
    for (std::size_t i = 0; i < system_.inputs.size(); ++i) {
        add(graph.input(i), system_.inputs[i].value);
    }
    for (std::size_t i = 0; i < system_.variables.size(); ++i) {
        add(graph.state(i), system_.variables[i].initial);
    }
    add(graph.time(), system_.from == graph::none ? graph.constant(0) : system_.from);
    add(graph::none, system_.to);
    try {
        for (graph::Id& value : values) {
            value = definitions.expand(value);
        }
    } catch (const graph::Definitions::Cycle&) {
        throw ModelError("the start of the span depends on itself, through an initial value");
    }
    return {problem_.workshop(), graph::with_limits(graph, values)};
}

/// Empty if a default that is needed is a formula. Most runs need none, and build nothing here.
std::optional<std::vector<double>>
Compiled::complete_with_numbers(std::span<const double> given) const {
    std::vector<double> values(given.begin(), given.end());
    const auto fill = [&](std::size_t slot, graph::Id fallback) {
        if (!std::isnan(values[slot]) || fallback == graph::none) {
            return true;
        }
        values[slot] = system_.graph[fallback].value();
        return system_.graph.is_constant(fallback);
    };
    if (system_.from == graph::none && std::isnan(values[from_slot()])) {
        values[from_slot()] = 0;
    }
    bool plain = fill(from_slot(), system_.from) && fill(to_slot(), system_.to);
    for (std::size_t i = 0; plain && i < system_.inputs.size(); ++i) {
        plain = fill(i, system_.inputs[i].value);
    }
    for (std::size_t i = 0; plain && i < system_.variables.size(); ++i) {
        plain = fill(state_slot() + i, system_.variables[i].initial);
    }
    return plain ? std::optional(std::move(values)) : std::nullopt;
}

std::vector<double> Compiled::complete(std::span<const double> given) const {
    if (auto values = complete_with_numbers(given)) {
        return std::move(*values);
    }
    const solve::Routine& routine =
        starting_values_.get(problem_.workshop(), [&] { return starting_values(); });
    std::vector<double> values(slots());
    codegen::Scratch scratch;
    routine({.work = const_cast<double*>(given.data()), .result = values.data()}, scratch);
    return values;
}

graph::Id Compiled::column_value(const std::string& name, std::size_t position) const {
    // Variables in their own order spare a large system the index of its names.
    if (system_.outputs.empty() && position < system_.variables.size() &&
        system_.variables[position].name == name) {
        return problem_.workshop().graph.state(position);
    }
    if (const auto found = names().values.find(name); found != names().values.end()) {
        return found->second;
    }
    if (std::ranges::count(system_.noisy_outputs, name) > 0) {
        throw ModelError("'" + name +
                         "' holds white noise, which has no value at an instant, so it can be no "
                         "column; add a variable that integrates it, as in total' = " +
                         name);
    }
    std::vector<std::string> known;
    for (const auto& entry : names().values) {
        known.insert(known.end(), entry.first.find('(') == std::string_view::npos ? 1 : 0,
                     std::string(entry.first));
    }
    std::sort(known.begin(), known.end());
    throw ModelError("there is no column '" + name + "'" +
                     (name == system_.time_name ? " to add: time always comes first"
                                                : text::did_you_mean(name, known)));
}

std::vector<std::string> Compiled::with_elements(const std::vector<std::string>& wanted) const {
    std::vector<std::string> known;
    std::vector<std::string> all;
    for (const std::string& name : wanted) {
        std::vector<std::size_t> elements;
        if (!names().values.contains(name)) {
            for (auto entry = names().values.begin(); known.size() < names().values.size();
                 ++entry) {
                known.emplace_back(entry->first);
            }
            elements = text::find_elements(name, known);
        }
        for (const std::size_t k : elements) {
            all.push_back(known[k]);
        }
        if (elements.empty()) {
            all.push_back(name);
        }
    }
    return all;
}

std::shared_ptr<const Columns> Compiled::columns(const std::vector<std::string>& wanted) const {
    const auto make = [&](const std::vector<std::string>& list) {
        std::vector<std::string> header{system_.time_name};
        std::vector<graph::Id> values;
        header.insert(header.end(), list.begin(), list.end());
        for (std::size_t k = 0; k < list.size(); ++k) {
            values.push_back(column_value(list[k], k));
        }
        return std::make_shared<const Columns>(problem_, std::move(header), std::move(values));
    };
    if (wanted.empty()) {
        return default_columns_.get(problem_.workshop(), [&] { return make(system_.columns); });
    }
    const std::lock_guard guard(problem_.workshop().lock);
    if (wanted != last_wanted_) {
        last_columns_ = make(with_elements(wanted));
        last_wanted_ = wanted;
    }
    return last_columns_;
}

const Columns& Compiled::written_variables() const {
    return *written_variables_.get(problem_.workshop(), [&] {
        std::vector<std::string> header{system_.time_name};
        std::vector<graph::Id> values;
        for (const model::Variable& variable : written().variables) {
            const auto kept = names().slots.find(variable.name);
            // An output may have a variable's name, as in SBML.
            const bool is_state = kept != names().slots.end() && kept->second >= state_slot();
            values.push_back(is_state ? problem_.workshop().graph.state(kept->second - state_slot())
                                      : column_value(variable.name, values.size()));
            header.push_back(variable.name);
        }
        return std::make_shared<const Columns>(problem_, std::move(header), std::move(values));
    });
}

std::shared_ptr<const Columns> Compiled::columns_for(const Options& options) const {
    std::shared_ptr<const Columns> plain = columns(options.columns);
    if (options.sensitivity.empty()) {
        return plain;
    }
    if (system_.fires_reactions) {
        throw ModelError("a stochastic run has no sensitivities, since its path jumps as an input "
                         "moves; a deterministic run has them");
    }
    slopes();
    std::vector<std::string> header = plain->names();
    const std::vector<std::string> varied = names_to_vary(*this, options.sensitivity);
    for (const std::string& name : varied) {
        for (const std::string& column : std::span(plain->names()).subspan(1)) {
            header.push_back(derivative_name(column, name));
        }
    }
    const std::lock_guard guard(problem_.workshop().lock);
    return std::make_shared<const Columns>(problem_, std::move(header), plain->values(),
                                           slots_to_vary(*this, varied));
}

const Slopes& Compiled::slopes() const {
    refuse_noise(system_, "a sensitivity");
    return *slopes_.get(problem_.workshop(), [&] { return std::make_shared<const Slopes>(*this); });
}

std::shared_ptr<const Columns>
Compiled::state_columns(std::span<const std::uint32_t> inputs) const {
    const std::lock_guard guard(problem_.workshop().lock);
    graph::Graph& graph = problem_.workshop().graph;
    std::vector<std::string> header{system_.time_name};
    std::vector<graph::Id> values;
    for (std::size_t i = 0; i < system_.variables.size(); ++i) {
        header.push_back(system_.variables[i].name);
        values.push_back(graph.state(i));
    }
    for (const std::uint32_t k : inputs) {
        header.push_back(system_.inputs[k].name);
        values.push_back(graph.input(k));
    }
    return std::make_shared<const Columns>(problem_, std::move(header), std::move(values));
}

} // namespace odewire::run
