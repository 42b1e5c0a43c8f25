// A trust-region descent within bounds, on a model of the curvature such as Gauss and Newton's.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "fit/base/symmetric.hpp"

namespace odewire::fit {

/// The objective near a point.
struct Quadratic {
    double value = 0;
    std::vector<double> gradient{};
    Square curvature{}; ///< Positive semidefinite.
};

/// A variable whose two bounds are equal is held.
struct Box {
    std::vector<double> low;
    std::vector<double> high;
};

/// The objective is a negative log-likelihood, so these need no scale.
struct Patience {
    double tolerance;       ///< It ends when there is less than this to gain.
    double crawl;           ///< Or when several steps together have gained less than this.
    std::size_t iterations; ///< Refused steps included.
};

struct Descent {
    std::vector<double> point;
    double value = std::numeric_limits<double>::infinity();
    bool converged = false;
    std::optional<Quadratic> model{}; ///< At the point, once the descent has ended.
};

/// Gives nothing where the objective has no value, which refuses the step.
using Surface = std::function<std::optional<Quadratic>(const std::vector<double>&)>;

/// Moves `descent` downhill from its point, which it keeps up to date in case `surface` throws.
/// A step of 1 in any variable should be large but not absurd.
void descend(const Surface& surface, const Box& box, Patience patience, Descent& descent);

} // namespace odewire::fit
