// Which way several switches go from their thresholds, when each pushes on the others' guards.
#pragma once

#include <span>
#include <utility>
#include <vector>

namespace odewire::solve {

/// A guard's slope, as an affine function of the share that each switch takes of its upper side.
struct Push {
    double drift = 0;
    std::vector<std::pair<std::size_t, double>> effects{};
};
using Pushes = std::vector<Push>;

inline bool is_between_sides(double share) {
    return share > 0 && share < 1;
}

/// Moves the shares, within 0 to 1, until each guard is still or moves away on its own side.
void balance(const Pushes& pushes, std::span<double> shares);

} // namespace odewire::solve
