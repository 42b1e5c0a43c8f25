// From equations as they were written to a system that the solver takes.
//
// 1. Unknowns that enter with constant coefficients are eliminated, which takes most of a network
//    away and shows what is singular in its numbers alone (elimination.hpp).
// 2. What then ties the states is differentiated, until the index is 1 (index.cpp).
// 3. Small linear blocks become formulas, and the others algebraic variables (blocks.cpp).
// 4. The start, and each event that disturbs a constraint, become calls of a search (start.cpp).
#pragma once

#include <memory>

#include "model/system.hpp"

namespace odewire::structure {

/// Every variable of the result has a rate or, if it is listed as algebraic, a residual in its
/// place. The written variables that it lacks are outputs. An initial value that is solved together
/// with others comes from an input named "x(0)", or "x(0)~" for a guess. Throws ModelError.
model::System reduce(const std::shared_ptr<const model::System>& written);

} // namespace odewire::structure
