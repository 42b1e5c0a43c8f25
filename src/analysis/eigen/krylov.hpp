// What products with a sparse matrix and solves with it can tell about its eigenvalues.
#pragma once

#include "analysis/eigen/pencil.hpp"

namespace odewire::analysis {

/// The eigenvalue of largest size, then any that stand out as the fastest to grow or to swing.
std::vector<Complex> outer_eigenvalues(const Sparse& a, bool symmetric);

/// A few of the eigenvalues nearest to zero.
std::vector<Complex> inner_eigenvalues(const Sparse& a);

/// Up to `count` eigenvalues, for a pencil that has well over twice as many. None if zero is one.
/// `factors` is room for the work, which is quicker if it has served the same pattern.
std::vector<Complex> nearest_to_zero(const Pencil& pencil, std::size_t count, Factors& factors);

/// Each variable's share in a mode: the product of its entries in the left and right eigenvectors,
/// which no change of units affects (Pérez-Arriaga, Verghese and Schweppe, 1982).
Vector participation(const Sparse& a, Complex eigenvalue);

} // namespace odewire::analysis
