// An SBML model as its file states it, free of libSBML and of the differences between levels.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/system.hpp"

namespace odewire::sbml {

using graph::Id;
using graph::none;

enum class Kind { compartment, species, parameter, stoichiometry, reaction };

/// Whatever has an identifier and a value. A formula that is absent is `none`.
struct Quantity {
    Kind kind = Kind::parameter;
    std::string id; ///< A local parameter's is "reaction.parameter".
    std::size_t line = 0;

    Id initial = none; ///< Its initial assignment, or else the number in its attribute.
    Id rule = none;    ///< Its assignment rule, or a reaction's kinetic law.
    Id rate = none;    ///< Its rate rule.
    bool constant = true;
    bool algebraic = false; ///< An algebraic rule determines it. If that is solved, it is `rule`.
    bool assigned_by_event = false;
    bool structural = false;         ///< Its value is built into the system.
    std::optional<double> setting{}; ///< A number that a run's settings give it.
    bool set_to_formula = false;     ///< By a run's settings, so that it may follow time.

    // Species only.
    std::size_t compartment = 0;
    bool means_amount = false; ///< In formulas, where it is otherwise a concentration.
    bool initial_is_amount = false;
    bool reacts = false; ///< Reactions change it.
    Id conversion_factor = none;
};

struct Reaction {
    /// A species and how much of it one turnover makes; negative if it is used up.
    struct Change {
        std::size_t species;
        Id stoichiometry;
    };

    /// A species as one side lists it. One that no reaction may change has only a `number`.
    struct Term {
        std::size_t species;
        Id stoichiometry;
        double number = 1;
    };

    std::size_t quantity;
    bool fast = false;
    std::vector<Change> changes{};
    std::vector<Term> reactants{};
    std::vector<Term> products{};
};

struct AlgebraicRule {
    Id zero;
    std::size_t line;
};

struct Event {
    struct Assignment {
        std::size_t quantity;
        Id value;
    };

    std::string name;
    graph::Event timing; ///< All but the assignments.
    std::vector<Assignment> assignments{};
};

/// Formulas refer to quantities through `value_of` and `rate_of`.
struct Network {
    std::string origin;
    graph::Graph graph;
    std::vector<Quantity> quantities;
    std::unordered_map<std::string, std::size_t> index; ///< Of the quantities, by id.
    std::vector<Reaction> reactions;
    std::vector<AlgebraicRule> algebraic_rules;
    std::vector<Event> events;
    std::vector<model::Delay> delays;
    std::vector<std::string> warnings;
    bool counts_molecules = false; ///< For a stochastic run: species without rules are amounts.

    std::optional<std::size_t> find(const std::string& id) const {
        const auto found = index.find(id);
        return found != index.end() ? std::optional(found->second) : std::nullopt;
    }
    std::vector<std::string> ids() const {
        std::vector<std::string> all;
        all.reserve(quantities.size());
        for (const Quantity& quantity : quantities) {
            all.push_back(quantity.id);
        }
        return all;
    }
};

// Item i has symbols 2i and 2i + 1: a quantity in the name bank, a function's argument in another.
inline Id value_of(graph::Graph& graph, std::size_t i, graph::Bank bank = graph::Bank::name) {
    return graph.symbol(bank, 2 * i);
}
inline Id rate_of(graph::Graph& graph, std::size_t i, graph::Bank bank = graph::Bank::name) {
    return graph.symbol(bank, 2 * i + 1);
}
inline std::size_t item_of(const graph::Node& symbol) {
    return symbol.index() / 2;
}
inline bool is_rate(const graph::Node& symbol) {
    return symbol.index() % 2 == 1;
}

} // namespace odewire::sbml
