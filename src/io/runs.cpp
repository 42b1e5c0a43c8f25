// A table of runs. Every row beneath its header and units is a run, or else is refused.
#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "io/cell.hpp"
#include "io/columns.hpp"
#include "io/table.hpp"
#include "odewire/error.hpp"

namespace odewire::io {

Runs parse_runs(std::string_view bytes, const std::string& origin,
                const std::function<bool(std::string_view)>& sets) {
    const std::string text = text_of(bytes, origin);
    const Sheet sheet =
        find_named_sheet(text, origin, sets, "k or x(0), and then a row of numbers for each run");

    Runs runs;
    std::vector<std::size_t> columns;
    for (std::size_t column = 0; column < sheet.header.cells.size(); ++column) {
        const std::string_view name = sheet.header[column];
        const auto other = std::ranges::find_if(
            sheet.rows, [&](const Record& row) { return !is_number(row[column]); });
        if (other != sheet.rows.end() && sets(name)) {
            sheet.refuse(*other, fmt::format("each run needs a number for {}, but this has {}",
                                             quote_cell(name), quote_cell((*other)[column])));
        }
        // Numbers under an unknown name are likelier a misspelt setting than a remark.
        const auto numbers = std::ranges::count_if(
            sheet.rows, [&](const Record& row) { return is_number(row[column]); });
        if (sets(name) || (2 * numbers > std::ssize(sheet.rows) && !names_an_identifier(name))) {
            columns.push_back(column);
            continue;
        }
        std::vector<std::string> cells;
        for (const Record& row : sheet.rows) {
            cells.emplace_back(row[column]);
            // The splitter leaves the doubled quotes of a quoted cell.
            for (std::size_t at = 0; (at = cells.back().find("\"\"", at)) != std::string::npos;) {
                cells.back().erase(at++, 1);
            }
        }
        if (!name.empty() || std::ranges::any_of(cells, [](auto& cell) { return !cell.empty(); })) {
            runs.texts.emplace_back(name.empty() ? fmt::format("column{}", column + 1)
                                                 : std::string(name),
                                    std::move(cells));
        }
    }
    const char decimal_mark = choose_decimal_mark(sheet, columns);
    for (const std::size_t column : columns) {
        runs.numbers.names.emplace_back(sheet.header[column]);
        runs.numbers.columns.push_back(read_samples(sheet, column, decimal_mark));
    }
    return runs;
}

} // namespace odewire::io
