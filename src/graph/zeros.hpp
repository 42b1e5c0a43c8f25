// Factoring out the zero of an expression: sin(u) is u*sinc(u), and 1 - exp(u) is -u*exprel(u).
#pragma once

#include <optional>

#include "graph/graph.hpp"

namespace odewire::graph {

/// An expression as root*cofactor. The cofactor is finite and not zero where the root is zero, and
/// nothing cancels in it there.
struct Zero {
    Id root = none;
    Id cofactor = none;
    Id valid = none; ///< A condition on the inputs, unless it always holds.
};

/// Empty unless the node is a function with a zero, or a difference of exponentials, logarithms,
/// square roots or a cosine that has one.
std::optional<Zero> factor_zero(Graph& graph, Id id);

/// Both of two conditions, either of which may be `none`.
Id both(Graph& graph, Id a, Id b);

/// The u of u^2 or u*u, or `none`.
Id squared_in(const Graph& graph, Id id);

} // namespace odewire::graph
