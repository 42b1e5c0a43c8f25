// Small questions about a flat system.
#pragma once

#include <string>
#include <unordered_set>

#include "model/system.hpp"

namespace odewire::model {

using NameSet = std::unordered_set<std::string>;

/// Those of the variables, the inputs, the outputs and the noises.
inline NameSet all_names(const System& system) {
    NameSet names;
    const auto add = [&](const auto& parts) {
        for (const auto& part : parts) {
            names.insert(part.name);
        }
    };
    add(system.variables);
    add(system.inputs);
    add(system.outputs);
    names.insert(system.noises.begin(), system.noises.end());
    return names;
}

/// The variable x' that is the rate of variable i, x, in an equation of higher order. Else `none`.
inline graph::Id derivative_variable(const System& system, std::size_t i) {
    const Variable& variable = system.variables[i];
    if (variable.rate == graph::none) {
        return graph::none;
    }
    const graph::Node rate = system.graph[variable.rate];
    const bool is_linked = rate.op == graph::Op::symbol && rate.bank() == graph::Bank::state &&
                           system.variables[rate.index()].name == variable.name + "'";
    return is_linked ? rate.index() : graph::none;
}

} // namespace odewire::model
