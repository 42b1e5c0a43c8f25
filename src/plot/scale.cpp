#include "plot/scale.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace odewire::drawing {
namespace {

/// A range this narrow beside its values holds nothing but rounding.
constexpr double flat_range = 1e-13;
constexpr double least_shown = 1e-290; // Ticks below this would underflow.
constexpr double tick_slack = 1e-9;

int decade(double value) {
    return static_cast<int>(std::floor(std::log10(value) + tick_slack));
}

std::vector<Tick> linear_ticks(double low, double high, int most) {
    const double least_step = high / most - low / most;
    const double unit = std::pow(10.0, decade(least_step));
    double step = unit;
    for (const double multiple : {1, 2, 5, 10, 20}) {
        step = multiple * unit;
        if (std::floor(high / step + tick_slack) - std::ceil(low / step - tick_slack) < most) {
            break;
        }
    }
    const int top = decade(std::max(std::abs(low), std::abs(high)));
    // A range that is narrow beside its values, such as a Unix time, reads best in full.
    const bool plain = top >= -3 && (top <= 5 || (top <= 12 && top - decade(step) > 3));
    const int exponent = plain ? 0 : top;
    const int decimals = std::max(0, exponent - decade(step));
    const std::string suffix = plain ? "" : fmt::format("e{}", exponent);

    std::vector<Tick> ticks;
    const double first = std::ceil(low / step - tick_slack);
    for (int k = 0; k < most && first + k <= high / step + tick_slack; ++k) {
        const double value = (first + k) * step;
        const double mantissa = value / std::pow(10.0, exponent);
        ticks.push_back(
            {value, value == 0 ? "0" : fmt::format("{:.{}f}{}", mantissa, decimals, suffix)});
    }
    return ticks;
}

/// The given multiples of every `stride`th power of ten, between two logarithms.
std::vector<Tick> log_ticks(double low, double high, int stride,
                            std::initializer_list<int> multiples) {
    const bool plain = low > -4 && high < 5;
    std::vector<Tick> ticks;
    for (int power = static_cast<int>(std::floor(low)); power <= high + tick_slack; ++power) {
        for (const int multiple : multiples) {
            const double at = power + std::log10(multiple);
            if (power % stride == 0 && at >= low - tick_slack && at <= high + tick_slack) {
                const double value = multiple * std::pow(10.0, power);
                ticks.push_back(
                    {value,
                     plain ? fmt::format("{:g}", value) : fmt::format("{}e{}", multiple, power),
                     multiple == 1});
            }
        }
    }
    return ticks;
}

} // namespace

bool Scale::can_show(double value) const {
    return std::isfinite(value) && (!log_ || value > least_shown);
}

double Scale::transform(double value) const {
    return log_ ? std::log10(value) : value / 4;
}

void Scale::include(double value) {
    if (can_show(value)) {
        low_ = std::min(low_, transform(value));
        high_ = std::max(high_, transform(value));
    }
}

void Scale::include(std::span<const double> values) {
    for (const double value : values) {
        include(value);
    }
}

void Scale::pad(double fraction) {
    if (low_ > high_) {
        low_ = high_ = 0;
    }
    const double size = std::max(std::abs(low_), std::abs(high_));
    double margin = fraction * (high_ - low_);
    if (log_ && high_ - low_ <= flat_range * std::max(size, 1.0)) {
        margin = 0.5;
    } else if (size < least_shown) {
        margin = transform(1);
    } else if (high_ - low_ <= flat_range * size) {
        margin = 0.1 * size;
    }
    const double limit = transform(std::numeric_limits<double>::max() / 1.000001);
    low_ = std::max(low_ - margin, -limit);
    high_ = std::min(high_ + margin, limit);
}

double Scale::place(double value) const {
    return can_show(value) ? (transform(value) - low_) / (high_ - low_) : std::nan("");
}

double Scale::value_at(double place) const {
    const double at = low_ + place * (high_ - low_);
    return log_ ? std::pow(10.0, at) : 4 * at;
}

std::vector<Tick> Scale::ticks(int most) const {
    most = std::max(most, 3);
    if (!log_ || high_ - low_ < 1) {
        return linear_ticks(value_at(0), value_at(1), most);
    }
    std::vector<Tick> ticks = log_ticks(low_, high_, 1, {1, 2, 5});
    for (const int stride : {1, 2, 3, 5, 10, 20, 50, 100, 200, 300}) {
        if (std::ssize(ticks) > most) {
            ticks = log_ticks(low_, high_, stride, {1});
        }
    }
    return ticks;
}

std::vector<double> Scale::minor_ticks() const {
    std::vector<double> values;
    if (log_ && high_ - low_ >= 1 && high_ - low_ <= 7) {
        for (const Tick& tick : log_ticks(low_, high_, 1, {1, 2, 3, 4, 5, 6, 7, 8, 9})) {
            values.push_back(tick.value);
        }
    }
    return values;
}

} // namespace odewire::drawing
