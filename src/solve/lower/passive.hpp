#pragma once

#include "solve/lower/lower.hpp"

namespace odewire::solve {

/// The sign switches on which the solution does not depend, in increasing order. Each is read only
/// by events that do nothing, and whose conditions read no other. `watched` has the event of each
/// lowered condition.
std::vector<std::uint32_t> passive_switches(graph::Graph& graph, const Lowered& lowered,
                                            std::span<const graph::Event> events,
                                            std::span<const std::size_t> watched);

} // namespace odewire::solve
