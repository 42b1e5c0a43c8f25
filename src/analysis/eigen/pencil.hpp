// Sparse linear systems, and linear equations of motion in which some rows are algebraic.
#pragma once

#include <optional>

#include "analysis/eigen/sparse.hpp"
#include "linear/solver.hpp"

namespace odewire::analysis {

using ComplexVector = std::vector<Complex>;

/// The factors of one matrix after another. Its plan lasts while their pattern does.
class Factors {
public:
    explicit Factors(linear::Iteration iteration = linear::Iteration::never)
        : iteration_(iteration) {}

    /// False if the matrix is singular or not finite.
    bool factor(const Sparse& a);
    Vector solve(const Vector& right_side);

private:
    linear::Iteration iteration_;
    graph::Pattern pattern_;
    std::optional<linear::Solver> solver_;
};

/// M x' = A x, where M is diagonal, with 0 for an algebraic variable and 1 for any other.
struct Pencil {
    Sparse matrix;
    std::vector<bool> algebraic;
};

/// The ordinary equations that are left once the algebraic variables are solved for. If they
/// cannot be, the diagonal is NaN.
Block eliminated(const Pencil& pencil);

/// Solves (shift*M - A) x = b, or the same with the transpose of A.
class ShiftedSolver {
public:
    explicit ShiftedSolver(const Pencil& pencil, bool transposed = false)
        : pencil_(pencil), transposed_(transposed) {}

    /// False at an eigenvalue.
    bool factor(Complex shift);
    ComplexVector solve(const ComplexVector& right_side);

private:
    const Pencil& pencil_;
    bool transposed_;
    bool is_real_ = false;
    Factors factors_;
};

/// By inverse iteration, for an eigenvalue that is not zero. Its largest entry is 1, or all are
/// NaN. A left one is not conjugated.
ComplexVector eigenvector(const Pencil& pencil, Complex eigenvalue, bool left = false);

/// The same every time, of length 1, and with no symmetry that could hide a mode.
Vector irregular_vector(std::size_t size);

} // namespace odewire::analysis
