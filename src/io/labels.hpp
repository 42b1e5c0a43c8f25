// Telling an array's labels and totals from its numbers, sound or spoilt.
#pragma once

#include <string_view>
#include <vector>

namespace odewire::io {

using Cells = std::vector<std::string_view>;

/// Text that is neither a number, nor missing, nor a spreadsheet's error.
bool is_label(std::string_view cell);
/// A label with figures and no word, such as <0.1, $5, 1/3, [4 or 1.0D+00. A range or a date is
/// not.
bool is_spoilt(std::string_view cell);
/// A label that is not spoilt.
bool is_name(std::string_view cell);
/// A number with its unit, such as 5mg.
bool is_quantity(std::string_view cell);
/// Whether these cells name rows or columns. Beside ranges, "<1" and "0" do so too.
bool are_names(const Cells& cells);
/// Labels of one series: a and b, row1 and row2, or 0-4 and 5-9.
bool are_siblings(std::string_view first, std::string_view second);

/// 1, 2, 3 or 0, 1, 2.
bool counts_up(const Cells& cells);
/// Numbers as headings run: they rise, or fall in even steps.
bool form_a_scale(const Cells& cells);
bool are_years(const Cells& cells);
/// Whether `total` is the sum of `parts`, but for rounding. True if it is no number.
bool adds_up(const Cells& parts, std::string_view total);

} // namespace odewire::io
