#pragma once

#include <array>
#include <span>
#include <vector>

namespace odewire::model {

/// The cubic through two or more samples that never overshoots them. For each segment it gives the
/// coefficients of s^3, s^2 and s, where s is the distance from the segment's first knot.
std::array<std::vector<double>, 3> monotone_cubic(std::span<const double> knots,
                                                  std::span<const double> samples);

} // namespace odewire::model
