#include "analysis/eigen/krylov.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include <Spectra/GenEigsSolver.h>

#include "analysis/eigen/rounding.hpp"
#include "analysis/eigen/schur.hpp"
#include "linear/solver.hpp"
#include "odewire/error.hpp"

namespace odewire::analysis {
namespace {

using Spectra::SortRule;

constexpr Eigen::Index krylov_size = 40;
constexpr Eigen::Index wanted_count = 8;
/// The edge of a mesh's spectrum is so crowded that no sensible number of restarts resolves it.
constexpr Eigen::Index most_restarts = 4;
constexpr double ritz_tolerance = 1e-8;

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

/// A linear map as Spectra takes it. Its thresholds are absolute, so `unit` should be the size of
/// the map's least eigenvalue of interest, or of its norm.
struct Operator {
    using Scalar = double;

    Eigen::Index rows() const { return static_cast<Eigen::Index>(size); }
    void perform_op(const double* x, double* y) const {
        std::ranges::transform(apply({x, x + size}), y, [&](double value) { return value / unit; });
        if (!std::isfinite(std::reduce(y, y + size))) {
            throw std::overflow_error("Spectra must never see NaN");
        }
    }

    std::size_t size;
    double unit;
    std::function<Vector(const Vector&)> apply;
};

/// The implicitly restarted Arnoldi method. Spectra itself withholds a Ritz value that has not
/// converged, though at a crowded edge that is the best estimate to be had.
class Arnoldi : Spectra::GenEigsSolver<Operator> {
public:
    using Complex = analysis::Complex; // The base hides it.

    /// Throws Error if the map has no finite values.
    Arnoldi(Operator& map, SortRule rule, Eigen::Index count = wanted_count,
            Eigen::Index size = krylov_size)
        : GenEigsSolver(map, count, size) {
        try {
            init(irregular_vector(map.size).data());
            compute(rule, most_restarts, ritz_tolerance, rule);
        } catch (const std::runtime_error&) {
            require_converged(Eigen::NumericalIssue);
        }
    }

    Complex foremost() const { return m_op.unit * m_ritz_val[0]; }

    /// The foremost first.
    std::vector<Complex> converged() const {
        std::vector<Complex> values;
        for (Eigen::Index k = 0; k < m_nev; ++k) {
            const double residual = std::abs(m_ritz_est[k]) * m_fac.f_norm();
            if (residual < ritz_tolerance * std::abs(m_ritz_val[k])) {
                values.push_back(m_op.unit * m_ritz_val[k]);
            }
        }
        return values;
    }
};

/// The estimate of the nearest, then others that have converged. None if the shifted matrix is
/// singular.
std::vector<Complex> eigenvalues_near(const Sparse& a, double shift) {
    Resolvent resolvent(a, shift);
    Operator map{a.size(), 1 / a.norm(), std::ref(resolvent)};
    std::vector<Complex> values;
    try {
        const Arnoldi arnoldi(map, SortRule::LargestMagn);
        values = arnoldi.converged();
        if (values.empty() || values[0] != arnoldi.foremost()) {
            values.insert(values.begin(), arnoldi.foremost());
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
    Operator map{a.size(), a.norm(), [&](const Vector& x) { return a * x; }};
    std::vector<Complex> values{Arnoldi(map, SortRule::LargestMagn).foremost()};
    // Where eigenvalues crowd at the edge the estimate falls short, which would overstate the
    // stable step. A look back from just outside corrects it.
    if (values[0].imag() == 0) {
        const std::vector<Complex> sharper = eigenvalues_near(a, 1.002 * values[0].real());
        if (!sharper.empty() && sharper[0].imag() == 0 &&
            std::abs(sharper[0]) > std::abs(values[0])) {
            values[0] = sharper[0];
        }
    }
    std::ranges::copy(Arnoldi(map, SortRule::LargestReal).converged(), std::back_inserter(values));
    if (!symmetric) {
        std::ranges::copy(Arnoldi(map, SortRule::LargestImag).converged(),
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
    Operator map{pencil.matrix.size(), 1 / pencil.matrix.norm(), [&](Vector x) {
                     for (std::size_t i = 0; i < x.size(); ++i) {
                         x[i] = pencil.algebraic[i] ? 0 : x[i];
                     }
                     return factors.solve(x);
                 }};
    const auto wanted = static_cast<Eigen::Index>(count);
    std::vector<Complex> values =
        Arnoldi(map, SortRule::LargestMagn, wanted, 2 * wanted + 8).converged();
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
