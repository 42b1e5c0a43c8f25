#pragma once

#include <cmath>

namespace odewire::solve {

/// Where a run is in its span.
struct Timeline {
    Timeline(double start, double end)
        : from(start), to(end), direction(end < start ? -1 : 1), origin(start) {}

    bool is_before(double a, double b) const { return direction * (a - b) < 0; }
    double span() const { return std::abs(to - from); }
    /// The length of the way to the target.
    double remaining() const { return direction * (target - origin - elapsed); }

    double from;
    double to;
    double direction;
    // Time counts from the last stop, so that small steps survive a large start time.
    double origin;
    double elapsed = 0;
    double target = 0;   ///< No step may pass it.
    double proposal = 0; ///< The size that the next step would like to have.
};

} // namespace odewire::solve
