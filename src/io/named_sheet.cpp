// A table whose header is told by the names in it, so that any of its columns may hold text.
#include <algorithm>
#include <tuple>

#include "io/cell.hpp"
#include "io/columns.hpp"
#include "odewire/error.hpp"

namespace odewire::io {
namespace {

using Knows = std::function<bool(std::string_view)>;

/// The first row with the most names that the model knows, or failing that the widest of words.
std::size_t find_known_header(const Sheet& sheet, const Knows& knows, std::string_view needs) {
    constexpr std::size_t most_rows_above = 1000;
    std::size_t best = sheet.rows.size();
    std::tuple<bool, bool, std::ptrdiff_t, std::size_t> best_merit{};
    for (std::size_t i = 0; i < std::min(sheet.rows.size(), most_rows_above); ++i) {
        const Record& row = sheet.rows[i];
        const std::ptrdiff_t known =
            holds_number(row) ? 0 : std::ranges::count_if(row.cells, knows);
        // A header may start with '#', but a comment that lists some of the names is none.
        const std::tuple merit{known > 0, !row.comment, known, known > 0 ? 0 : row.cells.size()};
        if (!holds_number(row) && merit > best_merit) {
            best = i;
            best_merit = merit;
        }
    }
    if (best == sheet.rows.size()) {
        throw ModelError(sheet.origin + " needs a header of names such as " + std::string(needs));
    }
    return best;
}

void keep_data(Sheet& sheet, const Knows& knows, std::string_view needs) {
    std::vector<Record>& rows = sheet.rows;
    const std::size_t header = find_known_header(sheet, knows, needs);
    sheet.header = rows[header];
    rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(header) + 1);
    // A row may be called #1.
    const bool has_hashes = !knows(sheet.header[0]) && names_an_identifier(sheet.header[0]);
    std::erase_if(
        rows, [&](const Record& row) { return row.comment && !(has_hashes && is_number(row[0])); });
    const auto holds_units = [&](const Record& row) {
        bool any = false;
        for (std::size_t j = 0; j < row.cells.size(); ++j) {
            if (knows(sheet.header[j]) && !is_unit(row[j])) {
                return false;
            }
            any = any || (knows(sheet.header[j]) && !is_missing(row[j]));
        }
        return (any || std::ranges::count(row.cells, "-") > 1) && !holds_number(row);
    };
    if (!rows.empty() && holds_units(rows[0])) {
        rows.erase(rows.begin());
    }
    const auto is_note = [&](const Record& row) {
        return row.cells.size() == 1 && is_letter(row[0][0]) &&
               row[0].find_first_of(" :") != std::string_view::npos &&
               (knows(sheet.header[0]) || row[0].find(':') != std::string_view::npos);
    };
    while (!rows.empty() && (is_total(rows.back()[0]) || is_note(rows.back()))) {
        rows.pop_back();
    }
    if (rows.empty()) {
        sheet.refuse(sheet.header, "the table ends without any row of numbers");
    }
}

} // namespace

Sheet find_named_sheet(std::string_view text, const std::string& origin, const Knows& knows,
                       std::string_view needs) {
    Sheet sheet = split_sheet(text, origin);
    keep_data(sheet, knows, needs);
    check_widths(sheet);
    return sheet;
}

} // namespace odewire::io
