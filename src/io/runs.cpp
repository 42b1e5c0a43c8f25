// A table of runs. Every row beneath its header and units is a run, or else is refused.
#include <algorithm>
#include <span>
#include <tuple>

#include <fmt/core.h>

#include "io/cell.hpp"
#include "io/columns.hpp"
#include "io/table.hpp"
#include "odewire/error.hpp"

namespace odewire::io {
namespace {

using Sets = std::function<bool(std::string_view)>;

/// The first row with the most names that the model knows, or failing that the widest of words.
std::size_t find_header_of_runs(const Sheet& sheet, const Sets& sets) {
    constexpr std::size_t most_rows_above = 1000;
    std::size_t best = sheet.rows.size();
    std::tuple<bool, bool, long, std::size_t> best_merit{};
    for (std::size_t i = 0; i < std::min(sheet.rows.size(), most_rows_above); ++i) {
        const Record& row = sheet.rows[i];
        const long known = holds_number(row) ? 0 : std::ranges::count_if(row.cells, sets);
        // A header may start with '#', but a comment that lists some of the names is none.
        const std::tuple merit{known > 0, !row.comment, known, known > 0 ? 0 : row.cells.size()};
        if (!holds_number(row) && merit > best_merit) {
            best = i;
            best_merit = merit;
        }
    }
    if (best == sheet.rows.size()) {
        throw ModelError(sheet.origin + " needs a header of names such as k or x(0), and then a "
                                        "row of numbers for each run");
    }
    return best;
}

void keep_runs(Sheet& sheet, const Sets& sets) {
    std::vector<Record>& rows = sheet.rows;
    const std::size_t header = find_header_of_runs(sheet, sets);
    sheet.header = rows[header];
    rows.erase(rows.begin(), rows.begin() + static_cast<long>(header) + 1);
    // A run may be called #1.
    const bool has_hashes = !sets(sheet.header[0]) && names_an_identifier(sheet.header[0]);
    std::erase_if(
        rows, [&](const Record& row) { return row.comment && !(has_hashes && is_number(row[0])); });
    const auto holds_units = [&](const Record& row) {
        bool any = false;
        for (std::size_t j = 0; j < row.cells.size(); ++j) {
            if (sets(sheet.header[j]) && !is_unit(row[j])) {
                return false;
            }
            any = any || (sets(sheet.header[j]) && !is_missing(row[j]));
        }
        return (any || std::ranges::count(row.cells, "-") > 1) && !holds_number(row);
    };
    if (!rows.empty() && holds_units(rows[0])) {
        rows.erase(rows.begin());
    }
    const auto is_note = [&](const Record& row) {
        return row.cells.size() == 1 && is_letter(row[0][0]) &&
               row[0].find_first_of(" :") != std::string_view::npos &&
               (sets(sheet.header[0]) || row[0].find(':') != std::string_view::npos);
    };
    while (!rows.empty() && (is_total(rows.back()[0]) || is_note(rows.back()))) {
        rows.pop_back();
    }
    if (rows.empty()) {
        sheet.refuse(sheet.header, "the table ends without any row of numbers");
    }
}

} // namespace

Runs parse_runs(std::string_view bytes, const std::string& origin, const Sets& sets) {
    const std::string text = text_of(bytes, origin);
    Sheet sheet = split_sheet(text, origin);
    keep_runs(sheet, sets);
    check_widths(sheet);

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
