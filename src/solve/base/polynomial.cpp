#include "solve/base/polynomial.hpp"

#include <array>

#include "solve/base/vectors.hpp"

namespace odewire::solve {

void Polynomial::expand_about_zero(double centre) {
    for (std::size_t lowest = 1; lowest < degree; ++lowest) {
        for (std::size_t k = degree * size; k-- > lowest * size;) {
            coefficients[k] -= centre * coefficients[k + size];
        }
    }
}

void Polynomial::evaluate(double s, double* y) const {
    std::array<Term<double, const double*>, most_coefficients> terms;
    // The constant comes last, so that the small terms are rounded into it once.
    double weight = s;
    for (std::size_t power = 1; power <= degree; ++power, weight *= s) {
        terms[degree - power] = {weight, (*this)[power]};
    }
    terms[degree] = {1, (*this)[0]};
    combine(size, y, nullptr, {terms.data(), degree + 1});
}

void Polynomial::evaluate_slope(double s, double scale, double* slope) const {
    std::array<Term<double, const double*>, most_coefficients> terms;
    for (std::size_t power = 1; power <= degree; ++power, scale *= s) {
        terms[degree - power] = {static_cast<double>(power) * scale, (*this)[power]};
    }
    combine(size, slope, nullptr, {terms.data(), degree});
}

} // namespace odewire::solve
