// An array's file: a block of numbers, with or without labels above and beside it.
#include <algorithm>
#include <map>
#include <numeric>
#include <span>

#include <fmt/core.h>

#include "io/cell.hpp"
#include "io/columns.hpp"
#include "io/table.hpp"
#include "odewire/error.hpp"

namespace odewire::io {
namespace {

using Cells = std::vector<std::string_view>;

/// Text that is neither a number nor what is left of one.
bool is_label(std::string_view cell) {
    const std::string word = lower_case(cell);
    return !is_number(cell) && !is_missing(cell) && !is_error(cell) && word != "inf" &&
           word != "-inf";
}

/// The cells up to the last number, so that remarks beside the block do not count.
std::size_t numeric_width(const Record& row) {
    return row.cells.rend() - std::find_if(row.cells.rbegin(), row.cells.rend(), is_number);
}

/// 1, 2, 3 or 0, 1, 2.
bool counts_up(const Cells& cells) {
    const int first = !cells.empty() && cells[0] == "0" ? 0 : 1;
    for (std::size_t k = 0; k < cells.size(); ++k) {
        if (cells[k] != std::to_string(first + k)) {
            return false;
        }
    }
    return !cells.empty();
}

class ArrayReader {
public:
    ArrayReader(Sheet sheet, std::vector<std::string>& warnings)
        : sheet_(std::move(sheet)), rows_(sheet_.rows), warnings_(warnings) {}

    Array read() {
        note_blank_rows();
        std::erase_if(rows_, [](const Record& row) { return row.comment; });
        find_width();
        drop_what_is_above();
        drop_what_is_below();
        take_numbered_header();
        find_side_labels();
        if (headed_ && width_ > first_ + 1 && is_total(heading(width_ - 1))) {
            --width_;
            has_totals_ = true;
        }
        Array array = numbers();
        if (const std::size_t next = width_ + (has_totals_ ? 1 : 0);
            headed_ && !heading(next).empty() && std::ranges::all_of(column(next), is_missing)) {
            warn(fmt::format("the column {} has no numbers, and is left out",
                             quote_cell(heading(next))));
        }
        if (width_ == 1) {
            check_no_gap();
        }
        array.columns = array.columns == 1 || rows_.size() == 1 ? 0 : array.columns;
        return array;
    }

private:
    void warn(const std::string& text) { warnings_.push_back(sheet_.origin + ": " + text); }

    void note_blank_rows() {
        for (std::size_t i = 1; i < rows_.size(); ++i) {
            if (rows_[i].line > rows_[i - 1].line + 1) {
                blanks_.push_back(rows_[i - 1].line + 1);
            }
        }
    }

    /// In a single column an empty row is an empty cell, unless the file is double-spaced.
    void check_no_gap() const {
        const auto first = std::ranges::upper_bound(blanks_, rows_[0].line);
        const auto inside = std::ranges::lower_bound(blanks_, rows_.back().line) - first;
        const bool double_spaced = rows_.size() > 2 && inside + 1 == std::ssize(rows_);
        if (inside > 0 && !double_spaced) {
            sheet_.refuse({*first}, "this row is empty; write 0 if that is meant, or remove it");
        }
    }

    void find_width() {
        std::map<std::size_t, std::size_t> counts;
        for (const Record& row : rows_) {
            ++counts[numeric_width(row)];
        }
        counts.erase(0);
        if (counts.empty()) {
            throw ModelError(sheet_.origin +
                             " holds no numbers; an array needs a row or more of them");
        }
        width_ = std::max_element(counts.rbegin(), counts.rend(), [](auto a, auto b) {
                     return a.second < b.second;
                 })->first;
    }

    /// Most of its cells are words, leaving aside the first, which may label any row.
    bool is_header(const Record& row) const {
        if (width_ == 1) {
            return is_label(row[0]) &&
                   (!is_digit(row[0][0]) || is_unit(row[0]) || row[0].size() > 8);
        }
        const auto cells = std::span(row.cells).first(std::min(width_, row.cells.size()));
        const auto count = [&](auto test) {
            return std::count_if(cells.begin() + 1, cells.end(), test);
        };
        return row.cells.size() + 1 >= width_ &&
               (count(is_label) > count(is_number) || (is_label(row[0]) && !holds_number(row))) &&
               (!is_number(row[0]) || count(is_number) == 0) &&
               !(is_number(row[0]) && width_ == 2) &&
               (row.cells.size() >= width_ || !holds_number(row));
    }

    /// A row of data looks like a header once its numbers are missing or spoilt, as "about 5" is.
    bool may_be_damaged(const Record& row) const {
        const std::string_view cell = row[width_ - 1];
        const bool holds_figure = is_number(cell.substr(cell.rfind(' ') + 1)) ||
                                  is_number(cell.substr(0, cell.find(' ')));
        return !is_label(cell) || (holds_figure && width_ <= 2);
    }

    /// Titles, the header and its units. A row that is none of these stays, to be refused by name.
    void drop_what_is_above() {
        auto body = std::find_if(rows_.begin(), rows_.end(), [&](const Record& row) {
            return numeric_width(row) == width_ && !is_header(row);
        });
        if (body == rows_.end()) {
            return;
        }
        const auto is_title = [](const Record& row) {
            return !holds_number(row) && std::ranges::any_of(row.cells, [](std::string_view cell) {
                return is_label(cell) && !is_digit(cell[0]);
            });
        };
        while (body != rows_.begin() && !is_header(body[-1]) && !is_title(body[-1])) {
            --body;
        }
        auto header = body;
        if (header - rows_.begin() > 1 &&
            header[-1].cells.size() >= std::min<std::size_t>(width_, 2) &&
            std::ranges::all_of(header[-1].cells, is_unit) && is_header(header[-2]) &&
            header[-2].cells.size() >= header[-1].cells.size()) {
            --header;
        }
        if (header != rows_.begin() && may_be_damaged(header[-1])) {
            const Record& row = header[-1];
            const auto is_whole_header = [&](const Record& above) {
                return above.cells.size() >= width_ && is_header(above) && width_ > 1;
            };
            const bool has_no_heading = row.cells.size() >= width_ && !is_label(row[width_ - 1]);
            if (has_no_heading || std::any_of(rows_.begin(), header - 1, is_whole_header)) {
                refuse_cell(row, width_ - 1);
            }
            if (!row[width_ - 1].empty()) {
                warn(fmt::format("{} in row {} is taken for a heading, and not for a number",
                                 quote_cell(row[width_ - 1]), row.line));
            }
        }
        if (header != rows_.begin() && is_header(header[-1])) {
            sheet_.header = header[-1];
            headed_ = sheet_.header.cells.size() >= width_;
            // R writes no cell above the labels of the rows. But a title is as short as that.
            if (!headed_ && width_ > 2) {
                sheet_.header.cells.insert(sheet_.header.cells.begin(), "");
                headed_ = true;
            }
        }
        rows_.erase(rows_.begin(), body);
    }

    void drop_what_is_below() {
        const auto is_note = [](const Record& row) {
            return !holds_number(row) && is_label(row[0]) && is_letter(row[0][0]) &&
                   row[0].find_first_of(" :") != std::string_view::npos;
        };
        while (rows_.size() > 1 && (is_total(rows_.back()[0]) || is_note(rows_.back()))) {
            rows_.pop_back();
        }
    }

    std::string_view heading(std::size_t column) const { return sheet_.header[column]; }

    Cells column(std::size_t index, std::size_t first_row = 0) const {
        Cells cells;
        for (const Record& row : std::span(rows_).subspan(first_row)) {
            cells.push_back(row[index]);
        }
        return cells;
    }

    static bool is_mostly_labels(const Cells& cells) {
        return std::ranges::count_if(cells, is_label) > std::ranges::count_if(cells, is_number);
    }

    /// Labels may be numbers too, such as ages. Then the corner shows it, and must not be taken for
    /// a cell that was left empty.
    void take_numbered_header() {
        const Record& row = rows_[0];
        if (rows_.size() < 2 || width_ < 2 || is_number(row[0]) ||
            (headed_ && !row[0].empty() && is_mostly_labels(column(0)))) {
            return;
        }
        const Cells top(row.cells.begin() + 1, row.cells.end());
        const Cells side = column(0, 1);
        const bool named_rows = is_mostly_labels(side);
        const bool evident = top == side || (counts_up(top) && counts_up(side));
        if (named_rows
                ? row[0].empty() || (counts_up(top) && side.size() == top.size() && top.size() > 1)
                : evident || (is_label(row[0]) && !headed_)) {
            if (!named_rows && !evident) {
                warn(fmt::format("the first row and column are taken for labels, since the corner "
                                 "holds {}",
                                 quote_cell(row[0])));
            }
            sheet_.header = row;
            headed_ = labelled_ = true;
            rows_.erase(rows_.begin());
        }
    }

    void find_side_labels() {
        const Cells side = column(0);
        const bool square = width_ == rows_.size() + 1 && width_ > 2;
        if (headed_ && width_ > 1 && !labelled_) {
            labelled_ = heading(0).empty() ||
                        Cells(sheet_.header.cells.begin() + 1, sheet_.header.cells.end()) == side ||
                        (counts_up(side) && (square || names_an_identifier(heading(0))));
        }
        first_ = labelled_ ? 1 : 0;
        while (first_ + 1 < width_ && is_mostly_labels(column(first_))) {
            ++first_;
        }
        const auto rises = [](std::string_view a, std::string_view b) {
            return read_number(a, '.') < read_number(b, '.');
        };
        if (first_ == 0 && headed_ && square &&
            std::adjacent_find(side.begin(), side.end(), std::not_fn(rises)) == side.end()) {
            warn(fmt::format("the column {} is read as numbers; if it labels the rows, clear its "
                             "heading",
                             quote_cell(heading(0))));
        }
        if (!headed_ && rows_.size() == width_ - first_ + 1 && rows_.size() > 2 &&
            counts_up({rows_[0].cells.begin() +
                           static_cast<long>(std::min(first_, rows_[0].cells.size())),
                       rows_[0].cells.end()})) {
            warn(fmt::format("row {} is read as numbers; if it labels the columns, remove it",
                             rows_[0].line));
        }
    }

    Array numbers() const {
        if (rows_.size() * width_ > most_cells) {
            throw ModelError(
                fmt::format("{} is beyond the limit of {} cells", sheet_.origin, most_cells));
        }
        std::vector<std::size_t> columns(width_ - first_);
        std::iota(columns.begin(), columns.end(), first_);
        const char decimal_mark = choose_decimal_mark(sheet_, columns);
        Array array{{}, columns.size()};
        array.values.reserve(rows_.size() * columns.size());
        for (const Record& row : rows_) {
            check_length(row);
            for (const std::size_t j : columns) {
                const auto value = read_number(row[j], decimal_mark);
                if (!value) {
                    refuse_cell(row, j);
                }
                array.values.push_back(*value);
            }
        }
        return array;
    }

    void check_length(const Record& row) const {
        const std::size_t full = width_ + (has_totals_ ? 1 : 0);
        const std::size_t length = row.cells.size() < full ? row.cells.size() : numeric_width(row);
        if (length > full || row.cells.size() < width_) {
            sheet_.refuse(row,
                          fmt::format("this row has {} cells, but most have {}; an array needs "
                                      "a number in every cell, so write 0 for an empty one",
                                      length, full));
        }
        if (is_error(row[full])) {
            refuse_cell(row, full);
        }
    }

    [[noreturn]] void refuse_cell(const Record& row, std::size_t j) const {
        const char* corner = j == 0 && &row == rows_.data() && width_ > 1
                                 ? ", or a word if the first row and column are labels"
                                 : "";
        sheet_.refuse(
            row, row[j].empty()
                     ? fmt::format("column {} is empty; write 0 if that is meant{}", j + 1, corner)
                     : fmt::format("{} in column {} {}", quote_cell(row[j]), j + 1,
                                   is_number(row[j])
                                       ? "has another decimal mark than the numbers before it"
                                       : "is not a number"));
    }

    Sheet sheet_;
    std::vector<Record>& rows_;
    std::vector<std::string>& warnings_;
    std::size_t first_ = 0; // The numbers are in the columns from this one up to `width_`.
    std::size_t width_ = 0;
    std::vector<std::size_t> blanks_; // The first line of each gap.
    bool headed_ = false;
    bool labelled_ = false; // The first column is, though it may hold numbers.
    bool has_totals_ = false;
};

} // namespace

Array parse_array(std::string_view bytes, const std::string& origin,
                  std::vector<std::string>& warnings) {
    const std::string text = text_of(bytes, origin);
    return ArrayReader(split_sheet(text, origin), warnings).read();
}

} // namespace odewire::io
