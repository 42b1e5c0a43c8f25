#include "io/sheet.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "io/cell.hpp"
#include "odewire/error.hpp"

namespace odewire::io {
namespace {

constexpr auto npos = std::string_view::npos;

/// Splits text into records, as RFC 4180 does, but a quote that does not enclose a cell is text.
class Splitter {
public:
    Splitter(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

    /// The records that are not blank, until the text or the allowance of cells runs out.
    std::vector<Record> records(std::size_t allowance) {
        std::vector<Record> found;
        for (allowance_ = allowance; !done() && allowance_ > 0;) {
            Record next = record();
            if (!next.cells.empty() && !next[0].starts_with("```")) {
                found.push_back(std::move(next));
            }
        }
        return found;
    }

    bool done() const { return rest_.empty(); }

private:
    bool ends_cell(std::size_t i) const {
        return i >= rest_.size() || rest_[i] == delimiter_ || rest_[i] == '\n' ||
               rest_[i] == '\r' || (delimiter_ == ' ' && rest_[i] == '\t');
    }

    void advance(std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
            line_ +=
                rest_[i] == '\n' || (rest_[i] == '\r' && rest_.substr(i + 1, 1) != "\n") ? 1 : 0;
        }
        rest_.remove_prefix(count);
    }

    std::size_t closing_quote() const {
        std::size_t i = rest_.find('"', 1);
        while (i != npos && rest_.substr(i + 1).starts_with('"')) {
            i = rest_.find('"', i + 2);
        }
        return i;
    }

    std::string_view cell() {
        advance(std::min(rest_.find_first_not_of(delimiter_ == '\t' ? " " : " \t"), rest_.size()));
        std::size_t end = 0;
        std::string_view content;
        if (const std::size_t close = rest_.starts_with('"') ? closing_quote() : npos;
            close != npos) {
            content = rest_.substr(1, close - 1);
            for (end = close + 1; !ends_cell(end) && rest_[end] == ' ';) {
                ++end;
            }
        }
        if (!ends_cell(end)) {
            for (end = 0; !ends_cell(end);) {
                ++end;
            }
            content = rest_.substr(0, end);
        }
        advance(end);
        return trimmed(content);
    }

    Record record() {
        Record found{line_};
        for (bool more = true; more && allowance_ > 0; --allowance_) {
            found.cells.push_back(cell());
            more = !done() && rest_[0] != '\n' && rest_[0] != '\r';
            advance(rest_.starts_with("\r\n") ? 2 : (done() ? 0 : 1));
        }
        std::string_view& first = found.cells[0];
        if (first.starts_with('#') && !is_error(first)) {
            found.comment = true;
            first = trimmed(first.substr(1));
            if (first.empty() && delimiter_ == ' ') {
                found.cells.erase(found.cells.begin());
            }
        }
        while (!found.cells.empty() && found.cells.back().empty()) {
            found.cells.pop_back();
        }
        return found;
    }

    std::string_view rest_;
    char delimiter_;
    std::size_t line_ = 1;
    std::size_t allowance_ = 0;
};

std::size_t margin(const Record& row) {
    const auto filled = [](std::string_view cell) { return !cell.empty(); };
    return std::find_if(row.cells.begin(), row.cells.end(), filled) - row.cells.begin();
}

/// The one that makes the most rows look like data. A comma comes late, as it may be a decimal one.
char choose_delimiter(std::string_view text) {
    char best = ',';
    std::size_t best_score = 0;
    for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
        std::size_t score = 0;
        bool headed = false;
        for (const Record& row : Splitter(text.substr(0, 1U << 18U), delimiter).records(npos)) {
            const bool one_instant =
                delimiter == ' ' && row.cells.size() == 2 && is_date(row[0]) && read_clock(row[1]);
            if (row.cells.size() > 1 && !one_instant) {
                // A list in one row has no header, and a title has hardly two numbers.
                const auto data = std::count_if(row.cells.begin(), row.cells.end(), is_argument);
                score += data > (headed ? 0 : 1) ? 1 : 0;
                headed = true;
            }
        }
        // Spaces turn up in titles and dates, so they count only where nothing else does as well.
        if (score > (delimiter == ' ' ? 2 * best_score : best_score)) {
            best = delimiter;
            best_score = score;
        }
    }
    return best;
}

/// A table need not start in a spreadsheet's first column.
void drop_margin(std::vector<Record>& records) {
    std::size_t least = npos;
    for (const Record& row : records) {
        least = row.cells.size() > 1 && !row.comment ? std::min(least, margin(row)) : least;
    }
    for (Record& row : records) {
        if (least <= margin(row)) {
            row.cells.erase(row.cells.begin(),
                            row.cells.begin() + static_cast<std::ptrdiff_t>(least));
        }
    }
}

/// The header among the rows above the data, of which at least one is wide enough.
Record choose_header(const Sheet& sheet, std::span<const Record> above, std::size_t least_width) {
    std::vector<const Record*> rows;
    for (const bool comment : {false, true}) {
        const bool wanted = rows.empty();
        for (const Record& row : above) {
            if (wanted && row.comment == comment && row.cells.size() >= least_width) {
                rows.push_back(&row);
            }
        }
    }
    const Record& last = *rows.back();
    const Record* before = rows.size() > 1 ? rows[rows.size() - 2] : nullptr;
    if (before == nullptr || before->cells.size() < last.cells.size()) {
        return last;
    }
    if (std::all_of(last.cells.begin(), last.cells.end(), is_unit)) {
        return *before;
    }
    if (holds_number(last) && !last.comment) {
        sheet.refuse(last, quote_cell(last[0]) + " in the first column is not a number or a date");
    }
    return last;
}

/// Under a single column, a note cannot be told from a slip.
bool is_footer(const Record& row, std::size_t least_width) {
    const std::string word = lower_case(row[0]);
    for (const std::string_view label : {"total", "grand total", "sum", "mean", "average"}) {
        if (word.starts_with(label)) {
            return true;
        }
    }
    return least_width > 1 && !word.empty() && is_letter(word[0]) && !is_date(word) &&
           !holds_number(row);
}

[[noreturn]] void refuse_shape(const Sheet& sheet, const std::vector<Record>& records,
                               std::size_t least_width) {
    if (records.empty()) {
        throw ModelError(sheet.origin + " is empty; a table needs a header and rows of numbers");
    }
    const auto row = std::find_if(records.begin(), records.end(), holds_number);
    if (row == records.end()) {
        sheet.refuse(records.back(), "the table ends without any row of numbers");
    }
    if (!is_argument((*row)[0])) {
        sheet.refuse(*row,
                     quote_cell((*row)[0]) + " in the first column is not a number or a date");
    }
    sheet.refuse(*row, row->cells.size() >= least_width
                           ? "the numbers have no header; add a row of column names above them"
                           : "a table needs two columns, separated by commas, semicolons or tabs");
}

} // namespace

bool holds_number(const Record& row) {
    return std::any_of(row.cells.begin(), row.cells.end(), is_number);
}

bool is_argument(std::string_view cell) {
    return is_number(cell) || is_date(cell) || read_clock(cell);
}

void Sheet::refuse(const Record& row, const std::string& cause) const {
    throw ModelError(fmt::format("{}, row {}: {}", origin, row.line, cause));
}

std::string quote_cell(std::string_view cell) {
    std::size_t end = std::min<std::size_t>({cell.size(), cell.find_first_of("\r\n\x1B"), 40});
    while (end > 0 && end < cell.size() && (cell[end] & 0xC0) == 0x80) {
        --end;
    }
    return fmt::format("'{}{}'", cell.substr(0, end), end < cell.size() ? "..." : "");
}

Sheet split_sheet(std::string_view text, const std::string& origin) {
    return split_sheet(text, origin, choose_delimiter(text));
}

Sheet split_sheet(std::string_view text, const std::string& origin, char delimiter) {
    Sheet sheet{origin, delimiter};
    Splitter splitter(text, sheet.delimiter);
    sheet.rows = splitter.records(most_cells);
    if (!splitter.done()) {
        throw ModelError(fmt::format("{} is beyond the limit of {} cells", origin, most_cells));
    }
    drop_margin(sheet.rows);
    return sheet;
}

Sheet find_sheet(std::string_view text, const std::string& origin, std::size_t least_width) {
    return find_sheet(split_sheet(text, origin), least_width);
}

Sheet find_sheet(Sheet sheet, std::size_t least_width) {
    std::vector<Record> records = std::move(sheet.rows);
    bool headed = false;
    const auto first = std::find_if(records.begin(), records.end(), [&](const Record& row) {
        const bool data = !row.comment && is_argument(row[0]);
        headed = headed || (!data && row.cells.size() >= least_width);
        return headed && data;
    });
    if (first == records.end()) {
        refuse_shape(sheet, records, least_width);
    }
    sheet.header = choose_header(sheet, {records.begin(), first}, least_width);
    records.erase(records.begin(), first);
    std::erase_if(records, [](const Record& row) { return row.comment; });
    while (is_footer(records.back(), least_width)) {
        records.pop_back();
    }
    sheet.rows = std::move(records);
    return sheet;
}

} // namespace odewire::io
