#pragma once

#include "solve/base/polynomial.hpp"
#include "solve/compiled/workspace.hpp"

namespace odewire::run {

/// Into how many even pieces the step just taken must be cut for straight lines between them to
/// look smooth. That is no fewer than the steps that a method of the fifth order would have taken.
std::size_t pieces_to_draw(const solve::Segment& segment, const solve::Workspace& workspace);

} // namespace odewire::run
