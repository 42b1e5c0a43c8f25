#pragma once

#include <string>
#include <string_view>

namespace odewire::show {

/// The right side of a row of `aligned`, with further rows where it would run off a page. It breaks
/// only between the terms of the outermost sum, and stays on one line of source.
std::string broken_into_rows(std::string_view latex);

} // namespace odewire::show
