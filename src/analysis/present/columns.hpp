#pragma once

#include "odewire/dynamics.hpp"

namespace odewire::analysis {

/// The columns that a diagram shows: all of a few, or else the one that ranges the furthest.
std::vector<std::size_t> telling_columns(const Bifurcation& diagram);

} // namespace odewire::analysis
