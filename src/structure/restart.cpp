// An event as a new start: what it assigns is fixed, and all other values are guesses.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "graph/rewrite.hpp"
#include "odewire/error.hpp"
#include "solve/base/failure.hpp"
#include "structure/reduced.hpp"

namespace odewire::structure {
namespace {

/// A group whose states cannot each be given any value. In the others the solver itself follows a
/// jump with the algebraic variables.
struct Knot {
    std::vector<Id> variables;
    std::vector<Id> differentiated; ///< Written variables.
    std::vector<Demand> constraints;
    std::set<Id> inputs; ///< The symbols that it reads.
};

std::map<Id, Knot> find_knots(Reduced& reduced) {
    graph::Graph& graph = reduced.system.graph;
    std::map<Id, Knot> knots;
    const std::vector<Id>& algebraic = reduced.system.algebraic;
    for (const Reduced::Written& each : reduced.written) {
        if (each.is_differentiated &&
            (each.variable == none || std::ranges::binary_search(algebraic, each.variable))) {
            knots[each.group];
        }
    }
    for (const Reduced::Constraint& constraint : reduced.constraints) {
        if (constraint.is_invariant) {
            knots[constraint.group];
        }
    }
    std::map<Id, std::vector<Id>> expressions;
    for (Id j = 0; j < reduced.system.variables.size(); ++j) {
        if (const auto knot = knots.find(reduced.groups[j]); knot != knots.end()) {
            knot->second.variables.push_back(j);
        }
    }
    for (Id i = 0; i < reduced.written.size(); ++i) {
        const Reduced::Written& each = reduced.written[i];
        if (each.is_differentiated && knots.contains(each.group)) {
            knots[each.group].differentiated.push_back(i);
            expressions[each.group].push_back(each.value);
        }
    }
    for (const Reduced::Constraint& constraint : reduced.constraints) {
        if (knots.contains(constraint.group)) {
            knots[constraint.group].constraints.push_back({constraint.value, graph.constant(0)});
            expressions[constraint.group].push_back(constraint.value);
        }
    }
    for (const auto& [group, roots] : expressions) {
        for (const Id id : graph.reachable(roots)) {
            if (graph[id].op == graph::Op::symbol && graph[id].bank() == graph::Bank::input) {
                knots[group].inputs.insert(id);
            }
        }
    }
    return knots;
}

/// The values after the event of the variables in some knots.
std::vector<graph::Assignment> untie(Reduced& reduced, std::span<const Knot* const> knots,
                                     std::vector<Demand> fixed, const std::map<Id, Id>& new_inputs,
                                     std::size_t event) {
    graph::Graph& graph = reduced.system.graph;
    Search search;
    std::vector<Id> kept;
    for (const Knot* knot : knots) {
        search.variables.insert(search.variables.end(), knot->variables.begin(),
                                knot->variables.end());
        search.constraints.insert(search.constraints.end(), knot->constraints.begin(),
                                  knot->constraints.end());
        for (const Id i : knot->differentiated) {
            kept.push_back(reduced.written[i].value);
        }
    }
    for (const Id j : search.variables) {
        search.from.push_back(graph.state(j));
    }
    // Values that are off the constraints by their error could ask for a root that is not there.
    std::vector<Id> before = kept;
    if (!search.constraints.empty()) {
        search.from = call_search(graph, search, std::identity());
        search.from.pop_back();
        std::map<Id, Id> mended;
        for (std::size_t k = 0; k < search.from.size(); ++k) {
            mended.emplace(graph.state(search.variables[k]), search.from[k]);
        }
        before = graph::rewrite(graph, kept, [&](Id original, Id rebuilt) {
            return mended.contains(original) ? mended[original] : rebuilt;
        });
    }
    for (std::size_t k = 0; k < kept.size(); ++k) {
        search.wishes.push_back({kept[k], before[k]});
    }
    search.fixed = std::move(fixed);
    search.refuse = [event](const Miss& miss) {
        if (!miss.demands.empty()) {
            throw solve::Failure(solve::Failure::no_restart, event);
        }
    };
    const std::vector<Id> variables = search.variables;
    const std::vector<Id> found = call_search(graph, std::move(search), [&](Id symbol) {
        return new_inputs.contains(symbol) ? new_inputs.at(symbol) : symbol;
    });
    std::vector<graph::Assignment> assignments;
    for (std::size_t k = 0; k < variables.size(); ++k) {
        assignments.push_back({graph.state(variables[k]), found[k]});
    }
    return assignments;
}

void make_restart(Reduced& reduced, const std::map<Id, Knot>& knots, std::size_t event) {
    graph::Graph& graph = reduced.system.graph;
    const model::Event& written = reduced.as_written->events[event];
    graph::Event& action = reduced.system.events[event].action;
    std::vector<graph::Assignment> direct;
    std::vector<Demand> fixed;
    std::map<Id, Id> new_inputs;
    std::vector<const Knot*> touched;
    for (std::size_t k = 0; k < action.assignments.size(); ++k) {
        const graph::Assignment& assignment = action.assignments[k];
        const Id value = assignment.scale != none ? graph.mul(assignment.value, assignment.scale)
                                                  : assignment.value;
        const graph::Node target = graph[written.action.assignments[k].target];
        if (target.bank() == graph::Bank::input) {
            new_inputs.emplace(assignment.target, value);
            direct.push_back(assignment);
            continue;
        }
        const Reduced::Written& each = reduced.written[target.index()];
        const auto knot = knots.find(each.group);
        if (!each.is_differentiated || (knot != knots.end() && knot->second.variables.empty())) {
            throw ModelError(
                fmt::format("the event '{}' cannot assign {}, which the equations determine; an "
                            "event may assign an unknown only if its derivative is used",
                            written.name, reduced.as_written->variables[target.index()].name));
        }
        if (knot == knots.end()) {
            direct.push_back(assignment);
        } else {
            fixed.push_back({each.value, value});
            touched.push_back(&knot->second);
        }
    }
    std::ranges::sort(touched);
    std::vector<const Knot*> all;
    for (const auto& [group, knot] : knots) {
        const auto is_read = [&inputs = knot.inputs](const auto& entry) {
            return inputs.contains(entry.first);
        };
        if (!knot.variables.empty() && (std::ranges::binary_search(touched, &knot) ||
                                        std::ranges::any_of(new_inputs, is_read))) {
            all.push_back(&knot);
        }
    }
    if (all.empty()) {
        return;
    }
    if (action.values_at_trigger && action.delay != none) {
        throw ModelError(
            fmt::format("the event '{}' is delayed and disturbs a constraint, which cannot "
                        "be handled together unless it reads its values when it runs",
                        written.name));
    }
    action.values_at_trigger = false;
    action.assignments = untie(reduced, all, std::move(fixed), new_inputs, event);
    action.assignments.insert(action.assignments.end(), direct.begin(), direct.end());
}

} // namespace

void make_restarts(Reduced& reduced) {
    const std::size_t events = reduced.system.events.size();
    const std::map<Id, Knot> knots = events > 0 ? find_knots(reduced) : std::map<Id, Knot>();
    for (std::size_t event = 0; event < events; ++event) {
        make_restart(reduced, knots, event);
    }
}

} // namespace odewire::structure
