#pragma once

#include "graph/pattern.hpp"

namespace odewire::linear {

/// The strong components of a directed graph, in which each row points to its columns. Each row of
/// the result lists the members of one, and comes after all those that it points to.
graph::Pattern strong_components(const graph::Pattern& pattern);

} // namespace odewire::linear
