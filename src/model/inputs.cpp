#include "model/inputs.hpp"

#include <algorithm>
#include <set>

#include "graph/rewrite.hpp"
#include "model/draft.hpp"
#include "model/queries.hpp"

namespace odewire::model {
namespace {

using graph::Bank;

bool is_formula(const graph::Graph& graph, Id value) {
    return value != none && !graph.is_constant(value);
}

/// "u[2]" gives "u[2].start", and "x'" gives "x.start1": a name that the language can spell.
std::string start_name(const std::string& variable, NameSet& taken) {
    const std::size_t end = variable.find_last_not_of('\'') + 1;
    const std::size_t primes = variable.size() - end;
    std::string name =
        variable.substr(0, end) + ".start" + (primes > 0 ? std::to_string(primes) : "");
    while (!taken.insert(name).second) {
        name += '_';
    }
    return name;
}

} // namespace

std::vector<std::string> find_start_cycle(const System& system) {
    std::vector<Id> values;
    for (const Variable& variable : system.variables) {
        values.push_back(variable.initial);
    }
    for (const Input& input : system.inputs) {
        values.push_back(input.value);
    }
    std::replace_if(
        values.begin(), values.end(), [&](Id value) { return !is_formula(system.graph, value); },
        none);
    const std::size_t states = system.variables.size();
    const auto reads_initial_value = [&](Id value) {
        return value != none &&
               system.graph.uses(value, graph::bit(Bank::state) | graph::bit(start_bank));
    };
    if (std::none_of(values.begin(), values.end(), reads_initial_value)) {
        std::fill_n(values.begin(), states, none);
    }
    graph::Graph scratch;
    values = graph::copy(system.graph, values, scratch);
    graph::Definitions definitions(scratch);
    const auto symbol = [&](std::size_t k) {
        return k < states ? scratch.state(k) : scratch.input(k - states);
    };
    for (std::size_t k = 0; k < values.size(); ++k) {
        if (values[k] != none) {
            definitions.define(symbol(k), values[k]);
            if (k < states) {
                definitions.define(scratch.symbol(start_bank, k), symbol(k));
            }
        }
    }
    std::vector<std::string> names;
    try {
        for (std::size_t k = 0; k < values.size(); ++k) {
            if (values[k] != none) {
                definitions.expand(symbol(k));
            }
        }
    } catch (const graph::Definitions::Cycle& cycle) {
        for (const Id id : cycle.symbols) {
            const graph::Node node = scratch[id];
            if (node.bank() != start_bank) {
                names.push_back(node.bank() == Bank::state
                                    ? system.variables[node.index()].name + "(0)"
                                    : system.inputs[node.index()].name);
            }
        }
    }
    return names;
}

std::vector<bool> assigned_inputs(const System& system) {
    std::vector<bool> assigned(system.inputs.size());
    for (const Event& event : system.events) {
        for (const graph::Assignment& assignment : event.action.assignments) {
            if (const graph::Node target = system.graph[assignment.target];
                target.bank() == Bank::input) {
                assigned[target.index()] = true;
            }
        }
    }
    return assigned;
}

std::vector<bool> changing(const System& system, const std::vector<bool>& follows,
                           std::span<const Id> expressions) {
    const graph::Graph& graph = system.graph;
    const std::vector<bool> assigned = assigned_inputs(system);
    constexpr graph::BankSet moving = graph::moving | graph::bit(slope_bank);
    enum class Answer : std::uint8_t { unknown, fixed, changes };
    std::vector<Answer> answers(graph.size());
    // The node's answer, or else a node beneath it that has none yet.
    const auto ask = [&](Id id) -> std::pair<Answer, Id> {
        const graph::Node node = graph[id];
        if (graph.uses(id, moving) || !graph.uses(id, graph::bit(Bank::input))) {
            return {graph.uses(id, moving) ? Answer::changes : Answer::fixed, none};
        }
        if (node.op == graph::Op::symbol) {
            const Id value = follows[node.index()] ? system.inputs[node.index()].value : none;
            return value == none
                       ? std::pair(assigned[node.index()] ? Answer::changes : Answer::fixed, none)
                       : std::pair(answers[value], value);
        }
        for (int k = 0; k < graph::arity(node.op); ++k) {
            if (answers[node.operand(k)] != Answer::fixed) {
                return {answers[node.operand(k)], node.operand(k)};
            }
        }
        return {Answer::fixed, none};
    };
    std::vector<bool> result;
    std::vector<Id> path;
    for (const Id root : expressions) {
        path.assign(root != none ? 1 : 0, root);
        while (!path.empty()) {
            const auto [answer, beneath] = ask(path.back());
            answers[path.back()] = answer;
            if (answer == Answer::unknown) {
                path.push_back(beneath);
            } else {
                path.pop_back();
            }
        }
        result.push_back(root != none && answers[root] == Answer::changes);
    }
    return result;
}

void inline_changing_inputs(System& system, const std::vector<bool>& follows) {
    std::vector<Id> values;
    for (std::size_t k = 0; k < system.inputs.size(); ++k) {
        values.push_back(follows[k] ? system.inputs[k].value : none);
    }
    const std::vector<bool> changes = changing(system, follows, values);
    if (std::find(changes.begin(), changes.end(), true) == changes.end()) {
        return;
    }
    std::set<std::string> listed;
    for (const Output& output : system.outputs) {
        listed.insert(output.name);
    }
    graph::Definitions formulas(system.graph);
    for (std::size_t k = 0; k < values.size(); ++k) {
        if (changes[k]) {
            formulas.define(system.graph.input(k), values[k]);
            system.inputs[k].structural = true;
            if (!listed.contains(system.inputs[k].name)) {
                system.outputs.push_back({system.inputs[k].name, values[k]});
            }
        }
    }
    for_each_expression(system, [&](Id& id) { id = formulas.expand(id); });
}

void resolve_initial_values(System& system) {
    graph::Graph& graph = system.graph;
    for (const bool at_start : {true, false}) {
        std::vector<Id*> places;
        for_each_expression(system, at_start, [&](Id& id) {
            if (graph.uses(id, graph::bit(start_bank))) {
                places.push_back(&id);
            }
        });
        NameSet taken = at_start || places.empty() ? NameSet() : all_names(system);
        graph::rewrite_in_place(graph, places, [&](Id, Id rebuilt) {
            const graph::Node node = graph[rebuilt];
            if (node.op != graph::Op::symbol || node.bank() != start_bank) {
                return rebuilt;
            }
            if (at_start) {
                return graph.state(node.index());
            }
            system.inputs.push_back({start_name(system.variables[node.index()].name, taken),
                                     graph.state(node.index())});
            return graph.input(system.inputs.size() - 1);
        });
    }
}

} // namespace odewire::model
