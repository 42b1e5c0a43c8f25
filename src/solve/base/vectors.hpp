#pragma once

#include <cstddef>
#include <span>

// Builds a function twice, so that std::fma is one instruction wherever the processor has it.
// ThreadSanitizer cannot run the loader's choice between the two.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define ODEWIRE_WITH_FMA __attribute__((target_clones("fma", "default")))
#else
#define ODEWIRE_WITH_FMA
#endif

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
