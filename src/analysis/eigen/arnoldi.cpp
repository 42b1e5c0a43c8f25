#include "analysis/eigen/arnoldi.hpp"

#include <algorithm>

#include <Eigen/Eigenvalues>

#include "analysis/eigen/pencil.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/eigen/schur.hpp"

namespace odewire::analysis {
namespace {

/// The edge of a mesh's spectrum is so crowded that no sensible number of restarts resolves it.
constexpr int most_restarts = 4;
constexpr double ritz_tolerance = 1e-8;

Eigen::VectorXd as_column(const Vector& x) {
    return Eigen::VectorXd::Map(x.data(), static_cast<Eigen::Index>(x.size()));
}

/// One step of Francis's QR iteration, with `shift` and its conjugate, on each unreduced block of
/// the Hessenberg matrix `h`. Multiplies `q` by the step's orthogonal matrix.
void qr_step(Matrix& h, Matrix& q, Complex shift) {
    const Eigen::Index n = h.rows();
    for (Eigen::Index k = 1; k < n; ++k) {
        if (std::abs(h(k, k - 1)) <= epsilon * (std::abs(h(k - 1, k - 1)) + std::abs(h(k, k)))) {
            h(k, k - 1) = 0;
        }
    }
    const bool pair = shift.imag() != 0;
    Eigen::VectorXd room(n);
    for (Eigen::Index k = 0; k + 1 < n; ++k) {
        const Eigen::Index span = std::min<Eigen::Index>(pair ? 3 : 2, n - k);
        Eigen::VectorXd bulge = Eigen::VectorXd::Zero(span);
        if (k > 0) {
            bulge = h.col(k - 1).segment(k, span);
        }
        const bool starts_block = bulge.isZero(0);
        if (starts_block) {
            Matrix shifted = h.block(k, k, span, span);
            shifted.diagonal().array() -= shift.real();
            bulge = shifted.col(0);
            if (pair) {
                bulge = shifted * bulge;
                bulge[0] += shift.imag() * shift.imag();
            }
        }
        double weight = 0;
        double length = 0;
        Eigen::VectorXd mirror(span - 1);
        bulge.makeHouseholder(mirror, weight, length);
        h.block(k, 0, span, n).applyHouseholderOnTheLeft(mirror, weight, room.data());
        h.block(0, k, n, span).applyHouseholderOnTheRight(mirror, weight, room.data());
        q.block(0, k, n, span).applyHouseholderOnTheRight(mirror, weight, room.data());
        if (!starts_block) {
            h.col(k - 1).segment(k + 1, span - 1).setZero();
        }
    }
}

struct Ritz {
    Complex value;
    bool converged;
};

/// A V = V H + f e', where V has orthonormal columns, to which f is orthogonal, H is Hessenberg,
/// and e is the last unit vector. A is the map over `unit()`, so that no square overflows.
class Decomposition {
public:
    Decomposition(const LinearMap& map, Eigen::Index room)
        : map_(map), v_(map.size, room), h_(Matrix::Zero(room, room)) {
        // A start in the map's range leaves out the zero eigenvalues of algebraic equations.
        f_ = image(as_column(irregular_vector(map.size)));
        if (const double length = f_.stableNorm(); length > 0) {
            unit_ = length;
            f_ /= length;
        }
        extend(0);
    }

    double unit() const { return unit_; }

    /// Each value with a positive imaginary part comes just before its conjugate.
    std::vector<Ritz> ritz_values() const {
        const Eigen::EigenSolver<Matrix> solver(h_);
        require_converged(solver.info());
        const ComplexMatrix vectors = solver.eigenvectors();
        const double leak = f_.norm();
        std::vector<Ritz> values;
        for (Eigen::Index k = 0; k < h_.rows(); ++k) {
            const Complex value = solver.eigenvalues()[k];
            const double residual = leak * std::abs(vectors(h_.rows() - 1, k));
            values.push_back({value, residual < ritz_tolerance * std::abs(value)});
        }
        return values;
    }

    /// Filters out the modes of these Ritz values, and builds the basis up again.
    void restart(std::span<const Ritz> unwanted) {
        const Eigen::Index room = h_.rows();
        const Eigen::Index kept = room - std::ssize(unwanted);
        Matrix q = Matrix::Identity(room, room);
        for (const Ritz& ritz : unwanted) {
            if (ritz.value.imag() >= 0) {
                qr_step(h_, q, ritz.value);
            }
        }
        const Matrix turned = v_ * Matrix(q.leftCols(kept + 1));
        v_.leftCols(kept) = turned.leftCols(kept);
        f_ = turned.col(kept) * h_(kept, kept - 1) + f_ * q(room - 1, kept - 1);
        h_.rightCols(room - kept).setZero();
        h_.col(kept - 1).head(kept) += orthogonalize(kept);
        extend(kept);
    }

private:
    Eigen::VectorXd image(const Eigen::VectorXd& x) const {
        Eigen::VectorXd y = as_column(map_.apply({x.begin(), x.end()})) / unit_;
        require_converged(y.allFinite() ? Eigen::Success : Eigen::NumericalIssue);
        return y;
    }

    /// Takes from f its parts along the first columns of V, and returns them. A pass that cancels
    /// much is repeated (Daniel, Gragg, Kaufman and Stewart, 1976); if all do, f lay in their span.
    Eigen::VectorXd orthogonalize(Eigen::Index columns) {
        const auto basis = v_.leftCols(columns);
        Eigen::VectorXd parts = Eigen::VectorXd::Zero(columns);
        for (int pass = 0; pass < 4; ++pass) {
            const double before = f_.norm();
            const Eigen::VectorXd along = basis.transpose() * f_;
            f_.noalias() -= basis * along;
            parts += along;
            if (f_.norm() > 0.7 * before) {
                return parts;
            }
        }
        f_.setZero();
        return parts;
    }

    void extend(Eigen::Index from) {
        for (Eigen::Index k = from; k < h_.rows(); ++k) {
            const double leak = f_.norm();
            if (k > 0) {
                h_(k, k - 1) = leak;
            }
            if (leak == 0) { // The basis spans an invariant subspace, so any new direction will do.
                f_ = as_column(irregular_vector(map_.size + k + 1)).tail(v_.rows());
                orthogonalize(k);
            }
            v_.col(k) = f_.normalized();
            f_ = image(v_.col(k));
            h_.col(k).head(k + 1) = orthogonalize(k + 1);
        }
    }

    const LinearMap& map_;
    double unit_ = 1;
    Matrix v_;
    Matrix h_;
    Eigen::VectorXd f_;
};

double prominence(Complex value, Foremost order) {
    return order == Foremost::size        ? std::abs(value)
           : order == Foremost::real_part ? value.real()
                                          : std::abs(value.imag());
}

} // namespace

RitzValues arnoldi(const LinearMap& map, Foremost order, Index wanted, Index room) {
    Decomposition decomposition(map, room);
    for (int restarts = 0;; ++restarts) {
        std::vector<Ritz> values = decomposition.ritz_values();
        std::ranges::stable_sort(values, std::greater{},
                                 [&](const Ritz& ritz) { return prominence(ritz.value, order); });
        RitzValues found{decomposition.unit() * values[0].value, {}};
        for (const Ritz& ritz : std::span(values).first(wanted)) {
            if (ritz.converged) {
                found.converged.push_back(decomposition.unit() * ritz.value);
            }
        }
        if (found.converged.size() == wanted || restarts == most_restarts) {
            return found;
        }
        // Keeping more as more converge widens the gap between the rest and the first shift.
        std::size_t kept =
            wanted + std::min<std::size_t>(found.converged.size(), (room - wanted) / 2);
        kept += values[kept].value.imag() < 0 ? 1 : 0;
        decomposition.restart(std::span(values).subspan(kept));
    }
}

} // namespace odewire::analysis
