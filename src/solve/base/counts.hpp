#pragma once

#include <optional>

#include "solve/base/grid.hpp"

namespace odewire::solve {

/// Beyond this, a firing could be lost in rounding.
constexpr double largest_count = 1e15;

/// The number of molecules that a value is, give or take rounding, as in 0.1*30.
inline std::optional<double> as_count(double value) {
    const double whole = std::nearbyint(value);
    const bool fits = whole >= 0 && whole <= largest_count &&
                      std::abs(value - whole) <= std::min(4 * resolution(whole), 1e-3);
    return fits ? std::optional(whole + 0.0) : std::nullopt;
}

} // namespace odewire::solve
