#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace odewire::solve {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
constexpr double never = std::numeric_limits<double>::quiet_NaN();

/// The least difference from a time or a size that is surely more than its rounding.
inline double resolution(double value) {
    return 16 * epsilon * std::abs(value);
}

/// Whether two times differ by rounding alone.
inline bool same_instant(double a, double b) {
    return std::abs(a - b) <= 2 * epsilon * std::abs(a);
}

/// Evenly spaced times that allow for rounding: the seventh step of 0.1 is 0.7.
class Grid {
public:
    /// `far` is about where the grid ends.
    Grid(double first, double spacing, double far) : first_(first), spacing_(spacing) {
        const double digits = 11 - std::floor(std::log10(std::max(std::abs(first), std::abs(far))));
        scale_ = std::pow(10.0, std::clamp(digits, 0.0, 22.0));
    }

    double operator[](std::int64_t k) const {
        const double distance = static_cast<double>(k) * spacing_;
        const double raw = first_ + distance;
        const double decimal = std::nearbyint(raw * scale_) / scale_;
        const double slack = 1.5 * epsilon * std::max(std::abs(raw), std::abs(distance));
        return k != 0 && std::abs(decimal - raw) <= slack ? decimal : raw;
    }

    /// How many spacings from the first time to `time`; a whole number if it is one but for
    /// rounding.
    double position(double time) const {
        const double exact = (time - first_) / spacing_;
        const double slack =
            4 * epsilon * std::max(std::abs(time), std::abs(first_)) / std::abs(spacing_);
        return std::abs(exact - std::nearbyint(exact)) <= slack ? std::nearbyint(exact) : exact;
    }

private:
    double first_;
    double spacing_;
    double scale_;
};

} // namespace odewire::solve
