#include "model/jump_process.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "model/delays.hpp"
#include "model/reactions.hpp"
#include "text/number.hpp"

namespace odewire::model {
namespace {

using graph::Id;
using graph::none;

void refuse_other_features(const System& system) {
    if (system.reactions.empty() && !system.has_fast_reactions) {
        throw ModelError(Advice{Remedy{"stochastic"},
                                " fires reactions, but the model has no reactions; write one, as "
                                "in 'reaction A -> B: k', or leave the option out"});
    }
    if (system.implicit || system.has_fast_reactions) {
        throw ModelError("a stochastic run cannot be combined with unknowns, algebraic equations "
                         "or fast reactions; a deterministic run can");
    }
    refuse_delays(system, "a stochastic run", "a deterministic run can");
}

/// k*A*(A - 1) for 2*A: the ordered ways to pick the molecules.
Id propensity_of(graph::Graph& graph, Id constant, const std::vector<Participant>& side) {
    for (const Participant& species : side) {
        for (int taken = 0; taken < graph[species.count].value(); ++taken) {
            constant = graph.mul(constant, graph.sub(species.value, graph.constant(taken)));
        }
    }
    return constant;
}

void stop_species(System& system, const Reaction& reaction) {
    graph::Graph& graph = system.graph;
    for (const auto& [i, change] : net_changes(graph, reaction)) {
        Variable& species = system.variables[i];
        if ((species.other_terms != none && !graph.is_constant(species.other_terms, 0)) ||
            std::ranges::binary_search(system.noise_terms, i, {}, &graph::NoiseTerm::variable)) {
            throw ModelError(fmt::format(
                "in a stochastic run only firings and events change a count, but '{0}' is a "
                "species of {1} and also has a rate term; write that as a reaction, such as "
                "'reaction {0} => 0: ...'",
                species.name, described(reaction)));
        }
        if (species.rate_is_read) {
            throw ModelError(fmt::format("in a stochastic run '{0}' is a count, which has no "
                                         "derivative, but the model reads {0}'",
                                         species.name));
        }
        if (const double amount = graph[change].value(); !(amount - std::floor(amount) == 0)) {
            throw ModelError(fmt::format("a stochastic run needs whole counts, but {} changes '{}' "
                                         "by a fractional count, {}",
                                         described(reaction), species.name,
                                         text::shortest(amount)));
        }
        species.rate = graph.constant(0);
    }
}

/// As in S*I/(S + I), a rate may be 0/0 once its reactants are gone. Nothing can fire then.
void silence_exhausted(System& system) {
    graph::Graph& graph = system.graph;
    std::vector<bool> divides(graph.size()); // By a variable.
    for (Id id = 0; id < divides.size(); ++id) {
        const graph::Node node = graph[id];
        divides[id] = node.op == graph::Op::div && graph.uses(node.b, bit(graph::Bank::state));
        for (int k = 0; k < arity(node.op); ++k) {
            divides[id] = divides[id] || divides[node.operand(k)];
        }
    }
    for (Reaction& reaction : system.reactions) {
        if (!divides[reaction.forward]) {
            continue;
        }
        Id exhausted = graph.constant(0);
        for (const Participant& species : reaction.reactants) {
            const Id lacks = graph.make(graph::Op::less, species.value, species.count);
            exhausted = species.held ? exhausted : graph.logical_or(exhausted, lacks);
        }
        const Id rate = reaction.forward;
        const Id if_defined =
            graph.select(graph.make(graph::Op::equal, rate, rate), rate, graph.constant(0));
        reaction.forward = graph.select(exhausted, if_defined, rate);
    }
}

System with_firings(System system) {
    refuse_other_features(system);
    system.fires_reactions = true;
    for (Reaction& reaction : std::exchange(system.reactions, {})) {
        stop_species(system, reaction);
        const Id backward = std::exchange(reaction.backward, none);
        if (std::exchange(reaction.mass_action, false)) {
            reaction.forward = propensity_of(system.graph, reaction.forward, reaction.reactants);
        }
        system.reactions.push_back(reaction);
        if (backward != none) {
            std::swap(reaction.reactants, reaction.products);
            reaction.forward = propensity_of(system.graph, backward, reaction.reactants);
            reaction.name += ", backward";
            system.reactions.push_back(std::move(reaction));
        }
    }
    silence_exhausted(system);
    return system;
}

class JumpSource final : public Source {
public:
    explicit JumpSource(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

    System build(const Settings& settings) const override {
        return with_firings(source_->build(settings));
    }

private:
    std::shared_ptr<const Source> source_;
};

} // namespace

std::shared_ptr<const Source> as_jump_process(const std::shared_ptr<const Source>& source) {
    const std::shared_ptr<const Source> counted = source->in_amounts();
    return std::make_shared<const JumpSource>(counted ? counted : source);
}

std::string described(const Reaction& reaction) {
    return fmt::format("the reaction '{}'{}", reaction.name,
                       reaction.at.file != nullptr ? " (" + language::position(reaction.at) + ")"
                                                   : "");
}

} // namespace odewire::model
