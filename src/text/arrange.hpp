// The shapes of a report.
#pragma once

#include <string>
#include <vector>

namespace odewire::text {

constexpr std::size_t line_width = 96;

using Cells = std::vector<std::vector<std::string>>;

/// Indented lines, with the cells in columns.
std::string table(const Cells& rows);
/// Broken into lines at its spaces.
std::string paragraph(std::string text);

} // namespace odewire::text
