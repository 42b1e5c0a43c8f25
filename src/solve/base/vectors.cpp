#include "solve/base/vectors.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "platform/processor.hpp"

namespace odewire::solve {
namespace {

using ArrayTerms = std::span<const Term<double, const double*>>;

/// A fixed width keeps the sums in registers.
template <std::size_t width>
[[gnu::always_inline]] inline void combine_block(std::size_t first, double* out, const double* base,
                                                 ArrayTerms terms) {
    constexpr std::size_t group = std::min<std::size_t>(width, 4); // One vector instruction.
    std::array<double, width> sum{};
    const double weight = base != nullptr ? 1 : terms[0].weight;
    const double* const start = (base != nullptr ? base : terms[0].vector) + first;
#pragma GCC unroll 4
    for (std::size_t g = 0; g < width; g += group) {
#pragma omp simd
        for (std::size_t k = 0; k < group; ++k) {
            sum[g + k] = weight * start[g + k];
        }
    }
    for (const auto& term : terms.subspan(base != nullptr ? 0 : 1)) {
        const double* const vector = term.vector + first;
#pragma GCC unroll 4
        for (std::size_t g = 0; g < width; g += group) {
#pragma omp simd
            for (std::size_t k = 0; k < group; ++k) {
                sum[g + k] = std::fma(term.weight, vector[g + k], sum[g + k]);
            }
        }
    }
    std::copy(sum.begin(), sum.end(), out + first);
}

} // namespace

void combine(std::size_t size, double* out, const double* base, ArrayTerms terms) {
    platform::run_vectorised<4>([=](auto) __attribute__((always_inline)) {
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
    });
}

double weighted_norm(std::size_t size, const double* values, const double* weights) {
    return platform::run_vectorised<4>([=](auto) __attribute__((always_inline)) {
        double largest = 0;
        double total = 0; // Only a sum passes on every NaN.
#pragma omp simd reduction(max : largest) reduction(+ : total)
        for (std::size_t i = 0; i < size; ++i) {
            const double weighted = std::abs(values[i] * weights[i]);
            largest = weighted > largest ? weighted : largest;
            total += weighted;
        }
        return std::isnan(total) ? total : largest;
    });
}

} // namespace odewire::solve
