// A whole system as text.
#pragma once

#include <string>

#include "model/diagram.hpp"
#include "model/system.hpp"

namespace odewire::show {

/// A model in the language that runs to the same result. Throws ModelError, naming whatever the
/// language cannot say.
std::string as_model(model::System system);
std::string as_latex(model::System system);
std::string as_ports(const model::System& system);
std::string as_jacobian(model::System system);
/// CSV, with a row for each species and a column for each reaction.
std::string as_stoichiometry(model::System system);
std::string as_json(const model::System& system);
std::string as_graphviz(const model::Diagram& diagram);

} // namespace odewire::show
