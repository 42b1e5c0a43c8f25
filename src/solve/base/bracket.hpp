#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <utility>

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

struct Summit {
    double at = 0;
    double height = 0;
};

/// The top of a function that has one peak between two ends. Each golden section leaves 0.62 of the
/// bracket.
template <class Height> Summit climb(double from, double to, int sections, Height height) {
    constexpr double inner = std::numbers::phi - 1;
    const double first = from + inner * (to - from);
    Summit best{first, height(first)};
    for (int k = 0; k < sections; ++k) {
        const double other = to + inner * (from - to);
        if (const double value = height(other); value > best.height) {
            to = std::exchange(best, {other, value}).at;
        } else { // The bracket is turned round, so that the best point stays nearer its end.
            from = std::exchange(to, other);
        }
    }
    return best;
}

} // namespace odewire::solve
