#include "structure/reduce.hpp"

#include <algorithm>

#include "graph/disjoint_sets.hpp"
#include "graph/rewrite.hpp"
#include "model/expressions.hpp"
#include "structure/faults.hpp"
#include "structure/reduced.hpp"

namespace odewire::structure {
namespace {

/// Makes variables of the quantities that are not solved, and writes all else in those.
Reduced renumbered(Dae& dae, const std::vector<Residual>& residuals) {
    model::System& system = dae.system;
    Reduced reduced{dae.written, {}};
    std::vector<model::Variable> variables;
    std::vector<Id> number(dae.quantities.size(), none);
    for (Id q = 0; q < number.size(); ++q) {
        const Quantity& quantity = dae.quantities[q];
        if (quantity.value == none) {
            number[q] = static_cast<Id>(variables.size());
            variables.push_back({quantity.name, dae.is_state(q) ? dae.value_of(quantity.derivative)
                                                                : residuals[q].value});
        }
        if (dae.is_highest(q)) {
            system.algebraic.push_back(number[q]);
            reduced.constraints.push_back({residuals[q].value, residuals[q].origin, false});
        }
    }
    for (const Residual& invariant : dae.invariants) {
        reduced.constraints.push_back({invariant.value, invariant.origin, true});
    }
    for (Id i = 0; i < system.variables.size(); ++i) {
        const bool tracks = system.variables[i].role == model::Variable::Role::tracker;
        reduced.written.push_back({.value = dae.value_of(i),
                                   .variable = number[i],
                                   .origin = dae.quantities[i].origin,
                                   .is_differentiated = dae.slopes[i] != none && !tracks});
    }
    system.variables = std::move(variables);

    graph::Definitions solved(dae.graph);
    for (Id q = 0; q < number.size(); ++q) {
        if (number[q] == none) {
            solved.define(dae.graph.state(q), dae.quantities[q].value);
        }
    }
    std::vector<Id*> places;
    const auto take = [&](Id& id) {
        id = solved.expand(id);
        places.push_back(&id);
    };
    model::for_each_expression(system, false, take);
    std::ranges::for_each(reduced.written, take, &Reduced::Written::value);
    for (const Id i : dae.read_at_start) {
        take(reduced.written[i].slope = dae.value_of(dae.slopes[i]));
    }
    std::ranges::for_each(reduced.constraints, take, &Reduced::Constraint::value);
    graph::rewrite_in_place(dae.graph, places, [&](Id original, Id rebuilt) {
        const Id q = dae.quantity_at(original);
        return q != none ? dae.graph.state(number[q]) : rebuilt;
    });
    reduced.system = std::move(system);
    return reduced;
}

void find_groups(Reduced& reduced) {
    const graph::Graph& graph = reduced.system.graph;
    const auto count = static_cast<Id>(reduced.system.variables.size());
    graph::DisjointSets groups(count + 1);
    std::vector<bool> is_demanded(reduced.written.size());
    for (const model::Guess& guess : reduced.as_written->guesses) {
        is_demanded[guess.variable] = true;
    }
    std::vector<std::pair<Id, Id*>> members;
    for (std::size_t i = 0; i < reduced.written.size(); ++i) {
        Reduced::Written& each = reduced.written[i];
        if (is_demanded[i] || each.is_differentiated || each.variable != none ||
            reduced.as_written->variables[i].initial != none) {
            members.emplace_back(each.value, &each.group);
        }
    }
    for (Reduced::Constraint& constraint : reduced.constraints) {
        members.emplace_back(constraint.value, &constraint.group);
    }
    std::vector<Id> roots(members.size());
    std::ranges::transform(members, roots.begin(), [](const auto& member) { return member.first; });
    std::vector<Id> variable_in(graph.size(), count);
    for (const Id id : graph.reachable(roots)) {
        const graph::Node node = graph[id];
        Id& own = variable_in[id];
        own = node.op == graph::Op::symbol && node.bank() == graph::Bank::state ? node.index()
                                                                                : count;
        for (int k = 0; k < arity(node.op); ++k) {
            if (const Id other = variable_in[node.operand(k)]; other != count) {
                own = own == count ? other : own;
                groups.join(own, other);
            }
        }
    }
    reduced.groups = std::move(groups).leaders();
    for (const auto& [value, group] : members) {
        *group = reduced.groups[variable_in[value]];
    }
}

} // namespace

model::System reduce(const std::shared_ptr<const model::System>& written) {
    const auto has_rate = [](const model::Variable& variable) { return variable.rate != none; };
    if (written->equations.size() + std::ranges::count_if(written->variables, has_rate) !=
        written->variables.size()) {
        refuse_equations(*written);
    }
    Dae dae(written);
    reduce_index(dae);
    Reduced reduced = renumbered(dae, solve_blocks(dae));
    find_groups(reduced);
    make_start(reduced);
    make_restarts(reduced);

    model::System& system = reduced.system;
    for (std::size_t i = 0; i < reduced.written.size(); ++i) {
        if (reduced.written[i].variable == none) {
            system.outputs.push_back({written->variables[i].name, reduced.written[i].value});
        }
    }
    for (const Reduced::Constraint& constraint : reduced.constraints) {
        if (constraint.is_invariant) {
            system.invariants.push_back(constraint.value);
        }
    }
    system.implicit = false;
    return std::move(system);
}

} // namespace odewire::structure
