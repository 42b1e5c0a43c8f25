#pragma once

#include "graph/interval.hpp"

namespace odewire::graph {

/// Where some knots may be read. The end segments reach a little beyond them, so that a solution
/// can settle on a table's end without its own error taking it outside.
inline Interval reach(const Series& knots) {
    const double last = knots.values.rbegin()[knots.is_open() && knots.values.size() > 1 ? 1 : 0];
    const double margin = 1e-7 * (last - knots.values.front());
    return {knots.values.front() - margin, knots.values.back() + margin};
}

} // namespace odewire::graph
