// Seeded linear systems, and independent ways to judge their solutions.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <vector>

#include "linear/solver.hpp"

namespace odewire::linear::testing {

using Numbers = std::vector<double>;
using Rows = std::vector<std::map<std::size_t, double>>;

struct Matrix {
    explicit Matrix(Rows rows) {
        for (std::size_t i = 0; i < rows.size(); ++i) {
            rows[i].try_emplace(i, 0.0);
            for (const auto& [j, value] : rows[i]) {
                pattern.columns.push_back(j);
                values.push_back(value);
            }
            pattern.row_start.push_back(values.size());
        }
    }

    std::size_t size() const { return pattern.size(); }

    /// Calls `visit(row, column, entry)`.
    template <class Visit> void for_each(Visit visit) const {
        for (std::size_t i = 0; i < size(); ++i) {
            for (std::size_t e = pattern.row_start[i]; e < pattern.row_start[i + 1]; ++e) {
                visit(i, std::size_t{pattern.columns[e]}, e);
            }
        }
    }

    /// The same system with variable i multiplied by units[i].
    Matrix in_units(const Numbers& units) const {
        Matrix scaled = *this;
        for_each([&](auto i, auto j, auto e) { scaled.values[e] *= units[i] / units[j]; });
        return scaled;
    }

    graph::Pattern pattern;
    Numbers values;
};

/// A matrix in which each variable also feels two weighted sums, the second of which holds the
/// first, in bordered form.
inline Matrix with_two_sums(const Matrix& local, double strength) {
    const std::size_t n = local.size();
    Rows rows(n + 2);
    local.for_each([&](auto i, auto j, auto e) { rows[i][j] = local.values[e]; });
    for (std::size_t i = 0; i < n; ++i) {
        const auto place = static_cast<double>(i);
        rows[i][n] = -strength;
        rows[i][n + 1] = std::cos(place);
        rows[n][i] = 1 / static_cast<double>(n);
        rows[n + 1][i] = std::sin(place) / static_cast<double>(n);
    }
    rows[n][n] = rows[n + 1][n + 1] = -1;
    rows[n + 1][n] = 0.5;
    return Matrix(rows);
}

/// (shift*I - J) x, for a J that may have a border.
inline Numbers multiply(const Matrix& jacobian, double shift, Numbers x) {
    const std::size_t n = x.size();
    x.resize(jacobian.size());
    jacobian.for_each(
        [&](auto i, auto j, auto e) { x[i] += i >= n && j != i ? jacobian.values[e] * x[j] : 0; });
    Numbers product(jacobian.size());
    jacobian.for_each([&](auto i, auto j, auto e) {
        product[i] += ((i == j ? shift : 0) - jacobian.values[e]) * x[j];
    });
    product.resize(n);
    return product;
}

class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}

    double number() { return static_cast<double>(engine_()) / 0x1p31 - 1; }
    std::size_t below(std::size_t limit) { return engine_() % limit; }

    Numbers numbers(std::size_t size) {
        Numbers values(size);
        std::generate(values.begin(), values.end(), [&] { return number(); });
        return values;
    }

    /// Powers of two from 1e-30 to 1e30.
    Numbers units(std::size_t size) {
        Numbers values(size);
        std::generate(values.begin(), values.end(),
                      [&] { return std::ldexp(1.0, static_cast<int>(100 * number())); });
        return values;
    }

    /// Flows between compartments, which conserve their total.
    Matrix network(std::size_t size, std::size_t flows) {
        Rows rows(size);
        for (std::size_t k = 0; k < flows; ++k) {
            const std::size_t from = below(size);
            const double rate = std::pow(10, number());
            rows[from][from] -= rate;
            rows[below(size)][from] += rate;
        }
        return Matrix(rows);
    }

    /// A zero diagonal, with large entries on a ring and small ones elsewhere.
    Matrix ring(std::size_t size, std::size_t others) {
        Rows rows(size);
        for (std::size_t k = 0; k < others; ++k) {
            rows[k % size][below(size)] = number() * 0.5 / std::ceil(1.0 * others / size);
        }
        for (std::size_t i = 0; i < size; ++i) {
            rows[i][i] = 0;
            rows[i][(i + 1) % size] = 2 + number();
        }
        return Matrix(rows);
    }

    /// Unsymmetric flows between the neighbours on a grid.
    Matrix grid(std::size_t width, std::size_t height, std::size_t depth = 1) {
        const std::size_t layer = width * height;
        Rows rows(layer * depth);
        const auto connect = [&](std::size_t a, std::size_t b) {
            rows[a][a] -= rows[b][a] = 2 + number();
            rows[b][b] -= rows[a][b] = 2 + number();
        };
        for (std::size_t i = 0; i < rows.size(); ++i) {
            if (i % width > 0) {
                connect(i, i - 1);
            }
            if (i % layer >= width) {
                connect(i, i - width);
            }
            if (i >= layer) {
                connect(i, i - layer);
            }
        }
        return Matrix(rows);
    }

private:
    std::mt19937 engine_;
};

inline Numbers solve(Solver& solver, const Numbers& right_side) {
    Numbers x(right_side.size());
    solver.solve(right_side.data(), x.data());
    return x;
}

inline double worse(double a, double b) {
    return std::isnan(a) || a > b ? a : b;
}

inline double largest_difference(const Numbers& a, const Numbers& b) {
    double largest = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        largest = worse(largest, std::abs(a[i] - b[i]));
    }
    return largest;
}

/// The least relative change of the entries that makes x exact (Oettli and Prager 1964).
inline double backward_error(const Matrix& jacobian, double shift, const Numbers& b,
                             const Numbers& x) {
    Numbers residual(b.size());
    Numbers scale(b.size());
    for (std::size_t i = 0; i < b.size(); ++i) {
        residual[i] = b[i] - shift * x[i];
        scale[i] = std::abs(b[i]) + std::abs(shift * x[i]);
    }
    jacobian.for_each([&](auto i, auto j, auto e) {
        residual[i] += jacobian.values[e] * x[j];
        scale[i] += std::abs(jacobian.values[e] * x[j]);
    });
    double error = 0;
    for (std::size_t i = 0; i < b.size(); ++i) {
        error = worse(error, std::abs(residual[i]) / scale[i]);
    }
    return error;
}

/// The largest difference from Gauss-Jordan elimination in extended precision.
inline double forward_error(const Matrix& jacobian, double shift, const Numbers& b,
                            const Numbers& x) {
    const std::size_t n = b.size();
    std::vector<std::vector<long double>> w(n, std::vector<long double>(n + 1));
    jacobian.for_each([&](auto i, auto j, auto e) { w[i][j] = -jacobian.values[e]; });
    for (std::size_t i = 0; i < n; ++i) {
        w[i][i] += shift;
        w[i][n] = b[i];
    }
    for (std::size_t k = 0; k < n; ++k) {
        for (std::size_t i = k; i < n; ++i) {
            if (std::abs(w[i][k]) > std::abs(w[k][k])) {
                w[i].swap(w[k]);
            }
        }
        for (std::size_t i = 0; i < n; ++i) {
            const long double multiple = i == k ? 0 : w[i][k] / w[k][k];
            for (std::size_t j = k; j <= n && multiple != 0; ++j) {
                w[i][j] -= multiple * w[k][j];
            }
        }
    }
    double error = 0;
    for (std::size_t i = 0; i < n; ++i) {
        error = worse(error, std::abs(x[i] - static_cast<double>(w[i][n] / w[i][i])));
    }
    return error;
}

} // namespace odewire::linear::testing
