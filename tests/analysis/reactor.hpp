// The equilibria of examples/reactor.odw in closed form, by their temperature.
#pragma once

#include <cmath>

namespace odewire::reactor {

constexpr double heating = 5e4 / 239;
constexpr double cooling = 5e4 / 23900;

inline double rate_constant(double t) {
    return 7.2e10 * std::exp(-8750 / t);
}

inline double coolant(double t) {
    const double k = rate_constant(t);
    return t - (350 - t + heating * k / (1 + k)) / cooling;
}

/// The slope of the reaction's rate by temperature.
inline double sensitivity(double t) {
    return 8750 / (t * t) * rate_constant(t) / (1 + rate_constant(t));
}

inline double trace(double t) {
    return -2 - rate_constant(t) - cooling + heating * sensitivity(t);
}

inline double determinant(double t) {
    return (1 + rate_constant(t)) * (1 + cooling) - heating * sensitivity(t);
}

template <class Function> double root(Function f, double low, double high) {
    for (int k = 0; k < 60; ++k) {
        const double middle = (low + high) / 2;
        ((f(middle) > 0) == (f(low) > 0) ? low : high) = middle;
    }
    return low;
}

} // namespace odewire::reactor
