#include "solve/base/polynomial.hpp"

#include <array>
#include <cmath>

#include "platform/processor.hpp"
#include "solve/base/vectors.hpp"

namespace odewire::solve {

// By Horner's rule, so that the small terms are rounded into the constant once.
void Polynomial::evaluate(double s, double* y) const {
    platform::run_vectorised<4>([ =, this ](auto) __attribute__((always_inline)) {
        constexpr std::size_t width = 4;
        const double* const highest = (*this)[degree];
        std::size_t i = 0;
        for (; i + width <= size; i += width) {
            std::array<double, width> sum{};
            std::copy_n(highest + i, width, sum.begin());
            for (const double* row = highest + i; row != coefficients.data() + i;) {
                row -= size;
#pragma GCC unroll 4
                for (std::size_t k = 0; k < width; ++k) {
                    sum[k] = std::fma(sum[k], s, row[k]);
                }
            }
            std::copy_n(sum.begin(), width, y + i);
        }
        for (; i < size; ++i) {
            double sum = highest[i];
            for (std::size_t power = degree; power-- > 0;) {
                sum = std::fma(sum, s, (*this)[power][i]);
            }
            y[i] = sum;
        }
    });
}

void Polynomial::evaluate_slope(double s, double scale, double* slope) const {
    std::array<Term<double, const double*>, most_coefficients> terms;
    for (std::size_t power = 1; power <= degree; ++power, scale *= s) {
        terms[degree - power] = {static_cast<double>(power) * scale, (*this)[power]};
    }
    combine(size, slope, nullptr, {terms.data(), degree});
}

std::pair<graph::Interval, graph::Interval>
bound_polynomial(Polynomial::Coefficients c, std::size_t degree, double a, double b) {
    const double middle = (a + b) / 2;
    const double radius = (b - a) / 2;
    for (std::size_t done = 0; done < degree; ++done) {
        for (std::size_t m = degree; m-- > done;) {
            c[m] += middle * c[m + 1];
        }
    }
    double left = 0;
    double right = 0;
    double spread = 0;
    double slope_spread = 0;
    for (std::size_t m = degree; m > 0; --m) {
        left = (left + c[m]) * -radius;
        right = (right + c[m]) * radius;
        spread = (spread + std::abs(c[m])) * radius;
        if (m > 1) {
            slope_spread = (slope_spread + static_cast<double>(m) * std::abs(c[m])) * radius;
        }
    }
    const graph::Interval value = std::abs(c[1]) >= slope_spread
                                      ? graph::Interval::between(c[0] + left, c[0] + right)
                                      : graph::Interval{c[0] - spread, c[0] + spread};
    return {value, {c[1] - slope_spread, c[1] + slope_spread}};
}

} // namespace odewire::solve
