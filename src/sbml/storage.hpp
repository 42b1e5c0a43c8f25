// How a system holds each quantity. Translation and settings both go by this.
#pragma once

#include <cmath>
#include <string>

#include "sbml/network.hpp"

namespace odewire::sbml {

/// An algebraic rule determines it, by no formula.
inline bool is_unknown(const Quantity& quantity) {
    return quantity.algebraic && quantity.rule == none;
}

/// Without a rule, a quantity is a variable if this holds and otherwise an input.
inline bool is_variable(const Quantity& quantity) {
    return quantity.rate != none || quantity.reacts || is_unknown(quantity);
}

inline bool may_change(const Quantity& quantity) {
    return is_variable(quantity) || quantity.rule != none || quantity.assigned_by_event ||
           quantity.set_to_formula;
}

/// A species is held as its formulas mean it, which spares a division at each use, unless its
/// compartment has no size to divide by, or changes size: then it is the amount that is conserved.
inline bool holds_amount(const Network& network, const Quantity& species) {
    if (species.means_amount || species.rule != none || species.rate != none || species.algebraic) {
        return species.means_amount;
    }
    const Quantity& compartment = network.quantities[species.compartment];
    return network.counts_molecules || may_change(compartment) ||
           (network.graph.is_constant(compartment.initial) &&
            !std::isnormal(network.graph[compartment.initial].value()));
}

inline std::string species_name(const Quantity& species, bool amount) {
    return amount ? species.id : '[' + species.id + ']';
}

inline std::string held_name(const Network& network, const Quantity& quantity) {
    return quantity.kind == Kind::species ? species_name(quantity, holds_amount(network, quantity))
                                          : quantity.id;
}

} // namespace odewire::sbml
