// Telling a number from the rounding in it.
#pragma once

#include <cmath>
#include <cstdlib>
#include <limits>

#include "graph/sum.hpp"

namespace odewire::analysis {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// Zero, or else the decimal of at most `digits` digits, that lies within `error` of the value.
/// The value itself if there is none.
double snapped(double value, double error, int digits = 6);

using graph::Sum;

} // namespace odewire::analysis
