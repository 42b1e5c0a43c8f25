#include "analysis/eigen/eigenvalues.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include "analysis/eigen/schur.hpp"

namespace odewire::analysis {

std::vector<Complex> refined_eigenvalues(const Sparse& a) {
    std::vector<Complex> values;
    for (const Eigenvalue& eigenvalue : schur_form(a).eigenvalues) {
        values.push_back(eigenvalue.value);
    }
    return values;
}

std::vector<Complex> plain_eigenvalues(const Sparse& a) {
    Eigen::EigenSolver<Matrix> solver;
    solver.setMaxIterations(most_qr_sweeps(a));
    require_converged(solver.compute(to_dense(a), false).info());
    return {solver.eigenvalues().begin(), solver.eigenvalues().end()};
}

std::vector<Complex> symmetric_eigenvalues(const Sparse& a) {
    const Eigen::SelfAdjointEigenSolver<Matrix> solver(to_dense(a), Eigen::EigenvaluesOnly);
    require_converged(solver.info());
    return {solver.eigenvalues().begin(), solver.eigenvalues().end()};
}

Vector shortest_solution(const Sparse& a, const Vector& b, double negligible) {
    Eigen::CompleteOrthogonalDecomposition<Matrix> factors;
    factors.setThreshold(negligible).compute(to_dense(a));
    const Eigen::VectorXd x = factors.solve(Eigen::VectorXd::Map(b.data(), std::ssize(b)));
    return {x.begin(), x.end()};
}

} // namespace odewire::analysis
