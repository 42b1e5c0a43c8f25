// Dense matrices, and the two decompositions that we take from Eigen.
#pragma once

#include <cstddef>
#include <vector>

namespace odewire::analysis {

/// A square matrix, stored by columns.
template <class Number> struct Square {
    explicit Square(std::size_t n = 0) : size(n), values(n * n) {}

    Number& operator()(std::size_t i, std::size_t j) { return values[j * size + i]; }
    const Number& operator()(std::size_t i, std::size_t j) const { return values[j * size + i]; }

    std::size_t size;
    std::vector<Number> values;
};

using Matrix = Square<double>;

/// A = Q T Q' with Q orthogonal and T upper triangular but for a 2x2 block for each complex pair.
struct RealSchur {
    Matrix t;
    Matrix q; ///< Empty unless asked for.
};

/// Both throw Error if the iteration does not converge.
RealSchur real_schur(const Matrix& a, bool with_q);
std::vector<double> symmetric_eigenvalues(const Matrix& a);

} // namespace odewire::analysis
