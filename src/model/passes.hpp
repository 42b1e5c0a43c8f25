// The passes from a draft with every statement read to a finished system, in their order.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graph/rewrite.hpp"
#include "model/constants.hpp"
#include "model/draft.hpp"

namespace odewire::model {

/// Makes variables of the species of reactions, but for those that are held.
void find_species(Draft& draft);
/// Gives the system its reactions, and each species its terms, after `connect_wires`.
void list_reactions(Draft& draft);

/// Joins variable ports to what they are bound to, and follows events' targets through bindings.
void connect_wires(Draft& draft);
/// The variable that a port is one with, after `connect_wires`.
Symbol& root_of(Symbol& symbol);

/// What an input port is bound to, if that is a name.
Symbol& behind(Draft& draft, Symbol& symbol);

/// Adds the equations of connections, and of ports that are left open.
void connect_ports(Draft& draft);
/// Does that, and decides whether the system is implicit. If so, it turns rate equations that are
/// not solved into general ones, and makes variables of the names that those differentiate.
void gather_equations(Draft& draft);

/// Refuses every name that is used in a way its kind does not allow.
void check_names(const Draft& draft);
/// Warns of `M.J = 2` where `m.J` was meant: a dotted name that leads to no instance, unread.
void warn_of_stray_definitions(const Draft& draft);
/// What an input with no value may have been meant as, after ": "; or nothing.
std::string advice_on_unset(const Draft& draft, const Symbol& input);

/// Replaces the placeholders of work that had to wait.
graph::Definitions pending_definitions(Draft& draft);
/// Leaves each term with a right side alone.
void solve_for_derivatives(Draft& draft);

/// Lists the variables with their summed rates, still in placeholders.
void list_variables(Draft& draft);
/// Likewise the general equations.
void list_equations(Draft& draft);
/// The state behind a variable or one of its lower derivatives. Fails if there is none.
std::size_t state_of(Symbol& variable, std::size_t primes, Span at);

/// Replaces an expression's placeholders.
using Inliner = std::function<Id(Id)>;

/// Gives each variable the initial value that holds, and the system its anchors.
void choose_initial_values(Draft& draft, Constants& constants, const Inliner& inline_names);

/// Derivatives need each other, so the model must be built again as an implicit one.
struct DerivativeRing : std::exception {};

/// Does all of the above, and completes the draft's system.
void assemble(Draft& draft, Constants& constants);

} // namespace odewire::model
