#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace odewire::solve {

/// The first double on the way from `inside` to `outside` of which `holds` is false. It halves the
/// count of doubles between them, so it needs at most 64 tries at any scale.
template <class Holds> double bisect(double inside, double outside, Holds holds) {
    const auto rank_of = [](double x) {
        const auto size = std::bit_cast<std::int64_t>(std::abs(x));
        return x < 0 ? -size : size;
    };
    for (;;) {
        const std::int64_t rank = std::midpoint(rank_of(inside), rank_of(outside));
        if (rank == rank_of(inside)) {
            return outside;
        }
        const double middle =
            std::copysign(std::bit_cast<double>(std::abs(rank)), static_cast<double>(rank));
        (holds(middle) ? inside : outside) = middle;
    }
}

} // namespace odewire::solve
