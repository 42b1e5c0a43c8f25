// The door to both formats: the model language, and SBML in a module that is opened on demand.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "model/flatten.hpp"

namespace odewire::api {

/// A model from a file's bytes, whose content alone tells the format. `origin` names it in
/// messages and anchors relative paths. `read` gives the files that it names.
std::shared_ptr<const model::Source> source_from_bytes(std::string_view bytes,
                                                       const std::string& origin,
                                                       const language::FileReader& read);

} // namespace odewire::api

/// The one symbol of the SBML module. Throws ModelError.
extern "C" void odewire_read_sbml(std::string_view bytes, const std::string& origin,
                                  const odewire::language::FileReader& read,
                                  std::shared_ptr<const odewire::model::Source>& source);
