#include "show/translate.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "graph/rewrite.hpp"
#include "io/cell.hpp"
#include "language/parser.hpp"
#include "model/inputs.hpp"
#include "model/queries.hpp"
#include "model/reactions.hpp"
#include "odewire/error.hpp"
#include "show/listing.hpp"

namespace odewire::show {
namespace {

using graph::Id;
using graph::none;
using graph::Op;

std::string respelt(const std::string& name) {
    const bool concentration = name.starts_with('[') && name.ends_with(']');
    const std::string plain = io::to_name(name) + (concentration ? "_conc" : "");
    return language::is_name(plain) ? plain : plain + "_";
}

void respell_names(model::System& system, std::vector<std::string>& remarks) {
    std::vector<std::string*> names{&system.time_name};
    std::unordered_set<std::string> derivatives;
    for (const Equation& equation : equations_of(system)) {
        const std::string& name = system.variables[equation.variable].name;
        for (std::size_t order = 1; order < equation.order && language::is_name(name); ++order) {
            derivatives.insert(name + std::string(order, '\''));
        }
    }
    const auto gather = [&](auto& parts) {
        for (auto& part : parts) {
            names.push_back(&part.name);
        }
    };
    gather(system.variables);
    gather(system.inputs);
    std::unordered_set<std::string_view> inputs;
    for (const model::Input& input : system.inputs) {
        inputs.insert(input.name);
    }
    std::vector<std::string*> twins; // An input that follows time is an output too.
    for (model::Output& output : system.outputs) {
        (inputs.contains(output.name) ? twins : names).push_back(&output.name);
    }

    std::unordered_set<std::string> taken;
    std::erase_if(names, [&](const std::string* name) {
        return (language::is_name(*name) || derivatives.contains(*name)) &&
               taken.insert(*name).second;
    });
    std::unordered_map<std::string, std::string> changes;
    bool concentrations = false;
    for (std::string* name : names) {
        std::string fresh = respelt(*name);
        while (!taken.insert(fresh).second) {
            fresh += '_';
        }
        if (fresh.ends_with("_conc") && "[" + fresh.substr(0, fresh.size() - 5) + "]" == *name) {
            concentrations = true;
        } else {
            remarks.push_back(fmt::format("{} stands for {}.", fresh, *name));
        }
        changes[*name] = fresh;
        *name = fresh;
    }
    if (concentrations) {
        remarks.emplace_back("For a species S, S is the amount and S_conc the concentration [S].");
    }
    for (std::string& column : system.columns) {
        twins.push_back(&column);
    }
    for (model::Delay& delay : system.delays) {
        twins.push_back(&delay.name);
    }
    for (model::Reaction& reaction : system.reactions) {
        model::for_each_participant(
            reaction, [&](model::Participant& species, double) { twins.push_back(&species.name); });
    }
    for (std::string* name : twins) {
        *name = changes.contains(*name) ? changes[*name] : *name;
    }
}

/// An event that may fire at the start becomes one more, which checks the condition there.
void restate_events(model::System& system) {
    graph::Graph& graph = system.graph;
    std::vector<model::Event> at_start;
    for (model::Event& event : system.events) {
        graph::Event& action = event.action;
        graph::Event first{.times = {system.from != none ? system.from : graph.constant(0)}};
        for (graph::Assignment& assignment : action.assignments) {
            if (assignment.scale != none) {
                assignment.value =
                    graph.mul(assignment.value, std::exchange(assignment.scale, none));
            }
            if (action.fires_at_start) {
                first.assignments.push_back(
                    {assignment.target,
                     graph.select(action.condition, assignment.value, assignment.target)});
            }
        }
        if (!first.assignments.empty()) {
            at_start.push_back({event.name, first});
        }
    }
    system.events.insert(system.events.end(), at_start.begin(), at_start.end());
}

/// SBML lets an event keep the values, or lose the condition, that it had before another event of
/// the same instant ran. The language does neither, which matters if the other changes them.
void check_simultaneous(const model::System& system, std::set<std::string>& obstacles,
                        std::vector<std::string>& remarks) {
    std::unordered_multimap<Id, const model::Event*> assigners;
    for (const model::Event& event : system.events) {
        std::vector<Id> read{event.action.persistent ? none : event.action.condition};
        for (const graph::Assignment& assignment : event.action.assignments) {
            read.push_back(event.action.values_at_trigger ? assignment.value : none);
        }
        const model::Event* rival = nullptr;
        for (const Id id : assigners.empty() ? std::vector<Id>{} : system.graph.reachable(read)) {
            for (auto [other, end] = assigners.equal_range(id); other != end; ++other) {
                rival = other->second;
                if (rival->action.condition == event.action.condition) {
                    obstacles.insert(
                        fmt::format("that '{}' is settled before '{}' runs at the same instant",
                                    event.name, rival->name));
                }
            }
        }
        if (rival != nullptr) {
            remarks.push_back(fmt::format("If '{}' fires at the same instant as '{}', the result "
                                          "may differ from the original's.",
                                          event.name, rival->name));
        }
        for (const graph::Assignment& assignment : event.action.assignments) {
            assigners.emplace(assignment.target, &event);
        }
    }
}

/// In the language an input follows its formula, so one that reads time just once gets the start.
void fix_times_read_once(model::System& system, std::set<std::string>& obstacles) {
    graph::Graph& graph = system.graph;
    std::unordered_set<std::string_view> followers;
    for (const model::Output& output : system.outputs) {
        followers.insert(output.name);
    }
    const std::vector<bool> assigned = model::assigned_inputs(system);
    for (std::size_t k = 0; k < system.inputs.size(); ++k) {
        model::Input& input = system.inputs[k];
        if (input.value == none || !graph.uses(input.value, bit(graph::Bank::time)) ||
            assigned[k] || followers.contains(input.name)) {
            continue;
        }
        const Id start = system.from != none ? system.from : graph.constant(0);
        input.value = graph::rewrite(graph, {&input.value, 1}, [&](Id original, Id rebuilt) {
            if (graph[original].op == Op::delayed) {
                obstacles.insert(fmt::format("that '{}' starts from a past value", input.name));
            }
            return original == graph.time() ? start : rebuilt;
        })[0];
    }
}

std::set<std::string> find_obstacles(model::System& system) {
    const graph::Graph& graph = system.graph;
    std::set<std::string> obstacles;
    for (const model::Event& event : system.events) {
        if (event.action.delay != none && !graph.is_constant(event.action.delay, 0)) {
            obstacles.insert(fmt::format("the delay of '{}'", event.name));
        }
        if (event.action.priority != none && system.events.size() > 1) {
            obstacles.insert(fmt::format("the priority of '{}'", event.name));
        }
    }
    for (const model::TableColumn& column : system.tables) {
        if (column.path.find_first_of("\"\n") != std::string::npos) {
            obstacles.insert(fmt::format("the path of the table '{}'", column.table));
        }
    }
    for (const Id id : graph.reachable(model::expressions_in(system))) {
        if (graph[id].op == Op::call) {
            obstacles.insert(
                fmt::format("the outside function '{}'", graph.external(graph[id].b)->name));
        }
        if (graph[id].op == Op::delayed && graph[id].c > 0) {
            obstacles.insert(fmt::format("the rate of '{}'", system.delays[graph[id].b].use));
        }
    }
    for (const auto& [subject, value] : system.histories) {
        const bool is_input = graph[subject].bank() == graph::Bank::input;
        if (const std::size_t i = graph[subject].index();
            is_input || graph.uses(value, bit(graph::Bank::state))) {
            obstacles.insert(fmt::format("the history of '{}'", is_input
                                                                    ? system.inputs[i].name
                                                                    : system.variables[i].name));
        }
    }
    const auto assigns = [](const model::Event& event) {
        return !event.action.assignments.empty();
    };
    const auto computes = [&](const model::Output& output) {
        return !graph.is_constant(output.value);
    };
    if (system.variables.empty() &&
        std::none_of(system.events.begin(), system.events.end(), assigns) &&
        std::none_of(system.outputs.begin(), system.outputs.end(), computes)) {
        obstacles.insert("a model of constants alone");
    }
    const auto check_finite = [&](const std::string& name, Id value) {
        if (value != none && graph.is_constant(value) && !std::isfinite(graph[value].value())) {
            obstacles.insert(fmt::format("that '{}' is {}", name,
                                         std::isnan(graph[value].value()) ? "NaN" : "infinite"));
        }
    };
    for (const model::Variable& variable : system.variables) {
        check_finite(variable.name, variable.initial);
    }
    for (const model::Output& output : system.outputs) {
        check_finite(output.name, output.value);
    }
    return obstacles;
}

} // namespace

void name_delayed_values(model::System& system) {
    if (system.delays.empty()) {
        return;
    }
    model::NameSet names = model::all_names(system);
    for (model::Delay& delay : system.delays) {
        if (!names.contains(delay.name) || graph::function_named(delay.name)) {
            delay.name = "_delayed";
            for (int k = 2; !names.insert(delay.name).second; ++k) {
                delay.name = fmt::format("_delayed{}", k);
            }
            system.outputs.push_back({delay.name, delay.value});
        }
    }
}

std::vector<std::string> fit_to_language(model::System& system) {
    std::vector<std::string> remarks;
    name_delayed_values(system);
    std::set<std::string> obstacles = find_obstacles(system);
    check_simultaneous(system, obstacles, remarks);
    fix_times_read_once(system, obstacles);
    if (!obstacles.empty()) {
        std::string message = "the model language cannot say:";
        for (const std::string& obstacle : obstacles) {
            message += "\n  " + obstacle;
        }
        throw ModelError(Advice{message + "\nThe model runs as it is; ", Remedy{"latex"}, " and ",
                                Remedy{"json"}, " show its equations."});
    }
    restate_events(system);
    respell_names(system, remarks);
    return remarks;
}

} // namespace odewire::show
