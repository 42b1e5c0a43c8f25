#pragma once

#include <map>
#include <string_view>

namespace odewire::page {

using Files = std::map<std::string_view, std::string_view>;

/// The contents of web/ and "plotly.gz" by their names, built in by embed.cmake.
extern const Files files;

} // namespace odewire::page
