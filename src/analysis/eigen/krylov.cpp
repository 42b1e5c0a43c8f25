#include "analysis/eigen/krylov.hpp"

#include <algorithm>
#include <functional>

#include "analysis/eigen/rounding.hpp"
#include "linear/solver.hpp"

namespace odewire::analysis {
namespace {

constexpr std::size_t krylov_size = 60;
constexpr std::size_t inner_count = 8;

/// The same every time, and with no symmetry that could hide a mode.
Vector irregular_vector(std::size_t size) {
    Vector x(size);
    for (std::size_t i = 0; i < size; ++i) {
        x[i] = std::fmod(1e4 * std::sin(1.0 + i), 1.0) + 0.1;
    }
    normalize(x);
    return x;
}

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

Matrix leading(const Matrix& a, std::size_t size) {
    Matrix result(size);
    for (std::size_t j = 0; j < size; ++j) {
        std::copy_n(&a(0, j), size, &result(0, j));
    }
    return result;
}

/// Arnoldi's method: the largest Ritz value, then those that its last steps no longer moved.
std::vector<Complex> ritz_values(std::size_t size,
                                 const std::function<Vector(const Vector&)>& apply) {
    std::vector<Vector> basis{irregular_vector(size)};
    Matrix h(krylov_size + 1);
    std::size_t steps = 0;
    bool exhausted = false;
    for (; steps < krylov_size && !exhausted; ++steps) {
        Vector next = apply(basis.back());
        const double length = std::sqrt(dot(next, next));
        if (!std::isfinite(length)) {
            return {};
        }
        for (std::size_t pass = 0; pass < 2 * basis.size(); ++pass) { // Twice is enough.
            const std::size_t k = pass % basis.size();
            const double overlap = dot(basis[k], next);
            h(k, steps) += overlap;
            for (std::size_t i = 0; i < size; ++i) {
                next[i] -= overlap * basis[k][i];
            }
        }
        h(steps + 1, steps) = normalize(next);
        exhausted = h(steps + 1, steps) <= 64 * epsilon * length;
        basis.push_back(std::move(next));
    }
    std::vector<Complex> values = plain_eigenvalues(leading(h, steps));
    std::sort(values.begin(), values.end(),
              [](Complex a, Complex b) { return std::abs(a) > std::abs(b); });
    if (!exhausted) {
        const std::vector<Complex> earlier = plain_eigenvalues(leading(h, steps - 10));
        std::erase_if(values, [&, largest = std::abs(values[0])](Complex value) {
            const auto same = [&](Complex old) {
                return std::abs(old - value) <= 1e-6 * std::abs(value);
            };
            return std::abs(value) < (1 - 1e-12) * largest &&
                   std::none_of(earlier.begin(), earlier.end(), same);
        });
    }
    return values;
}

std::vector<Complex> eigenvalues_near(const Sparse& a, double shift) {
    Resolvent resolvent(a, shift);
    std::vector<Complex> values = ritz_values(a.size(), std::ref(resolvent));
    std::erase(values, 0.0);
    for (Complex& value : values) {
        value = shift - 1.0 / value;
    }
    return values;
}

/// The sizes of an eigenvector's entries, by inverse iteration on its real and imaginary parts.
Vector eigenvector_sizes(const Sparse& a, Complex eigenvalue, bool left) {
    const Index n = a.size();
    const Index copies = eigenvalue.imag() == 0 ? 1 : 2;
    const double unit = std::abs(eigenvalue);
    std::vector<Entry> entries;
    for (Index offset = 0; offset < copies * n; offset += n) {
        a.for_each([&](Index i, Index j, double value) {
            entries.push_back({offset + (left ? j : i), offset + (left ? i : j), value / unit});
        });
    }
    for (Index i = 0; i < n && copies == 2; ++i) {
        entries.push_back({i, n + i, eigenvalue.imag() / unit});
        entries.push_back({n + i, i, -eigenvalue.imag() / unit});
    }
    Resolvent resolvent(Sparse::from_entries(copies * n, std::move(entries)),
                        eigenvalue.real() / unit + 1e-6);
    Vector x = irregular_vector(copies * n);
    for (int step = 0; step < 4; ++step) {
        x = resolvent(x);
        normalize(x);
    }
    for (Index i = 0; i < n; ++i) {
        x[i] = std::hypot(x[i], copies == 2 ? x[n + i] : 0);
    }
    x.resize(n);
    return x;
}

} // namespace

std::vector<Complex> outer_eigenvalues(const Sparse& a) {
    std::vector<Complex> values = ritz_values(a.size(), [&](const Vector& x) { return a * x; });
    // Where eigenvalues crowd at the edge the estimate falls short, which would overstate the
    // stable step. A look back from just outside corrects it.
    if (!values.empty() && values[0].imag() == 0) {
        const std::vector<Complex> sharper = eigenvalues_near(a, 1.002 * values[0].real());
        if (!sharper.empty() && sharper[0].imag() == 0 &&
            std::abs(sharper[0]) > std::abs(values[0])) {
            values[0] = sharper[0];
        }
    }
    return values;
}

std::vector<Complex> inner_eigenvalues(const Sparse& a) {
    // Just off zero, since conservation laws make the matrix singular.
    const double norm = a.norm();
    std::vector<Complex> values = eigenvalues_near(a, 1e-13 * norm);
    const auto zeros = std::erase_if(
        values, [&](Complex value) { return std::abs(value) <= 16 * epsilon * norm; });
    values.resize(std::min(values.size(), inner_count));
    if (zeros > 0) {
        values.emplace_back(0);
    }
    return values;
}

Vector participation(const Sparse& a, Complex eigenvalue) {
    if (a.size() == 1) {
        return {1};
    }
    Vector shares = eigenvector_sizes(a, eigenvalue, false);
    const Vector left = eigenvector_sizes(a, eigenvalue, true);
    const double total = dot(shares, left);
    for (std::size_t i = 0; i < shares.size(); ++i) {
        shares[i] = total > 0 ? shares[i] * left[i] / total : 0;
    }
    return shares;
}

} // namespace odewire::analysis
