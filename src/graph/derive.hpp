// Exact derivatives. A branch that is not taken never affects them, and jumps count as flat.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "graph/pattern.hpp"

namespace odewire::graph {

/// The derivative of each root along a direction. `seed` gives a symbol's derivative, or `none`
/// for zero. A derivative that is zero by structure is the constant 0.
std::vector<Id> derive_along(Graph& graph, std::span<const Id> roots,
                             const std::function<Id(Id symbol)>& seed);

/// The partial derivative of each root by one symbol.
std::vector<Id> derive(Graph& graph, std::span<const Id> roots, Id symbol);

struct Jacobian {
    Pattern pattern;
    std::vector<Id> entries; ///< In the pattern's order.
};

/// d roots[i] / d state[j] for a square system. The diagonal is always in the pattern. A long sum
/// costs its length, not its square.
Jacobian jacobian(Graph& graph, std::span<const Id> roots);

/// The same, but an expression that many variables feed and many roots read, such as a mean, is an
/// unknown of its own instead of a dense block. These sums form a border after the variables. Each
/// one's row is the gradient of (its expression - itself), in variables and earlier sums, so
/// eliminating them gives the plain Jacobian.
Jacobian bordered_jacobian(Graph& graph, std::span<const Id> roots);

/// The partial derivatives of each root by the symbols that count. A column is a symbol's id.
Jacobian gradients(Graph& graph, std::span<const Id> roots,
                   const std::function<bool(Id symbol)>& counts);

/// A forecast of a bordered Jacobian's entries, in linear time. It counts a variable again for
/// each way to reach it.
double forecast_entries(const Graph& graph, std::span<const Id> roots);

} // namespace odewire::graph
