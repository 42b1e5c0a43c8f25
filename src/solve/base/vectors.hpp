#pragma once

#include <cstddef>
#include <span>

namespace odewire::solve {

template <class Scalar, class Vector> struct Term {
    Scalar weight;
    Vector vector;
};

/// out = base + the terms, added in order with one rounding each. Without a base there must be a
/// term. `out` may be one of the others.
void combine(std::size_t size, double* out, const double* base,
             std::span<const Term<double, const double*>> terms);

/// The largest size of values[i] * weights[i].
double weighted_norm(std::size_t size, const double* values, const double* weights);

} // namespace odewire::solve
