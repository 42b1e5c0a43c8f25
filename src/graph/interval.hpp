// Interval arithmetic on a tape: what values can an expression take over a box?
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "graph/tape.hpp"

namespace odewire::graph {

/// Holds every value that is defined. Both ends are NaN if none is. Ends are rounded to nearest,
/// so a point gives the same bits as the interpreter.
struct Interval {
    double low = 0;
    double high = 0;

    static Interval point(double value) { return {value, value}; }
    static Interval between(double a, double b) { return {std::fmin(a, b), std::fmax(a, b)}; }
    static Interval everything() {
        return {-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
    }

    bool empty() const { return std::isnan(low); }
    bool contains(double value) const { return low <= value && value <= high; }
    double width() const { return high - low; }
    double magnitude() const { return std::max(-low, high); }
};

Interval hull(Interval a, Interval b);

/// The range of an operation that needs nothing but its operands.
Interval apply(Op op, Interval a, Interval b = {}, Interval c = {});

/// The range of any operation on a tape, given those of the nodes before it.
Interval bound_node(const Tape& tape, const Node& node, const std::vector<Interval>& bounds);

/// Leaves a bound on node i in bounds[i]. `rounding` widens what time or state feed by that
/// fraction.
void bound(const Tape& tape, const std::function<Interval(const Node& symbol)>& leaf,
           std::vector<Interval>& bounds, double rounding = 0);

} // namespace odewire::graph
