// A switch's levels, and the values of its guard that belong to each.
#pragma once

#include "solve/lower/lower.hpp"

namespace odewire::solve {

double level_at(const Switch& each, double guard);
graph::Interval range_of(const Switch& each, double level);

/// How much further one range reaches than another, on either side.
double margin_of(graph::Interval wide, graph::Interval exact);

} // namespace odewire::solve
