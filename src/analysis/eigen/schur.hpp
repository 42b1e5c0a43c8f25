// Eigenvalues of a small block, to the accuracy that its entries allow, and invariant subspaces.
#pragma once

#include <vector>

#include "analysis/eigen/dense.hpp"

namespace odewire::analysis {

/// An entry whose terms cancel to within `tolerance` becomes zero.
ComplexMatrix product(const ComplexMatrix& a, const ComplexMatrix& b, double tolerance);

/// T = X D inverse(X), where all three are upper triangular and D links only equal labels.
struct Separation {
    ComplexMatrix x;
    ComplexMatrix x_inverse;
    ComplexMatrix d;
};

/// Diagonal entries of T with different labels must differ.
Separation separate(const ComplexMatrix& t, const std::vector<Index>& label, double tolerance = 0);

struct Eigenvalue {
    Complex value;
    double error = 0;
};

/// A = right T left, with T upper triangular, and right and left each other's inverse.
struct Schur {
    ComplexMatrix t{};
    ComplexMatrix right{};
    ComplexMatrix left{};
    double norm = 0; ///< Of T, whose rounding is relative to it.
    /// For each diagonal entry. Those that rounding has split are one value again.
    std::vector<Eigenvalue> eigenvalues;
};

/// Entries of the balanced Schur vectors that are smaller than `negligible` become zero.
Schur schur_form(Sparse block, double negligible = 0);

/// Defective eigenvalues converge slowly, and Eigen's default allows only 40 sweeps for each.
Eigen::Index most_qr_sweeps(const Sparse& a);
/// Throws Error for anything but success.
void require_converged(Eigen::ComputationInfo info);

} // namespace odewire::analysis
