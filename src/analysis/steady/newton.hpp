// Newton's method for a state of rest.
#pragma once

#include <optional>

#include "analysis/common/conservation.hpp"
#include "analysis/eigen/pencil.hpp"

namespace odewire::analysis {

/// For each law or invariant, a redundant rate gives way to the law itself, so the matrix is
/// regular and every iterate keeps the totals of `start`.
class Newton {
public:
    Newton(const VectorField& field, const std::vector<Law>& laws, Point start);

    /// The equilibrium that damped steps from `x` lead to, if any.
    std::optional<Vector> solve(Vector x);
    /// The state without its rounding, if its rates are zero but for rounding. `sizes` are how
    /// large each variable has been, which tells a zero from a small value.
    std::optional<Vector> at_rest(const Vector& x, const Vector& sizes) const;

private:
    Point point(const Vector& x) const { return {start_.time, x, start_.inputs}; }
    std::vector<Law> all_laws(const Vector& x) const;
    /// Returns whether the choice has changed.
    bool choose_rows(const Vector& x);
    Vector residual(const Vector& x) const;
    Sparse matrix(const Vector& x) const;
    Vector correction(const Vector& x);
    /// Returns the fraction of the step that it took.
    double advance(Vector& x, const Vector& step);
    bool is_balanced(const Vector& x) const;

    const VectorField& field_;
    const std::vector<Law>& laws_;
    Point start_;
    std::vector<Index> rows_; // Those that the laws take.
    Factors factors_{linear::Iteration::where_cheaper};
};

/// A guess for Newton's method, from ever longer steps of backward Euler. These follow the flow
/// where Newton's own would go astray, keep amounts positive, and damp even a growing oscillation.
Vector relaxed(const VectorField& field, Point point);

/// Raises each size to that of the value, where that is larger.
void widen(Vector& sizes, const Vector& values);

} // namespace odewire::analysis
