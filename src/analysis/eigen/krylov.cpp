#include "analysis/eigen/krylov.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "analysis/eigen/arnoldi.hpp"
#include "analysis/eigen/rounding.hpp"
#include "linear/solver.hpp"
#include "odewire/error.hpp"

namespace odewire::analysis {
namespace {

/// Multiplies by inverse(shift*I - A). The result is NaN if that does not exist.
class Resolvent {
public:
    Resolvent(const Sparse& a, double shift)
        : plan_(a.pattern), solver_(plan_), regular_(solver_.factor(a.values, shift)) {}

    Vector operator()(const Vector& x) {
        Vector y(x.size(), missing);
        if (regular_) {
            solver_.solve(x.data(), y.data());
        }
        return y;
    }

private:
    linear::Plan plan_;
    linear::Solver solver_;
    bool regular_;
};

/// The estimate of the nearest, then others that have converged. None if the shifted matrix is
/// singular.
std::vector<Complex> eigenvalues_near(const Sparse& a, double shift) {
    Resolvent resolvent(a, shift);
    std::vector<Complex> values;
    try {
        const RitzValues found = arnoldi({a.size(), std::ref(resolvent)}, Foremost::size);
        values = found.converged;
        if (values.empty() || values[0] != found.foremost) {
            values.insert(values.begin(), found.foremost);
        }
    } catch (const Error&) {
        return {};
    }
    for (Complex& value : values) {
        value = shift - 1.0 / value;
    }
    return values;
}

} // namespace

std::vector<Complex> outer_eigenvalues(const Sparse& a, bool symmetric) {
    const LinearMap map{a.size(), [&](const Vector& x) { return a * x; }};
    std::vector<Complex> values{arnoldi(map, Foremost::size).foremost};
    // Where eigenvalues crowd at the edge the estimate falls short, which would overstate the
    // stable step. A look back from just outside corrects it.
    if (values[0].imag() == 0) {
        const std::vector<Complex> sharper = eigenvalues_near(a, 1.002 * values[0].real());
        if (!sharper.empty() && sharper[0].imag() == 0 &&
            std::abs(sharper[0]) > std::abs(values[0])) {
            values[0] = sharper[0];
        }
    }
    std::ranges::copy(arnoldi(map, Foremost::real_part).converged, std::back_inserter(values));
    if (!symmetric) {
        std::ranges::copy(arnoldi(map, Foremost::imaginary_part).converged,
                          std::back_inserter(values));
    }
    return values;
}

std::vector<Complex> inner_eigenvalues(const Sparse& a) {
    // Just off zero, since conservation laws make the matrix singular.
    const double norm = a.norm();
    std::vector<Complex> values = eigenvalues_near(a, 1e-13 * norm);
    const auto zeros = std::erase_if(
        values, [&](Complex value) { return std::abs(value) <= 16 * epsilon * norm; });
    if (zeros > 0) {
        values.emplace_back(0);
    }
    return values;
}

std::vector<Complex> nearest_to_zero(const Pencil& pencil, std::size_t count, Factors& factors) {
    if (!factors.factor(pencil.matrix)) {
        return {};
    }
    const LinearMap map{pencil.matrix.size(), [&](Vector x) {
                            for (std::size_t i = 0; i < x.size(); ++i) {
                                x[i] = pencil.algebraic[i] ? 0 : x[i];
                            }
                            return factors.solve(x);
                        }};
    const auto wanted = static_cast<Index>(count);
    std::vector<Complex> values = arnoldi(map, Foremost::size, wanted, 2 * wanted + 8).converged;
    for (Complex& value : values) {
        value = 1.0 / value;
    }
    return values;
}

Vector participation(const Sparse& a, Complex eigenvalue) {
    if (a.size() == 1) {
        return {1};
    }
    const Pencil pencil{a, std::vector<bool>(a.size())};
    const ComplexVector right = eigenvector(pencil, eigenvalue);
    const ComplexVector left = eigenvector(pencil, eigenvalue, true);
    Vector shares(a.size());
    for (std::size_t i = 0; i < shares.size(); ++i) {
        shares[i] = std::abs(left[i]) * std::abs(right[i]);
    }
    const double total = std::reduce(shares.begin(), shares.end());
    for (double& share : shares) {
        share = total > 0 ? share / total : 0;
    }
    return shares;
}

} // namespace odewire::analysis
