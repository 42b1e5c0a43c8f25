#include "solve/base/vectors.hpp"

#include <array>
#include <cmath>

namespace odewire::solve {
namespace {

using ArrayTerms = std::span<const Term<double, const double*>>;

/// A fixed width keeps the sums in registers.
template <std::size_t width>
[[gnu::always_inline]] inline void combine_block(std::size_t first, double* out, const double* base,
                                                 ArrayTerms terms) {
    std::array<double, width> sum{};
#pragma GCC unroll 16
    for (std::size_t k = 0; k < width; ++k) {
        sum[k] = base != nullptr ? base[first + k] : terms[0].weight * terms[0].vector[first + k];
    }
    for (const auto& term : terms.subspan(base != nullptr ? 0 : 1)) {
#pragma GCC unroll 16
        for (std::size_t k = 0; k < width; ++k) {
            sum[k] = std::fma(term.weight, term.vector[first + k], sum[k]);
        }
    }
#pragma GCC unroll 16
    for (std::size_t k = 0; k < width; ++k) {
        out[first + k] = sum[k];
    }
}

} // namespace

ODEWIRE_WITH_FMA void combine(std::size_t size, double* out, const double* base, ArrayTerms terms) {
    std::size_t i = 0;
    for (; i + 16 <= size; i += 16) {
        combine_block<16>(i, out, base, terms);
    }
    for (; i + 4 <= size; i += 4) {
        combine_block<4>(i, out, base, terms);
    }
    for (; i < size; ++i) {
        combine_block<1>(i, out, base, terms);
    }
}

} // namespace odewire::solve
