#include "sbml/kinetics.hpp"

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

} // namespace odewire::sbml
