// The passes from a draft with every statement read to a finished system, in their order.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/constants.hpp"
#include "model/draft.hpp"

namespace odewire::model {

/// Joins variable ports to what they are bound to, and follows events' targets through bindings.
void connect_wires(Draft& draft);
/// The variable that a port is one with, after `connect_wires`.
Symbol& root_of(Symbol& symbol);

/// Refuses every name that is used in a way its kind does not allow.
void check_names(const Draft& draft);
/// Warns of `M.J = 2` where `m.J` was meant: a dotted name that leads to no instance, unread.
void warn_of_stray_definitions(const Draft& draft);
/// What an input with no value may have been meant as, after ": "; or nothing.
std::string advice_on_unset(const Draft& draft, const Symbol& input);

/// Leaves each term with a right side alone.
void solve_for_derivatives(Draft& draft);

/// Lists the variables with their summed rates, still in placeholders.
void list_variables(Draft& draft);
/// The state behind a variable or one of its lower derivatives. Fails if there is none.
std::size_t state_of(Symbol& variable, std::size_t primes, Span at);

/// Replaces an expression's placeholders.
using Inliner = std::function<Id(Id)>;

/// Gives each variable the initial value that holds, and the system its anchors.
void choose_initial_values(Draft& draft, Constants& constants, const Inliner& inline_names);

/// Does all of the above, and completes the draft's system.
void assemble(Draft& draft, Constants& constants);

} // namespace odewire::model
