// Every zero of a flow's rows in a box, by interval arithmetic that rounds outward.
#pragma once

#include "analysis/common/flow.hpp"
#include "graph/interval.hpp"

namespace odewire::analysis {

using Box = std::vector<graph::Interval>;

/// A box that is as narrow as rounding allows, and may hold a zero.
struct Enclosure {
    /// What is known of it: that it holds one at most, or else why that is not known.
    enum class Kind { unique, singular, jump, unbounded };

    Box box;
    Kind kind = Kind::unique;
};

/// No zero lies outside these.
struct Enclosures {
    std::vector<Enclosure> narrow;
    std::vector<Box> unexplored; ///< What was left when the work ran out.
};

/// `limits` has a range for each of the flow's columns, which may be infinite. `effort` scales the
/// limit on the work.
Enclosures enclose(const Flow& flow, const Box& limits, double effort, const Options& options);

/// A finite point in a box.
Vector centre(const Box& box);

} // namespace odewire::analysis
