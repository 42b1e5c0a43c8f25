#include "model/expressions.hpp"

namespace odewire::model {

using graph::Id;
using graph::none;

void for_each_expression(System& system, bool at_start, const std::function<void(Id&)>& visit) {
    const auto offer = [&](Id& id, bool read_at_start) {
        if (id != none && read_at_start == at_start) {
            visit(id);
        }
    };
    offer(system.from, true);
    offer(system.to, true);
    for (Variable& variable : system.variables) {
        offer(variable.initial, true);
        offer(variable.rate, false);
        offer(variable.other_terms, false);
    }
    for (Equation& equation : system.equations) {
        offer(equation.left, false);
        offer(equation.right, false);
    }
    for (Id& invariant : system.invariants) {
        offer(invariant, false);
    }
    for (Guess& guess : system.guesses) {
        offer(guess.value, true);
    }
    for (Input& input : system.inputs) {
        offer(input.value, true);
    }
    for (Anchor& anchor : system.anchors) {
        offer(anchor.time, true);
    }
    for (Output& output : system.outputs) {
        offer(output.value, false);
    }
    for (graph::NoiseTerm& term : system.noise_terms) {
        offer(term.value, false);
    }
    for (Delay& delay : system.delays) {
        offer(delay.value, false);
    }
    for (History& history : system.histories) {
        offer(history.subject, false);
        offer(history.value, false);
    }
    for (Event& event : system.events) {
        event.action.for_each_expression([&](Id& id) { offer(id, false); });
    }
    for (Reaction& reaction : system.reactions) {
        offer(reaction.forward, false);
        offer(reaction.backward, false);
        for (auto* side : {&reaction.reactants, &reaction.products}) {
            for (Participant& species : *side) {
                for (Id* id : {&species.value, &species.count, &species.factor, &species.size}) {
                    offer(*id, false);
                }
            }
        }
    }
}

void for_each_expression(System& system, const std::function<void(Id&)>& visit) {
    for_each_expression(system, true, visit);
    for_each_expression(system, false, visit);
}

std::vector<Id> expressions_in(System& system) {
    std::vector<Id> roots;
    for_each_expression(system, [&](Id id) { roots.push_back(id); });
    return roots;
}

void rewrite_system(System& system, const graph::Rule& rule) {
    const std::vector<Id> roots = graph::rewrite(system.graph, expressions_in(system), rule);
    auto root = roots.begin();
    for_each_expression(system, [&](Id& id) { id = *root++; });
}

} // namespace odewire::model
