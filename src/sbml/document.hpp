// libSBML's reading and flattening. It has global state: callers take turns.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <sbml/SBMLDocument.h>

#include "language/parser.hpp"
#include "sbml/libsbml.hpp"

namespace odewire::sbml {

/// A document that has a model, with any submodels flattened into it. Throws ModelError.
std::unique_ptr<SBMLDocument> read_document(std::string_view bytes, const std::string& origin,
                                            const language::FileReader& read,
                                            std::vector<std::string>& warnings);

} // namespace odewire::sbml
