// MathML's constants, operators and functions, in terms of the graph's operations.
#pragma once

#include <span>

#include <sbml/math/ASTNodeType.h>

#include "graph/graph.hpp"
#include "sbml/libsbml.hpp"

namespace odewire::sbml {

/// `none` if SBML has no such operator, or none with this many operands.
graph::Id apply_operator(graph::Graph& graph, ASTNodeType_t type,
                         std::span<const graph::Id> operands);

} // namespace odewire::sbml
