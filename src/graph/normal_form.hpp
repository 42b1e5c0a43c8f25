// Telling when two expressions are zero together, however they were written.
#pragma once

#include <optional>

#include "graph/polynomial.hpp"

namespace odewire::graph {

/// An expression multiplied out, and divided by its leading coefficient. It only classifies: what
/// runs is still what the user wrote.
class NormalForm {
public:
    NormalForm(const Graph& graph, Id id);

    /// What it was divided by.
    double scale() const { return scale_; }
    const Polynomial& terms() const { return terms_; }

    /// Whether the two differ by a constant factor alone, to the rounding of their coefficients.
    bool matches(const NormalForm& other) const;
    /// Forms that match have the same `shape`, and a `position` within `slack` of each other's.
    std::size_t shape() const;
    double position() const;
    static constexpr double slack = 1e-13;

    /// This over another, if that is a single term.
    std::optional<Term> over(const NormalForm& other) const;

private:
    Polynomial terms_;
    double scale_ = 1;
    double rounding_; // Relative, in a coefficient.
};

} // namespace odewire::graph
