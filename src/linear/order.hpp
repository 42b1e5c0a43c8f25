// Orders of diagonal pivots that keep the factors sparse.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/pattern.hpp"

namespace odewire::linear {

using Index = std::uint32_t;
/// The variables, in the order in which they are eliminated.
using Order = std::vector<Index>;

/// The place of each variable in an order.
std::vector<Index> positions(const Order& order);

/// Takes the pivot with the fewest updates at each step (Markowitz 1957). Each pivot that it would
/// have to wait for in a chain counts as `depth_weight` updates more. It works on bit matrices,
/// so it is for at most `markowitz_limit` variables.
Order markowitz_order(const graph::Pattern& pattern, Index depth_weight);
constexpr std::size_t markowitz_limit = 16'384;

/// Approximate minimum degree on the pattern and its transpose (Amestoy, Davis and Duff 1996).
struct MinimumDegree {
    explicit MinimumDegree(const graph::Pattern& pattern);

    Order order;
    double entries; ///< In the factors.
    double updates; ///< The multiply-adds that make them.
};

/// The fraction of the entries off the diagonal whose mirror images are entries too.
double symmetry(const graph::Pattern& pattern);

} // namespace odewire::linear
