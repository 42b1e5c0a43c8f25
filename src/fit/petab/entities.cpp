#include "fit/petab/entities.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/delays.hpp"
#include "model/inputs.hpp"

namespace odewire::fit::petab {

using graph::Id;

Id& default_of(model::System& system, Id symbol) {
    const graph::Node node = system.graph[symbol];
    return node.bank() == graph::Bank::input ? system.inputs[node.index()].value
                                             : system.variables[node.index()].initial;
}

Entities::Entities(const model::Source& source, const Tables& tables, const Part& part,
                   const TableParameters& parameters)
    : system_(source.build({})), direct_(system_.graph) {
    model::refuse_delays(system_, "a fit", "'run' and 'sweep' can");
    read_model(source);
    for (const Row& row : part.mapping) {
        const std::string alias = row.required("petabEntityId");
        const std::string id(row["modelEntityId"]);
        if (values_.contains(id)) {
            values_[alias] = Id(values_[id]);
            if (symbols_.contains(id)) {
                symbols_[alias] = Id(symbols_[id]);
            }
        } else if (!id.empty() && tables.parts.size() == 1) {
            row.refuse("modelEntityId", "the model has no such entity" + hint_among(id, values_));
        }
    }
    add_targets(tables, part);
    apply_parameters(parameters);
    values_.emplace("time", graph().time());
}

void Entities::read_model(const model::Source& source) {
    for (std::size_t k = 0; k < system_.inputs.size(); ++k) {
        symbols_[system_.inputs[k].name] = graph().input(k);
    }
    for (std::size_t k = 0; k < system_.variables.size(); ++k) {
        symbols_[system_.variables[k].name] = graph().state(k);
    }
    values_ = symbols_;
    for (const model::Output& output : system_.outputs) {
        values_[output.name] = output.value;
    }
    for (const auto& [id, compartment, means_amount] : source.species()) {
        const std::string concentration = "[" + id + "]";
        const bool holds_amount = symbols_.contains(id);
        if (!means_amount) {
            values_[id] = Id(values_.at(concentration));
        }
        if (symbols_.contains(concentration)) {
            symbols_[id] = Id(symbols_[concentration]);
        }
        if (symbols_.contains(id)) {
            species_.insert(symbols_[id]);
        }
        if (holds_amount && !means_amount) {
            sizes_[symbols_[id]] = values_.at(compartment);
        }
    }
}

/// Conditions may also set names that only the observables read.
void Entities::add_targets(const Tables& tables, const Part& part) {
    const auto is_read = [&](const std::string& id) {
        return std::ranges::any_of(part.observables, [&](const Row& row) {
            return row["observableFormula"].find(id) != std::string_view::npos ||
                   row["noiseFormula"].find(id) != std::string_view::npos;
        });
    };
    const auto add = [&](const Row& row, const std::string& id) {
        if (!values_.contains(id)) {
            if (tables.parts.size() == 1 && !is_read(id)) {
                throw ModelError(
                    fmt::format("{}: cannot set '{}', as the model has no such entity{}",
                                row.place(), id, hint_among(id, values_)));
            }
            values_[id] = symbols_[id] = add_input(id);
        } else if (!symbols_.contains(id)) {
            throw ModelError(
                fmt::format("{}: cannot set '{}', as it follows a rule", row.place(), id));
        }
        targets_.insert(symbols_[id]);
    };
    for (const Row& row : part.conditions) {
        for (const auto& [id, column] : targets_in(row, tables.version)) {
            add(row, id);
        }
    }
}

void Entities::apply_parameters(const TableParameters& parameters) {
    const std::vector<bool> assigned = model::assigned_inputs(system_);
    for (const auto& [id, parameter] : parameters) {
        const Id number = graph().constant(parameter.value);
        const Id value =
            parameter.index ? graph().symbol(parameter_bank, *parameter.index) : number;
        if (!values_.contains(id)) {
            values_[id] = value;
            continue;
        }
        if (!symbols_.contains(id) || is_species(symbols_[id])) {
            parameter.row->refuse("parameterId", symbols_.contains(id)
                                                     ? "it is a species; a condition can set it"
                                                     : "it follows a rule of the model");
        }
        const Id held = symbols_[id];
        if (parameter.index && targets_.contains(held)) {
            parameter.row->refuse("parameterId",
                                  "it is estimated, but the condition table sets it too, which "
                                  "PEtab forbids; estimate a new name, and set it to that there");
        }
        default_of(system_, held) = number;
        if (parameter.index) {
            estimated_[held] = value;
        }
        const graph::Node node = graph()[held];
        if (node.bank() == graph::Bank::input && !assigned[node.index()] &&
            !targets_.contains(held)) {
            direct_.define(held, value);
        }
    }
}

std::optional<Id> Entities::find(const std::string& id) {
    const auto found = values_.find(id);
    return found == values_.end() ? std::nullopt : std::optional(direct_.expand(found->second));
}

Id Entities::value(const std::string& id) {
    if (const auto found = find(id)) {
        return *found;
    }
    throw ModelError(fmt::format("'{}' is neither in the model nor in the parameter table{}", id,
                                 hint_among(id, values_)));
}

Id Entities::symbol(const std::string& id) const {
    return symbols_.at(id);
}

Id Entities::at_start(Id root, const Values& values, double time) {
    if (!graph().uses(root, graph::moving | bit(graph::Bank::input))) {
        return root;
    }
    // The values may read the symbols that they replace, so stand-ins keep the two apart.
    graph::Definitions defaults(graph());
    defaults.define(graph().time(), graph().constant(time));
    for (const auto& [id, held] : symbols_) {
        const auto value = values.find(held);
        if (value != values.end()) {
            defaults.define(held, graph().symbol(graph::Bank::name, held));
        } else {
            const Id fallback = default_of(system_, held);
            defaults.define(held, fallback == graph::none ? graph().constant(no_number) : fallback);
        }
    }
    const std::array expanded{defaults.expand(root)};
    return graph::rewrite(graph(), expanded, [&](Id original, Id rebuilt) {
        const graph::Node node = graph()[original];
        const bool stands_in = node.op == graph::Op::symbol && node.bank() == graph::Bank::name;
        return stands_in ? values.at(node.index()) : rebuilt;
    })[0];
}

Id Entities::add_input(const std::string& name) {
    system_.inputs.push_back({name, graph().constant(no_number)});
    return graph().input(system_.inputs.size() - 1);
}

} // namespace odewire::fit::petab
