// Expressions multiplied out, so that equal terms can be recognised however they were written.
#pragma once

#include <compare>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace odewire::graph {

/// A power of a symbol, or of any expression that cannot be multiplied out.
struct Factor {
    Id base = none;
    int power = 1;

    // NOLINTNEXTLINE(modernize-use-nullptr): it sees the 0 in the generated comparison.
    auto operator<=>(const Factor&) const = default;
};

struct Term {
    double coefficient = 0;
    std::vector<Factor> factors{}; ///< Sorted, with no base twice.
    Id origin = none;              ///< The part of the expression that it came from.
};

/// No two terms have the same factors.
using Polynomial = std::vector<Term>;

/// What goes into the coefficients. All else is a factor.
struct Numbers {
    /// If given, all that depends on the inputs alone.
    const std::vector<double>* inputs = nullptr;
    /// Only small whole numbers, which add up without rounding.
    bool whole = false;
};

/// `if c then a else b` counts as c*a + (not c)*b.
std::vector<Polynomial> expand(Graph& graph, std::span<const Id> roots, Numbers numbers = {});

/// The same for one expression, in bounded time: only its top few dozen nodes are opened, and no
/// choice is.
Polynomial expand_top(const Graph& graph, Id root);

/// The product of two polynomials, one of them a single term.
Polynomial scaled(Polynomial terms, const Term& factor);
Term inverse(Term term);
/// A term as an expression.
Id build(Graph& graph, const Term& term);

} // namespace odewire::graph
