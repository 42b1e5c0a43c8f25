// Which quantity each algebraic rule determines.
#pragma once

#include "sbml/network.hpp"

namespace odewire::sbml {

/// Marks those quantities. A rule that is linear in its own, once earlier ones are known, becomes
/// an assignment rule; the rest stay, as equations. Throws ModelError if a rule has none.
void assign_algebraic_rules(Network& network);

} // namespace odewire::sbml
