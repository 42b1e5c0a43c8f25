#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace odewire::linear {

inline bool all_finite(std::span<const double> values) {
    return std::ranges::all_of(values, [](double x) { return std::isfinite(x); });
}

} // namespace odewire::linear
