// Finding the cells, the header and the data in delimited text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace odewire::io {

constexpr std::size_t most_cells = 20'000'000;

struct Record {
    std::size_t line = 0;
    bool comment = false;
    std::vector<std::string_view> cells{}; ///< Trimmed and unquoted; the last is never empty.

    std::string_view operator[](std::size_t i) const { return i < cells.size() ? cells[i] : ""; }
};

/// Views into the text that it was made from.
struct Sheet {
    std::string origin;
    char delimiter = ',';
    Record header{};
    std::vector<Record> rows{}; ///< At least one.

    /// Throws ModelError, naming the file and the row.
    [[noreturn]] void refuse(const Record& row, const std::string& cause) const;
};

/// Every record that is not blank, comments too, with no header chosen. There may be none.
Sheet split_sheet(std::string_view text, const std::string& origin);
/// The same, for a format that fixes its delimiter.
Sheet split_sheet(std::string_view text, const std::string& origin, char delimiter);

/// Drops titles, comments, blank rows, a row of units and closing totals. A row with fewer than
/// `least_width` cells is no header.
Sheet find_sheet(std::string_view text, const std::string& origin, std::size_t least_width);
/// The same, from what `split_sheet` gave.
Sheet find_sheet(Sheet sheet, std::size_t least_width);

bool holds_number(const Record& row);
/// Whether it may be a table's argument: a number, a date or a clock time.
bool is_argument(std::string_view cell);

/// A cell in quotes, cut short enough for a message.
std::string quote_cell(std::string_view cell);

} // namespace odewire::io
