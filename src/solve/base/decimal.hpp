// Times as decimal numbers, which is how users give rows and steps.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace odewire::solve {

constexpr int farthest_decade = 300;

/// 10^exponent. Up to 10^22, and so in all usual units, it is correctly rounded.
inline double power_of_ten(int exponent) {
    static constexpr auto powers = [] {
        std::array<double, 2 * farthest_decade + 1> all{};
        double power = 1;
        for (int k = 0; k <= farthest_decade; ++k, power *= 10) {
            all[farthest_decade + k] = power;
            all[farthest_decade - k] = 1 / power;
        }
        return all;
    }();
    return powers[farthest_decade + exponent];
}

/// floor(log10(size)), kept well within the range of `power_of_ten`.
inline int decade_of(double size) {
    constexpr int farthest = farthest_decade - 20;
    constexpr int log10_of_2 = 1233; // In 4096ths.
    const int binary = static_cast<int>(std::bit_cast<std::uint64_t>(size) >> 52U) - 1023;
    const int guess = std::clamp(binary * log10_of_2 >> 12, -farthest, farthest);
    return guess + (size >= power_of_ten(guess + 1) ? 1 : 0) - (size < power_of_ten(guess) ? 1 : 0);
}

/// digits * 10^exponent.
struct Decimal {
    /// Fewer than a double has, so that 3*0.1 is 0.3.
    static constexpr int precision = 14;
    /// Keeps rounding from costing a step a whole multiple.
    static constexpr double slack = 1e-3;

    static Decimal nearest(double time) {
        Decimal found{0, time == 0 ? 0 : decade_of(std::abs(time)) + 1 - precision};
        found.digits = static_cast<std::int64_t>(time * power_of_ten(-found.exponent) +
                                                 std::copysign(0.5, time));
        found.drop_zeros<100'000'000, 8>();
        found.drop_zeros<10'000, 4>();
        found.drop_zeros<100, 2>();
        found.drop_zeros<10, 1>();
        return found;
    }

    /// Where a step of at most `size` ends, in whole multiples of the size's own decade.
    static Decimal after(double time, double size) {
        const int exponent = decade_of(size * (1 + slack / 2));
        const double place = (time + size) * power_of_ten(-exponent) + slack;
        const auto whole = static_cast<std::int64_t>(place);
        return {whole - (place < static_cast<double>(whole) ? 1 : 0), exponent};
    }

    double value() const {
        const auto whole = static_cast<double>(digits);
        return exponent < 0 ? whole / power_of_ten(-exponent) : whole * power_of_ten(exponent);
    }

    std::int64_t digits = 0;
    int exponent = 0;

private:
    template <std::int64_t factor, int zeros> void drop_zeros() {
        if (digits % factor == 0) {
            digits /= factor;
            exponent += zeros;
        }
    }
};

/// The ends of steps, as `Decimal::after` has them. A step like the last needs only an addition.
class DecimalSteps {
public:
    Decimal next(double time, double size) {
        if (time == time_ && size >= least_ && size < most_) {
            end_.digits += multiple_;
        } else {
            end_ = Decimal::after(time, size);
            const double cell = power_of_ten(end_.exponent);
            multiple_ =
                static_cast<std::int64_t>(size * power_of_ten(-end_.exponent) + Decimal::slack);
            least_ = (static_cast<double>(multiple_) - Decimal::slack / 2) * cell;
            most_ = least_ + cell;
        }
        time_ = end_.value();
        return end_;
    }
    double time() const { return time_; }

private:
    Decimal end_;
    double time_ = 0;
    std::int64_t multiple_ = 0;
    double least_ = 0, most_ = 0; // The sizes that make it.
};

} // namespace odewire::solve
