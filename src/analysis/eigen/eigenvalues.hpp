// All the eigenvalues of a block, by dense methods. Each throws Error if it does not converge.
#pragma once

#include "analysis/eigen/sparse.hpp"

namespace odewire::analysis {

/// To the accuracy that the entries allow, at several times the cost.
std::vector<Complex> refined_eigenvalues(const Sparse& a);

// The errors of these are relative to the matrix's norm.
std::vector<Complex> plain_eigenvalues(const Sparse& a);
std::vector<Complex> symmetric_eigenvalues(const Sparse& a);

/// The shortest x that brings A x nearest to b. What is below `negligible` times A's norm is zero.
Vector shortest_solution(const Sparse& a, const Vector& b, double negligible);

} // namespace odewire::analysis
