#include "analysis/common/written.hpp"

#include <algorithm>
#include <unordered_map>

#include "graph/removable.hpp"
#include "run/compiled.hpp"

namespace odewire::analysis {
namespace {

/// An output hides a variable of its name, as in a run.
std::vector<graph::Id> expressions_named(graph::Graph& graph, const model::System& system,
                                         const std::vector<std::string>& names) {
    std::unordered_map<std::string_view, graph::Id> known;
    for (const model::Output& output : system.outputs) {
        known.emplace(output.name, output.value);
    }
    for (std::size_t i = 0; i < system.variables.size(); ++i) {
        known.emplace(system.variables[i].name, graph.state(i));
    }
    for (std::size_t k = 0; k < system.inputs.size(); ++k) {
        known.emplace(system.inputs[k].name, graph.input(k));
    }
    std::vector<graph::Id> ids(names.size());
    std::ranges::transform(names, ids.begin(), [&](const auto& name) { return known.at(name); });
    return ids;
}

} // namespace

Written::Written(graph::Graph& graph, const run::Compiled& compiled)
    : are_states(!compiled.written().implicit) {
    using Role = model::Variable::Role;
    const model::System& written = compiled.written();
    std::vector<bool> is_guessed(written.variables.size());
    for (const model::Guess& guess : written.guesses) {
        is_guessed[guess.variable] = true;
    }
    for (const bool takes_ports : {false, true}) {
        const bool is_needed = names.empty();
        for (std::size_t i = 0; i < written.variables.size() && is_needed; ++i) {
            const model::Variable& variable = written.variables[i];
            if (variable.role <= Role::unknown ||
                (variable.role != Role::tracker &&
                 (takes_ports || is_guessed[i] || variable.initial != graph::none))) {
                names.push_back(variable.name);
            }
        }
    }
    for (std::size_t i = 0; i < names.size() && are_states; ++i) {
        ids.push_back(graph.state(i));
    }
    if (!are_states) {
        ids = expressions_named(graph, compiled.system(), names);
        tape_ = graph::Tape(graph, ids);
    }
}

Written::Written(graph::Graph& graph, const run::Compiled& compiled,
                 const std::vector<std::string>& columns) {
    const auto checked = compiled.columns(columns);
    names.assign(checked->names().begin() + 1, checked->names().end());
    ids = expressions_named(graph, compiled.system(), names);
    tape_ = graph::Tape(graph, graph::with_limits(graph, ids));
}

Vector Written::at(Point point) const {
    if (are_states) {
        return std::move(point.state);
    }
    Vector values;
    tape_.evaluate({&point.time, point.state.data(), point.inputs.data()}, values);
    Vector result(ids.size());
    std::ranges::transform(tape_.roots, result.begin(),
                           [&](graph::Id root) { return values[root]; });
    return result;
}

std::vector<std::string> differentiated_names(const model::System& written) {
    std::vector<graph::Id> roots;
    for (const model::Equation& equation : written.equations) {
        roots.insert(roots.end(), {equation.left, equation.right});
    }
    std::ranges::transform(written.outputs, std::back_inserter(roots), &model::Output::value);
    std::ranges::transform(written.variables, std::back_inserter(roots), &model::Variable::rate);
    std::vector<std::string> names;
    for (const graph::Id id : written.graph.reachable(roots)) {
        if (const graph::Node node = written.graph[id];
            node.op == graph::Op::symbol && node.bank() == model::slope_bank) {
            names.push_back(written.variables[node.index()].name);
        }
    }
    for (const model::Variable& variable : written.variables) {
        if (variable.rate != graph::none) {
            names.push_back(variable.name);
        }
    }
    return names;
}

} // namespace odewire::analysis
