// Bringing a system from another front end within what the language can say.
#pragma once

#include <string>
#include <vector>

#include "model/system.hpp"

namespace odewire::show {

/// Gives a new output to each delayed value that has no name by which its past could be read.
void name_delayed_values(model::System& system);

/// Respells names and restates events. Returns remarks on what changed. Throws ModelError, naming
/// all that cannot be said.
std::vector<std::string> fit_to_language(model::System& system);

} // namespace odewire::show
