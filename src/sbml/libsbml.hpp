// libSBML is built with a namespace or without. This makes its names global either way.
#pragma once

#include <sbml/common/libsbml-namespace.h>

LIBSBML_CPP_NAMESPACE_USE
