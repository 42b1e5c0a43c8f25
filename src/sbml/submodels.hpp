// What a model needs before and after libSBML flattens it, for its meaning to stay the same.
#pragma once

#include <string>

#include <sbml/Model.h>

#include "sbml/libsbml.hpp"

namespace odewire::sbml {

/// The name of a function that means rateOf. libSBML lets the real one take only an identifier.
constexpr const char* rate_of_any = "rateOf()";

/// For each model that takes part, before any is instantiated. `rescales_time` says that some
/// submodel has a time conversion factor. Throws ModelError.
void prepare_for_flattening(Model& model, const std::string& path, bool rescales_time);

/// For each of them once all are prepared. Throws ModelError.
void check_replacements(Model& model, const std::string& path);

/// For the flat model: undoes the renaming of local parameters, where that hides nothing.
void restore_local_names(Model& model);

} // namespace odewire::sbml
