#include "analysis/eigen/pencil.hpp"

#include <algorithm>

#include "analysis/eigen/rounding.hpp"

namespace odewire::analysis {

bool Factors::factor(const Sparse& a) {
    if (!solver_ || a.pattern.columns != pattern_.columns ||
        a.pattern.row_start != pattern_.row_start) {
        pattern_ = a.pattern;
        solver_.emplace(linear::Plan(pattern_, 0, iteration_));
    }
    return solver_->factor(a.values, 0);
}

Vector Factors::solve(const Vector& right_side) {
    Vector x(right_side.size());
    solver_->solve(right_side.data(), x.data());
    for (double& value : x) {
        value = 0 - value; // The solver's matrix is shift*I - A.
    }
    return x;
}

// The Schur complement, a column at a time.
Block eliminated(const Pencil& pencil) {
    const std::vector<bool>& algebraic = pencil.algebraic;
    std::vector<Index> kept;
    std::vector<Index> position;
    Index count = 0;
    for (Index i = 0; i < algebraic.size(); ++i) {
        position.push_back(algebraic[i] ? count++ : static_cast<Index>(kept.size()));
        if (!algebraic[i]) {
            kept.push_back(i);
        }
    }
    if (count == 0) {
        return {kept, pencil.matrix};
    }
    std::vector<Entry> among;
    std::vector<Entry> effects;
    std::vector<std::vector<Entry>> columns(kept.size());
    pencil.matrix.for_each([&](Index i, Index j, double value) {
        if (algebraic[j]) {
            (algebraic[i] ? among : effects).push_back({position[i], position[j], value});
        } else {
            columns[position[j]].push_back({i, position[j], value});
        }
    });
    Factors factors;
    const bool regular = factors.factor(Sparse::from_entries(count, std::move(among)));
    std::vector<Entry> entries;
    for (Index j = 0; j < kept.size(); ++j) {
        Vector cause(count);
        std::vector<Sum<double>> sums(kept.size());
        for (const Entry& entry : columns[j]) {
            if (algebraic[entry.row]) {
                cause[position[entry.row]] = -entry.value;
            } else {
                sums[position[entry.row]].add(entry.value);
            }
        }
        if (!regular) {
            entries.push_back({j, j, missing});
            continue;
        }
        const Vector response = factors.solve(cause);
        for (const Entry& effect : effects) {
            sums[effect.row].add(effect.value * response[effect.column]);
        }
        for (Index i = 0; i < kept.size(); ++i) {
            if (const double value = sums[i].net(8 * epsilon); value != 0) {
                entries.push_back({i, j, value});
            }
        }
    }
    return {kept, Sparse::from_entries(kept.size(), std::move(entries))};
}

// A complex system is a real one of twice the size.
bool ShiftedSolver::factor(Complex shift) {
    const Index n = pencil_.matrix.size();
    is_real_ = shift.imag() == 0;
    const Index size = is_real_ ? n : 2 * n;
    std::vector<Entry> entries;
    for (Index offset = 0; offset < size; offset += n) {
        pencil_.matrix.for_each([&](Index i, Index j, double value) {
            entries.push_back(
                {offset + (transposed_ ? j : i), offset + (transposed_ ? i : j), -value});
        });
    }
    for (Index k = 0; k < size; ++k) {
        if (!pencil_.algebraic[k % n]) {
            entries.push_back({k, k, shift.real()});
            entries.push_back({k, (k + n) % size, k < n ? -shift.imag() : shift.imag()});
        }
    }
    return factors_.factor(Sparse::from_entries(size, std::move(entries)));
}

ComplexVector ShiftedSolver::solve(const ComplexVector& right_side) {
    const std::size_t n = right_side.size();
    Vector parts(2 * n);
    for (std::size_t i = 0; i < n; ++i) {
        parts[i] = right_side[i].real();
        parts[n + i] = right_side[i].imag();
    }
    if (is_real_) {
        const Vector imaginary = factors_.solve({parts.begin() + n, parts.end()});
        parts = factors_.solve({parts.begin(), parts.begin() + n});
        parts.insert(parts.end(), imaginary.begin(), imaginary.end());
    } else {
        parts = factors_.solve(parts);
    }
    ComplexVector x(n);
    for (std::size_t i = 0; i < n; ++i) {
        x[i] = {parts[i], parts[n + i]};
    }
    return x;
}

ComplexVector eigenvector(const Pencil& pencil, Complex eigenvalue, bool left) {
    const double size = std::abs(eigenvalue);
    const Vector start = irregular_vector(pencil.matrix.size());
    ComplexVector x(start.begin(), start.end());
    ShiftedSolver solver(pencil, left);
    if (!solver.factor(eigenvalue + 1e-6 * size)) {
        return ComplexVector(x.size(), missing);
    }
    for (int step = 0; step < 4; ++step) {
        for (std::size_t i = 0; i < x.size(); ++i) {
            x[i] *= pencil.algebraic[i] ? 0 : size;
        }
        x = solver.solve(x);
        const Complex largest = std::ranges::max(x, {}, [](Complex z) { return std::abs(z); });
        for (Complex& value : x) {
            value /= largest;
        }
    }
    return x;
}

Vector irregular_vector(std::size_t size) {
    Vector x(size);
    for (std::size_t i = 0; i < size; ++i) {
        x[i] = std::fmod(1e4 * std::sin(1.0 + i), 1.0) + 0.1;
    }
    normalize(x);
    return x;
}

} // namespace odewire::analysis
