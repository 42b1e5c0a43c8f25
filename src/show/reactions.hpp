// A system's reactions, made ready to be written.
#pragma once

#include <string>
#include <vector>

#include "show/printer.hpp"

namespace odewire::show {

/// Leaves the system only the reactions that the language can say, and its species only the terms
/// that those do not account for. Returns any remarks for the reader.
std::vector<std::string> separate_reactions(model::System& system);

/// "2*A + B -> C", with the names that the participants have.
std::string scheme_of(const model::Reaction& reaction, const Printer& printer, Notation notation);

/// Whether the reactions, written first, name the variables in their own order.
bool reactions_keep_order(const model::System& system);

} // namespace odewire::show
