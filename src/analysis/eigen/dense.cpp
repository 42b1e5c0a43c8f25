#include "analysis/eigen/dense.hpp"

#include <Eigen/Eigenvalues>

#include "odewire/error.hpp"

namespace odewire::analysis {
namespace {

Eigen::MatrixXd to_eigen(const Matrix& a) {
    const auto n = static_cast<Eigen::Index>(a.size);
    return Eigen::Map<const Eigen::MatrixXd>(a.values.data(), n, n);
}

Matrix from_eigen(const Eigen::MatrixXd& a) {
    Matrix result(a.rows());
    std::copy_n(a.data(), result.values.size(), result.values.begin());
    return result;
}

void require_converged(Eigen::ComputationInfo info) {
    if (info != Eigen::Success) {
        throw Error("the iteration for the Jacobian's eigenvalues did not converge");
    }
}

} // namespace

RealSchur real_schur(const Matrix& a, bool with_q) {
    Eigen::RealSchur<Eigen::MatrixXd> schur;
    // Defective eigenvalues converge slowly, and the default allows only 40 sweeps for each.
    schur.setMaxIterations(static_cast<Eigen::Index>(1000 + 100 * a.size));
    schur.compute(to_eigen(a), with_q);
    require_converged(schur.info());
    return {from_eigen(schur.matrixT()), with_q ? from_eigen(schur.matrixU()) : Matrix()};
}

std::vector<double> symmetric_eigenvalues(const Matrix& a) {
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(to_eigen(a),
                                                                Eigen::EigenvaluesOnly);
    require_converged(solver.info());
    return {solver.eigenvalues().begin(), solver.eigenvalues().end()};
}

} // namespace odewire::analysis
