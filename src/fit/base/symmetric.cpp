#include "fit/base/symmetric.hpp"

#include <Eigen/Eigenvalues>

namespace odewire::fit {

Spectrum spectrum_of(const Square& symmetric) {
    const auto n = static_cast<Eigen::Index>(symmetric.size());
    Spectrum spectrum{std::vector<double>(symmetric.size()), Square(symmetric.size())};
    if (n > 0) {
        const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
            Eigen::Map<const Eigen::MatrixXd>(symmetric.entries().data(), n, n));
        std::copy_n(solver.eigenvalues().data(), n, spectrum.values.data());
        std::copy_n(solver.eigenvectors().data(), n * n, &spectrum.vectors(0, 0));
    }
    return spectrum;
}

} // namespace odewire::fit
