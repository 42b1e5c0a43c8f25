#include "sbml/kinetics.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "sbml/fail.hpp"
#include "sbml/rates.hpp"
#include "sbml/storage.hpp"

namespace odewire::sbml {

namespace {

using graph::Graph;
using graph::Op;

/// Most kinetic laws are a compartment's size times a rate of concentration. Taking that factor out
/// saves multiplying by it and dividing again, in the rates and in each entry of the Jacobian.
class Canceller {
public:
    Canceller(Graph& graph, Id factor) : graph_(graph), factor_(factor) {}

    /// `law / factor`, or `none` unless the factor is found near the top of the law.
    Id cancel(Id law) {
        if (law == factor_) {
            return graph_.constant(1);
        }
        const graph::Node node = graph_[law];
        const bool is_sum = node.op == Op::add || node.op == Op::sub;
        const bool is_product = node.op == Op::mul || node.op == Op::div || node.op == Op::neg;
        if ((!is_sum && !is_product) || --visits_left_ < 0) {
            return none;
        }
        const Id a = cancel(node.a);
        if (a != none && is_product) {
            return graph_.make(node.op, a, node.b);
        }
        const Id b = (a != none && is_sum) || node.op == Op::mul ? cancel(node.b) : none;
        return b != none ? graph_.make(node.op, is_sum ? a : node.a, b) : none;
    }

private:
    Graph& graph_;
    Id factor_;
    int visits_left_ = 64;
};

/// sum + coefficient * term, where an empty sum is `none`.
Id add_term(Graph& graph, Id sum, Id coefficient, Id term) {
    const bool subtracts = graph.is_constant(coefficient) && graph[coefficient].value() < 0;
    const Id product = graph.mul(subtracts ? graph.neg(coefficient) : coefficient, term);
    if (sum == none) {
        return subtracts ? graph.neg(product) : product;
    }
    return subtracts ? graph.sub(sum, product) : graph.add(sum, product);
}

/// The number that a formula keeps all through a run, if it does.
std::optional<double> fixed_value(Network& network, Id formula) {
    Graph& graph = network.graph;
    graph::Definitions numbers(graph);
    std::set<Id> seen;
    for (std::vector<Id> open{formula}; !open.empty();) {
        for (const Id id : graph.reachable(std::exchange(open, {}))) {
            const graph::Node node = graph[id];
            if (node.op != Op::symbol || node.bank() != graph::Bank::name ||
                !seen.insert(id).second) {
                continue;
            }
            Quantity& quantity = network.quantities[item_of(node)];
            const Id given =
                quantity.setting ? graph.constant(*quantity.setting) : quantity.initial;
            if (quantity.rule == none &&
                (may_change(quantity) || quantity.kind == Kind::species || given == none)) {
                return std::nullopt;
            }
            quantity.structural = true;
            numbers.define(id, open.emplace_back(quantity.rule != none ? quantity.rule : given));
        }
    }
    try {
        const Id value = numbers.expand(formula);
        return graph.is_constant(value) ? std::optional(graph[value].value()) : std::nullopt;
    } catch (const graph::Definitions::Cycle&) {
        return std::nullopt;
    }
}

} // namespace

std::vector<Id> reaction_rates(Network& network, bool fast) {
    Graph& graph = network.graph;
    std::vector<Id> rates(network.quantities.size(), none);
    std::vector<Id> undivided(network.quantities.size(), none); // Amounts, owed to concentrations.
    for (const Reaction& reaction : network.reactions) {
        if (reaction.fast != fast) {
            continue;
        }
        const Id law = network.quantities[reaction.quantity].rule;
        for (const auto& [i, stoichiometry] : reaction.changes) {
            const Quantity& species = network.quantities[i];
            const Id term =
                holds_amount(network, species)
                    ? law
                    : Canceller(graph, value_of(graph, species.compartment)).cancel(law);
            Id& sum = term != none ? rates[i] : undivided[i];
            sum = add_term(graph, sum, stoichiometry, term != none ? term : law);
        }
    }
    for (std::size_t i = 0; i < rates.size(); ++i) {
        const Quantity& species = network.quantities[i];
        if (undivided[i] != none) {
            const Id rest = graph.div(undivided[i], value_of(graph, species.compartment));
            rates[i] = add_term(graph, rates[i], graph.constant(1), rest);
        }
        if (rates[i] != none && species.conversion_factor != none) {
            rates[i] = graph.mul(species.conversion_factor, rates[i]);
        }
    }
    return rates;
}

void fix_stoichiometries(Network& network) {
    graph::Graph& graph = network.graph;
    for (Reaction& reaction : network.reactions) {
        for (auto* side : {&reaction.reactants, &reaction.products}) {
            for (Reaction::Term& term : *side) {
                const Quantity& species = network.quantities[term.species];
                if (term.stoichiometry == none || !species.reacts) {
                    continue;
                }
                const Id factor = species.conversion_factor;
                const Id formula =
                    factor != none ? graph.mul(factor, term.stoichiometry) : term.stoichiometry;
                const std::optional<double> number = graph.is_constant(formula)
                                                         ? graph[formula].value()
                                                         : fixed_value(network, formula);
                if (!number) {
                    const Quantity& named = network.quantities[reaction.quantity];
                    fail(network.origin, named.line,
                         fmt::format("a stochastic run needs a fixed number for the stoichiometry "
                                     "of '{}' in '{}'",
                                     species.id, named.id));
                }
                term.stoichiometry = graph.constant(*number);
            }
        }
    }
}

std::map<std::size_t, FastSpecies> fast_species(Network& network) {
    Graph& graph = network.graph;
    std::map<std::size_t, FastSpecies> found;
    if (std::ranges::none_of(network.reactions, &Reaction::fast)) {
        return found;
    }
    const bool uses_rate_of = !rate_symbols(graph).empty();
    const std::vector<Id> rates = reaction_rates(network, true);
    const Id one = graph.constant(1);
    for (const Reaction& reaction : network.reactions) {
        if (!reaction.fast) {
            continue;
        }
        const auto refuse = [&](const std::string& reason) {
            const Quantity& named = network.quantities[reaction.quantity];
            fail(network.origin, named.line,
                 fmt::format("the fast reaction '{}' {}", named.id, reason));
        };
        if (uses_rate_of) {
            refuse("cannot be in a model that uses rateOf");
        }
        for (const auto& [i, formula] : reaction.changes) {
            const Quantity& species = network.quantities[i];
            const Id factor = species.conversion_factor != none ? species.conversion_factor : one;
            const Id size =
                holds_amount(network, species) ? one : value_of(graph, species.compartment);
            const std::optional<double> stoichiometry = fixed_value(network, formula);
            if (!stoichiometry || !fixed_value(network, factor)) {
                refuse(
                    fmt::format("needs a fixed number for its stoichiometry of '{}'", species.id));
            }
            FastSpecies& each = found[i];
            each.rate = rates[i];
            each.weight = graph.div(size, factor);
            each.stoichiometries[reaction.quantity] = stoichiometry.value_or(0);
        }
    }
    return found;
}

} // namespace odewire::sbml
