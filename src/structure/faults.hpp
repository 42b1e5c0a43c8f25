// Says what is wrong with a set of equations, in the terms in which they were written.
#pragma once

#include <span>
#include <string>

#include "model/system.hpp"

namespace odewire::structure {

/// Throws ModelError unless each variable can be given an equation of its own.
void check_matching(const model::System& written);
/// For equations that have turned out to have no single solution. `otherwise` is the message if
/// that is not so wherever they are taken.
[[noreturn]] void refuse_equations(
    const model::System& written,
    const std::string& otherwise = "the equations do not determine their unknowns: some repeat or "
                                   "contradict others, or the index is too high to be reduced");
[[noreturn]] void refuse_at(const model::Origin& origin, const std::string& message);

/// An equation's place, its text and its instance, on one line.
std::string describe(const model::Origin& origin);

} // namespace odewire::structure
