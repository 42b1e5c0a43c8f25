// The shapes of a report.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace odewire::text {

constexpr std::size_t line_width = 96;

using Cells = std::vector<std::vector<std::string>>;

/// Indented lines, with the cells in columns.
std::string table(const Cells& rows);
/// Broken into lines at its spaces.
std::string paragraph(std::string text);

constexpr std::size_t most_named = 10;
/// "a, b and c". Those past `most` are only counted: "a, b and 3 more".
std::string listed(std::span<const std::string> names, std::size_t most = most_named);

} // namespace odewire::text
