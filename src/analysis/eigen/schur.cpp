#include "analysis/eigen/schur.hpp"

#include <algorithm>
#include <numeric>

#include <Eigen/Eigenvalues>

#include "analysis/eigen/rounding.hpp"
#include "odewire/error.hpp"

namespace odewire::analysis {
namespace {

/// How many roundings of a matrix's norm its computed eigenvalues may be apart and yet be equal.
constexpr double splitting = 32;

/// The upper eigenvalue of the 2x2 block at (k, k).
Complex pair_at(const Matrix& t, Index k) {
    const double half_gap = (t(k, k) - t(k + 1, k + 1)) / 2;
    const double size =
        std::max({std::abs(half_gap), std::abs(t(k, k + 1)), std::abs(t(k + 1, k))});
    const double square =
        (half_gap / size) * (half_gap / size) + (t(k, k + 1) / size) * (t(k + 1, k) / size);
    return t(k + 1, k + 1) + half_gap + size * std::sqrt(Complex(square));
}

/// The real Schur form, with each 2x2 block rotated to a triangle. So real eigenvalues stay real.
void make_triangular(const Sparse& a, ComplexMatrix& t, ComplexMatrix& q) {
    Eigen::RealSchur<Matrix> schur;
    schur.setMaxIterations(most_qr_sweeps(a));
    require_converged(schur.compute(to_dense(a)).info());
    const Matrix& real = schur.matrixT();
    t = real.cast<Complex>();
    q = schur.matrixU().cast<Complex>();
    for (Index k = 0; k + 1 < t.rows(); ++k) {
        if (real(k + 1, k) == 0) {
            continue;
        }
        const Complex top = pair_at(real, k) - real(k + 1, k + 1);
        const double length = std::hypot(std::abs(top), real(k + 1, k));
        const Complex c = top / length;
        const double s = real(k + 1, k) / length;
        const auto rotate = [s](Complex& first, Complex& second, Complex cosine) {
            const Complex old = first;
            first = cosine * old + s * second;
            second = std::conj(cosine) * second - s * old;
        };
        for (Index i = 0; i < t.rows(); ++i) {
            rotate(t(i, k), t(i, k + 1), c);
            rotate(q(i, k), q(i, k + 1), c);
        }
        for (Index j = 0; j < t.rows(); ++j) {
            rotate(t(k, j), t(k + 1, j), std::conj(c));
        }
        t(k + 1, k) = 0;
    }
}

/// Joins each eigenvalue to its nearest neighbour, if that is within its radius of uncertainty.
bool join_neighbours(const ComplexMatrix& t, const Vector& radius, std::vector<Index>& label) {
    const std::vector<Index> before = label;
    for (Index i = 0; i < t.rows(); ++i) {
        Index nearest = i;
        double distance = radius[i];
        for (Index j = 0; j < t.rows(); ++j) {
            if (const double gap = std::abs(t(i, i) - t(j, j));
                before[j] != before[i] && gap <= distance) {
                nearest = j;
                distance = gap;
            }
        }
        const Index merged = label[nearest]; // A copy, since its place is overwritten too.
        std::ranges::replace(label, merged, label[i]);
    }
    return label != before;
}

/// Rounding splits a defective eigenvalue by as much as a root of epsilon, but it also makes the
/// parts ill-conditioned. So neighbours are joined until every cluster stands clear of the rest.
Separation find_clusters(const ComplexMatrix& t, double norm, std::vector<Index>& label) {
    Vector radius(t.rows(), splitting * epsilon * norm);
    while (join_neighbours(t, radius, label)) {
    }
    while (true) {
        Separation parts = separate(t, label);
        for (Index k = 0; k < t.rows(); ++k) {
            const double condition = parts.x.col(k).norm() * parts.x_inverse.row(k).norm();
            radius[k] = norm * std::fmin(splitting * epsilon * condition, 1.0);
        }
        if (!join_neighbours(t, radius, label)) {
            return parts;
        }
    }
}

/// The Rayleigh quotient over a cluster's subspace, in extended precision. Its error is relative
/// to the entries that the mode involves, so a slow mode stays sharp beside a fast one.
Eigenvalue refined(const Sparse& a, const ComplexMatrix& right, const ComplexMatrix& left,
                   const std::vector<Index>& members, Complex estimate) {
    using Wide = std::complex<long double>;
    Wide quotient = 0;
    Wide weight = 0;
    double size = 0;
    for (const Index k : members) {
        a.for_each([&](Index i, Index j, double value) {
            const Wide term =
                Wide(left(k, i)) * Wide(right(j, k)) * static_cast<long double>(value);
            quotient += term;
            size += static_cast<double>(std::abs(term.real()) + std::abs(term.imag()));
        });
        for (Index i = 0; i < a.size(); ++i) {
            weight += Wide(left(k, i)) * Wide(right(i, k));
        }
    }
    const Complex value(quotient / weight);
    if (!std::isfinite(std::abs(value))) {
        return {estimate, splitting * epsilon * a.norm()};
    }
    // A cluster's basis mixes all of the entries, and a single vector's error counts squared.
    const double mixed = a.norm() * (members.size() > 1 ? 1 : 100 * epsilon);
    return {value,
            8 * epsilon * (size / members.size() + mixed) + 0.05 * std::abs(value - estimate)};
}

} // namespace

ComplexMatrix product(const ComplexMatrix& a, const ComplexMatrix& b, double tolerance) {
    ComplexMatrix result = ComplexMatrix::Zero(a.rows(), a.rows());
    const auto size_of = [](Complex z) { return std::abs(z.real()) + std::abs(z.imag()); };
    for (Index j = 0; j < a.rows(); ++j) {
        Vector sizes(a.rows());
        for (Index k = 0; k < a.rows(); ++k) {
            for (Index i = 0; i < a.rows() && b(k, j) != 0.0; ++i) {
                const Complex term = a(i, k) * b(k, j);
                result(i, j) += term;
                sizes[i] += size_of(term);
            }
        }
        for (Index i = 0; i < a.rows(); ++i) {
            result(i, j) = size_of(result(i, j)) < tolerance * sizes[i] ? 0 : result(i, j);
        }
    }
    return result;
}

// Solves T X = X D column by column, as in Bavely and Stewart (1979) but without reordering.
Separation separate(const ComplexMatrix& t, const std::vector<Index>& label, double tolerance) {
    const Eigen::Index n = t.rows();
    const auto zero = ComplexMatrix::Zero(n, n);
    Separation parts{zero, zero, zero};
    auto& [x, inverse, d] = parts;
    for (Index j = 0; j < n; ++j) {
        x(j, j) = inverse(j, j) = 1;
        d(j, j) = t(j, j);
        std::vector<Sum<Complex>> coupling(j + 1);
        std::vector<Sum<Complex>> undoing(j + 1);
        for (Index k = j + 1; k-- > 0;) {
            if (k < j) {
                const Complex sum = coupling[k].net(tolerance);
                (label[k] == label[j] ? d(k, j) : x(k, j)) =
                    label[k] == label[j] ? sum : sum / (t(j, j) - t(k, k));
            }
            for (Index i = 0; i < k && x(k, j) != 0.0; ++i) {
                coupling[i].add(t(i, k) * x(k, j));
            }
            for (Index i = 0; i < k && k < j && d(k, j) != 0.0; ++i) {
                coupling[i].add(-x(i, k) * d(k, j));
            }
        }
        for (Index k = j + 1; k-- > 0;) {
            inverse(k, j) = k < j ? undoing[k].net(tolerance) : 1;
            for (Index i = 0; i < k && inverse(k, j) != 0.0; ++i) {
                undoing[i].add(-x(i, k) * inverse(k, j));
            }
        }
    }
    return parts;
}

Schur schur_form(Sparse block, double negligible) {
    const Index n = block.size();
    const Vector scale = balance(block);
    Schur schur{.norm = block.norm(), .eigenvalues = std::vector<Eigenvalue>(n)};
    make_triangular(block, schur.t, schur.right);
    schur.left = schur.right.adjoint();

    std::vector<Index> label(n);
    std::iota(label.begin(), label.end(), 0);
    const Separation parts = find_clusters(schur.t, schur.norm, label);
    const ComplexMatrix right = schur.right * parts.x;
    const ComplexMatrix left = parts.x_inverse * schur.left;
    std::vector<std::vector<Index>> clusters(n);
    for (Index k = 0; k < n; ++k) {
        clusters[label[k]].push_back(k);
    }
    for (const std::vector<Index>& members : clusters) {
        Complex mean = 0;
        for (const Index k : members) {
            mean += schur.t(k, k) / static_cast<double>(members.size());
        }
        const Eigenvalue sharp =
            members.empty() ? Eigenvalue{} : refined(block, right, left, members, mean);
        for (const Index k : members) {
            schur.eigenvalues[k] = {{snapped(sharp.value.real(), sharp.error),
                                     snapped(sharp.value.imag(), sharp.error)},
                                    sharp.error};
        }
    }

    for (Index i = 0; i < n; ++i) {
        for (Index j = 0; j < n; ++j) {
            const double kept = std::abs(schur.right(i, j)) < negligible ? 0 : 1;
            schur.right(i, j) *= kept * scale[i];
            schur.left(j, i) *= kept / scale[i];
        }
    }
    return schur;
}

Eigen::Index most_qr_sweeps(const Sparse& a) {
    return static_cast<Eigen::Index>(1000 + 100 * a.size());
}

void require_converged(Eigen::ComputationInfo info) {
    if (info != Eigen::Success) {
        throw Error("the iteration for the Jacobian's eigenvalues did not converge");
    }
}

} // namespace odewire::analysis
