// Reactions, from syntax to the system's list and to the terms of their species.
#include "model/reactions.hpp"

#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "model/expansion.hpp"
#include "model/passes.hpp"
#include "text/number.hpp"

namespace odewire::model {
namespace {

using Named = DraftReaction::Species;

double checked_count(double count, Span at) {
    if (!(count >= 0 && count <= most_of_a_species) || count != std::floor(count)) {
        language::fail(at, fmt::format("a count in a reaction must be a whole number from 0 to "
                                       "{:.0f}, but this is {}",
                                       most_of_a_species, text::shortest(count)));
    }
    return count;
}

/// It is defined or on an `input` line, or is a port that is bound to such a name.
bool is_held(Draft& draft, const Symbol& species) {
    const Symbol* symbol = &species;
    for (std::size_t hops = 0; hops <= draft.scopes.size(); ++hops) {
        if (symbol->variable || symbol->declared_input || symbol->kind != Symbol::Kind::bound) {
            return !symbol->variable &&
                   (symbol->declared_input || symbol->kind != Symbol::Kind::free);
        }
        symbol = draft.symbol_at(symbol->value);
        if (symbol == nullptr || symbol->base != nullptr) {
            break;
        }
    }
    return false;
}

/// Ports that are bound to one name are one species, so A + B may be 2*X.
Symbol& identity(Draft& draft, Symbol& species) {
    Symbol& port = behind(draft, species);
    Symbol* number = port.kind == Symbol::Kind::bound ? draft.symbol_at(port.value) : nullptr;
    return number != nullptr && number->kind == Symbol::Kind::constant ? *number : root_of(port);
}

std::vector<Participant> list_side(Draft& draft, const std::vector<Named>& written) {
    graph::Graph& graph = draft.graph;
    std::vector<Participant> side;
    std::map<std::pair<Id, bool>, std::size_t> places;
    for (const Named& species : written) {
        if (species.count == 0) {
            continue;
        }
        const Symbol& symbol = identity(draft, *species.symbol);
        const bool held = !species.symbol->variable;
        const auto [place, added] = places.emplace(std::pair(symbol.node, held), side.size());
        if (added) {
            side.push_back({symbol.name, symbol.node, graph.constant(0), held});
        }
        Id& count = side[place->second].count;
        count = graph.add(count, graph.constant(species.count));
    }
    return side;
}

Id mass_action(graph::Graph& graph, Id constant, const std::vector<Participant>& side) {
    for (const Participant& species : side) {
        constant = graph.mul(constant, graph.make(graph::Op::pow, species.value, species.count));
    }
    return constant;
}

Id net_rate(graph::Graph& graph, const Reaction& reaction) {
    if (!reaction.mass_action) {
        return reaction.forward;
    }
    const Id forward = mass_action(graph, reaction.forward, reaction.reactants);
    return reaction.backward == none
               ? forward
               : graph.sub(forward, mass_action(graph, reaction.backward, reaction.products));
}

/// Each species gets its net change in one term, so that a catalyst's is exactly 0.
void add_terms(Draft& draft, const DraftReaction& reaction, Id rate) {
    std::unordered_map<const Symbol*, double> changes;
    for_each_participant(reaction, [&](const Named& species, double sign) {
        changes[&root_of(*species.symbol)] += sign * species.count;
    });
    graph::Graph& graph = draft.graph;
    for_each_participant(reaction, [&](const Named& species, double sign) {
        if (!species.symbol->variable) {
            return;
        }
        double& change = changes[&root_of(*species.symbol)];
        const Id right = sign * change > 0
                             ? graph.mul(graph.constant(sign * std::exchange(change, 0)), rate)
                             : graph.constant(0);
        draft.terms.push_back({.variable = species.symbol,
                               .scope = reaction.scope,
                               .syntax = species.term,
                               .right = right,
                               .of_reaction = true});
    });
}

} // namespace

void Expansion::expand(const language::Reaction& reaction, const Frame& frame) {
    std::string name = on_one_line(reaction.title.text());
    if (const std::string instance = frame.instance(draft_.graph); !instance.empty()) {
        name += fmt::format(" ({})", instance);
    }
    draft_.spend(32 + name.size() / 8, reaction.title);
    DraftReaction& drafted = draft_.reactions.emplace_back(DraftReaction{
        frame.scope,
        {.name = std::move(name), .at = reaction.title, .mass_action = reaction.mass_action}});
    drafted.reactants.resize(reaction.reactants.size());
    drafted.products.resize(reaction.products.size());
    for (const bool used_up : {true, false}) {
        Named* species = (used_up ? drafted.reactants : drafted.products).data();
        for (const auto& written : used_up ? reaction.reactants : reaction.products) {
            const auto [term, added] = terms_of_species_.try_emplace(&written);
            if (added) {
                term->second = {written.name, used_up ? language::Token::minus_assign
                                                      : language::Token::plus_assign};
                term->second.name.primes = 1;
            }
            species->term = &term->second;
            expand(written, *species++, frame);
        }
    }
    drafted.made.forward = lowering_.lower(reaction.forward, frame);
    drafted.made.backward = reaction.backward ? lowering_.lower(*reaction.backward, frame) : none;
}

void Expansion::expand(const language::Participant& written, Named& species, const Frame& frame) {
    draft_.spend(8, written.name.at);
    std::array count{lowering_.lower(written.count, frame)};
    agenda_.when_known(count, written.count.at, frame,
                       [this, &written, &species](const Frame&, std::span<const Id> known) {
                           species.count =
                               checked_count(draft_.graph[known[0]].value(), written.count.at);
                           // Its propensity will have as many factors.
                           draft_.spend(static_cast<std::size_t>(species.count), written.count.at);
                       });
    with_indices(written.name, frame,
                 [this, &written, &species](const Frame& now, std::span<const Id> known) {
                     species.symbol = &names_.target(written.name, known, now);
                     species.symbol->used = true;
                     draft_.entries.insert(now.place, {species.symbol});
                 });
}

std::map<std::size_t, Id> net_changes(graph::Graph& graph, const Reaction& reaction) {
    std::map<std::size_t, Id> changes;
    for_each_participant(reaction, [&](const Participant& species, double sign) {
        if (!species.held) {
            Id& sum =
                changes.emplace(graph[species.value].index(), graph.constant(0)).first->second;
            sum = sign < 0 ? graph.sub(sum, species.count) : graph.add(sum, species.count);
        }
    });
    return changes;
}

void find_species(Draft& draft) {
    for (const DraftReaction& reaction : draft.reactions) {
        for_each_participant(reaction, [&](const Named& species, double /*sign*/) {
            species.symbol->variable = !is_held(draft, *species.symbol);
        });
    }
}

void list_reactions(Draft& draft) {
    for (DraftReaction& reaction : draft.reactions) {
        Reaction& made = draft.system.reactions.emplace_back(std::move(reaction.made));
        made.reactants = list_side(draft, reaction.reactants);
        made.products = list_side(draft, reaction.products);
        add_terms(draft, reaction, net_rate(draft.graph, made));
    }
}

} // namespace odewire::model
