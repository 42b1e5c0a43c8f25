#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "graph/interval.hpp"

namespace odewire::solve {

/// The solution across a step, in powers of s, which runs from 0 at its start to 1 at its end.
struct Polynomial {
    static constexpr std::size_t most_coefficients = 13;
    using Coefficients = std::array<double, most_coefficients>;

    std::size_t size = 0;
    std::size_t degree = 0;
    std::vector<double> coefficients;

    void reshape(std::size_t variables, std::size_t highest_power) {
        size = variables;
        degree = highest_power;
        coefficients.resize((degree + 1) * size);
    }

    /// The coefficient of s^power in each variable.
    double* operator[](std::size_t power) { return coefficients.data() + power * size; }
    const double* operator[](std::size_t power) const { return coefficients.data() + power * size; }

    /// Those of one variable.
    Coefficients of(std::size_t variable) const {
        Coefficients found{};
        for (std::size_t power = 0; power <= degree; ++power) {
            found[power] = (*this)[power][variable];
        }
        return found;
    }

    void evaluate(double s, double* y) const;
    /// The derivative by s, times `scale`.
    void evaluate_slope(double s, double scale, double* slope) const;
};

/// Bounds from a to b on a polynomial and on its slope, from its expansion about the middle.
std::pair<graph::Interval, graph::Interval>
bound_polynomial(Polynomial::Coefficients c, std::size_t degree, double a, double b);

/// Converts coefficients of s*(s - centre)^m, held at power m + 1, to those of plain powers.
template <class Scalar>
void expand_about_zero(std::span<Scalar> coefficients, std::size_t size, Scalar centre) {
    for (std::size_t lowest = size; lowest + size < coefficients.size(); lowest += size) {
        for (std::size_t k = coefficients.size() - size; k-- > lowest;) {
            coefficients[k] = coefficients[k] - centre * coefficients[k + size];
        }
    }
}

/// A step's polynomial, placed in time.
struct Segment {
    double from = 0;
    double to = 0; ///< Short of the step's end if something happened on the way.
    // The step starts at origin + offset: two numbers, since `from` may be too coarse for it.
    double origin = 0;
    double offset = 0;
    double step = 0;
    Polynomial polynomial;

    double fraction(double t) const { return std::clamp((t - origin - offset) / step, 0.0, 1.0); }
    void evaluate(double t, double* y) const { polynomial.evaluate(fraction(t), y); }
};

} // namespace odewire::solve
