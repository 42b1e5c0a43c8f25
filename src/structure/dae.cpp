#include "structure/dae.hpp"

#include <algorithm>

#include "graph/derive.hpp"
#include "graph/rewrite.hpp"
#include "model/expressions.hpp"
#include "model/queries.hpp"

namespace odewire::structure {
namespace {

using Role = model::Variable::Role;
using Standing = Quantity::Standing;

Standing standing_of(const model::Variable& variable) {
    if (variable.role == Role::variable || variable.role == Role::tracker) {
        return variable.role == Role::variable ? Standing::variable : Standing::tracker;
    }
    if (variable.initial != none) {
        return Standing::given;
    }
    return variable.role == Role::unknown ? Standing::unknown : Standing::port;
}

} // namespace

std::vector<model::Equation> all_equations(const model::System& written, graph::Graph& graph) {
    std::vector<model::Equation> equations = written.equations;
    for (std::size_t i = 0; i < written.variables.size(); ++i) {
        if (const model::Variable& variable = written.variables[i]; variable.rate != none) {
            equations.push_back({graph.symbol(model::slope_bank, i),
                                 variable.rate,
                                 {.within = "the rate of " + variable.name}});
        }
    }
    return equations;
}

std::vector<Id> Walker::beneath(const graph::Graph& graph, std::span<const Id> roots) {
    seen_.resize(std::max(seen_.size(), graph.size()));
    std::vector<Id> found;
    const auto visit = [&](Id id) {
        if (!seen_[id] && graph.uses(id, bit(graph::Bank::state) | bit(model::slope_bank))) {
            seen_[id] = true;
            found.push_back(id);
        }
    };
    std::for_each(roots.begin(), roots.end(), visit);
    for (std::size_t next = 0; next < found.size(); ++next) {
        const graph::Node node = graph[found[next]];
        for (int k = 0; k < arity(node.op); ++k) {
            visit(node.operand(k));
        }
    }
    for (const Id id : found) {
        seen_[id] = false;
    }
    std::sort(found.begin(), found.end());
    return found;
}

graph::Pattern incidence(const graph::Graph& graph, Walker& walker, std::span<const Id> expressions,
                         const std::function<bool(Id)>& wanted) {
    graph::Pattern pattern;
    std::vector<Id>& columns = pattern.columns;
    for (const Id root : expressions) {
        for (const Id id : walker.beneath(graph, {&root, 1})) {
            if (graph[id].op == graph::Op::symbol && wanted(graph[id].index())) {
                columns.push_back(graph[id].index());
            }
        }
        const auto first = columns.begin() + pattern.row_start.back();
        std::sort(first, columns.end());
        columns.erase(std::unique(first, columns.end()), columns.end());
        pattern.end_row();
    }
    return pattern;
}

Dae::Dae(std::shared_ptr<const model::System> as_written)
    : written(std::move(as_written)), system(*written), graph(system.graph) {
    const std::size_t count = system.variables.size();
    for (const model::Variable& variable : system.variables) {
        quantities.push_back({variable.name, standing_of(variable)});
    }
    for (const model::Guess& guess : system.guesses) {
        Standing& standing = quantities[guess.variable].standing;
        standing = std::max(standing, Standing::guessed);
    }
    for (std::size_t i = 0; i + 1 < count; ++i) {
        if (model::derivative_variable(system, i) == i + 1) {
            quantities[i].derivative = static_cast<Id>(i + 1);
            quantities[i + 1].integral = static_cast<Id>(i);
        }
    }
    system.equations = all_equations(*written, graph);
    std::vector<Id*> places;
    model::for_each_expression(system, false, [&](Id& id) { places.push_back(&id); });
    graph::rewrite_in_place(graph, places, [&](Id original, Id rebuilt) {
        const graph::Node node = graph[original];
        return node.op == graph::Op::symbol && node.bank() == model::slope_bank
                   ? graph.state(derivative_of(node.index()))
                   : rebuilt;
    });
    for (Id k = 0; k < system.equations.size(); ++k) {
        const model::Equation& equation = system.equations[k];
        if (k < written->equations.size() || equation.left != equation.right) {
            residuals.push_back({graph.sub(equation.left, equation.right), k});
        }
    }
    system.equations = {};
    std::vector<Id> roots;
    model::for_each_expression(system, true, [&](Id id) { roots.push_back(id); });
    for (const Id id : walker.beneath(graph, roots)) {
        if (graph[id].op == graph::Op::symbol && graph[id].bank() == model::slope_bank) {
            derivative_of(read_at_start.emplace_back(graph[id].index()));
        }
    }
    for (std::size_t i = 0; i < count; ++i) {
        system.variables[i].rate = none;
        slopes.push_back(quantities[i].derivative);
    }
    roots.clear();
    for (const model::Delay& delay : system.delays) {
        roots.push_back(delay.value);
    }
    for (const model::History& history : system.histories) {
        roots.push_back(history.subject);
    }
    const std::vector<bool> has_past = held_by(roots);
    for (std::size_t q = 0; q < has_past.size(); ++q) {
        quantities[q].pinned = has_past[q];
    }
}

Id Dae::quantity_at(Id node) const {
    return graph[node].op == graph::Op::symbol && graph[node].bank() == graph::Bank::state
               ? graph[node].index()
               : none;
}

Id Dae::derivative_of(Id q) {
    if (quantities[q].derivative == none) {
        quantities[q].derivative = static_cast<Id>(quantities.size());
        quantities.push_back(
            {.name = quantities[q].name + "'", .standing = quantities[q].standing, .integral = q});
    }
    return quantities[q].derivative;
}

std::vector<Id> Dae::residual_values() const {
    std::vector<Id> values(residuals.size());
    std::transform(residuals.begin(), residuals.end(), values.begin(),
                   [](const Residual& residual) { return residual.value; });
    return values;
}

std::vector<bool> Dae::held_by(std::span<const Id> expressions) const {
    std::vector<bool> held(quantities.size());
    for (const Id id : graph.reachable(expressions)) {
        if (const Id q = quantity_at(id); q != none) {
            held[q] = true;
        }
    }
    return held;
}

std::vector<Id> Dae::differentiate(std::span<const Id> expressions) {
    return graph::derive_along(graph, expressions, [&](Id symbol) {
        if (const Id q = quantity_at(symbol); q != none) {
            return graph.state(derivative_of(q));
        }
        return graph[symbol].bank() == graph::Bank::time ? graph.constant(1) : none;
    });
}

void Dae::substitute() {
    graph::Definitions solved(graph);
    for (std::size_t q = 0; q < quantities.size(); ++q) {
        if (quantities[q].value != none) {
            solved.define(graph.state(q), quantities[q].value);
        }
    }
    for (Quantity& quantity : quantities) {
        quantity.value = quantity.value != none ? solved.expand(quantity.value) : none;
    }
    for (std::vector<Residual>* list : {&residuals, &invariants}) {
        for (Residual& residual : *list) {
            residual.value = solved.expand(residual.value);
        }
    }
}

} // namespace odewire::structure
