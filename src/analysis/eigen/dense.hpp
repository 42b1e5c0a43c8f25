// Eigen's dense matrices. It is slow to compile, so few headers include this one.
#pragma once

#include <Eigen/Core>

#include "analysis/eigen/sparse.hpp"

namespace odewire::analysis {

using Matrix = Eigen::MatrixXd;
using ComplexMatrix = Eigen::MatrixXcd;

inline Matrix to_dense(const Sparse& a) {
    const auto n = static_cast<Eigen::Index>(a.size());
    Matrix result = Matrix::Zero(n, n);
    a.for_each([&](Index i, Index j, double value) { result(i, j) = value; });
    return result;
}

} // namespace odewire::analysis
