// An array's file: a block of numbers, with or without labels above and beside it.
#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <span>

#include <fmt/format.h>

#include "io/cell.hpp"
#include "io/columns.hpp"
#include "io/labels.hpp"
#include "io/table.hpp"
#include "odewire/error.hpp"

namespace odewire::io {
namespace {

/// The cells up to the last number, so that remarks beside the block do not count.
std::size_t numeric_width(const Record& row) {
    return row.cells.rend() - std::find_if(row.cells.rbegin(), row.cells.rend(), is_number);
}

/// It is also short for summer, so its numbers must bear it out.
bool says_sum(std::string_view cell) {
    return lower_case(to_name(cell)) == "sum";
}

class ArrayReader {
public:
    ArrayReader(Sheet sheet, std::vector<std::string>& warnings)
        : sheet_(std::move(sheet)), rows_(sheet_.rows), warnings_(warnings) {}

    Array read() {
        note_blank_rows();
        std::vector<Record> comments;
        std::ranges::copy_if(rows_, std::back_inserter(comments), &Record::comment);
        std::erase_if(rows_, [](const Record& row) { return row.comment; });
        find_width();
        drop_what_is_above();
        const std::vector<Record> totals = drop_what_is_below();
        take_numbered_header();
        find_side_labels();
        check_first_row();
        check_comments(comments);
        check_total_rows(totals);
        drop_total_column();
        check_what_is_beside();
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

    /// Headings such as <65 and >65 need an empty corner, or the same labels at the side.
    void check_not_spoilt(const Record& row, std::span<const Record> body) const {
        const std::ptrdiff_t corner =
            width_ > 1 && is_label(body[0][0]) && row.cells.size() > 1 ? 1 : 0;
        const Cells top(row.cells.begin() + corner, row.cells.end());
        const auto spoilt = std::ranges::find_if(top, is_spoilt);
        if (spoilt != top.end() && !row[0].empty() && std::ranges::none_of(top, is_name) &&
            !std::ranges::all_of(top, is_unit) &&
            !std::ranges::equal(top, body, {}, {}, [](const Record& one) { return one[0]; })) {
            refuse_label(row, corner + (spoilt - top.begin()));
        }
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
        if (body != rows_.begin()) {
            check_not_spoilt(body[-1], {body, rows_.end()});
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

    /// Right beneath a labelled row, a few words may be the label of a row that was left empty.
    bool ends_in_note() {
        const Record& row = rows_.back();
        const Record& above = rows_[rows_.size() - 2];
        if (holds_number(row) || !is_label(row[0]) || !is_letter(row[0][0]) ||
            row[0].find_first_of(" :") == std::string_view::npos) {
            return false;
        }
        if (row[0].find(':') != std::string_view::npos || row.line > above.line + 1 ||
            !is_label(above[0]) || is_total(above[0]) || !holds_number(above)) {
            return true;
        }
        if (row.cells.size() > 1 || std::ranges::count(row[0], ' ') < 2) {
            return false;
        }
        warn(fmt::format("{} in row {} is taken for a note, and not for a row without numbers",
                         quote_cell(row[0]), row.line));
        return true;
    }

    /// Returns the rows that call themselves totals, from the top.
    std::vector<Record> drop_what_is_below() {
        std::vector<Record> totals;
        for (; rows_.size() > 1; rows_.pop_back()) {
            if (is_total(rows_.back()[0])) {
                totals.push_back(rows_.back());
            } else if (!ends_in_note()) {
                break;
            }
        }
        std::ranges::reverse(totals);
        return totals;
    }

    /// Whether to leave out a row or a column that is called a total but is none.
    bool drops_false_total(std::string_view label, const std::string& place) {
        warn(fmt::format("{} in {} is not the sum of the others, and is {}", quote_cell(label),
                         place,
                         says_sum(label) ? "read as numbers; if it is a total, remove it"
                                         : "left out; to keep it, rename it"));
        return !says_sum(label);
    }

    /// A sum, a total and a grand total are as many as a block has.
    void check_total_rows(const std::vector<Record>& totals) {
        if (totals.size() > 3) {
            sheet_.refuse(totals[3], "this is a fourth row of totals; remove or rename them");
        }
        for (const Record& row : totals) {
            bool sound = true;
            for (std::size_t j = first_; j < width_ && first_ > 0; ++j) {
                sound = sound && adds_up(column(j), row[j]);
            }
            if (!sound && !drops_false_total(row[0], fmt::format("row {}", row.line))) {
                rows_.push_back(row);
            }
        }
    }

    void drop_total_column() {
        const std::size_t last = width_ - 1;
        if (!headed_ || last <= first_ || !is_total(heading(last))) {
            return;
        }
        const bool sound = std::ranges::all_of(rows_, [&](const Record& row) {
            return row.cells.size() <= last ||
                   adds_up({&row.cells[first_], &row.cells[last]}, row[last]);
        });
        if (sound || drops_false_total(heading(last), fmt::format("column {}", width_))) {
            --width_;
            has_totals_ = true;
        }
    }

    /// Beside named rows, a corner with a word does not show whether its row is a header.
    void check_first_row() const {
        const Record& row = rows_[0];
        if (first_ == 0 || rows_.size() < 2 || row.cells.size() < width_) {
            return;
        }
        for (std::size_t j = 0; j < first_; ++j) {
            if (!is_name(row[j]) || row[j] == rows_[1][j] || are_siblings(row[j], rows_[1][j])) {
                return;
            }
        }
        const Cells top(row.cells.begin() + static_cast<std::ptrdiff_t>(first_),
                        row.cells.begin() + static_cast<std::ptrdiff_t>(width_));
        const bool years =
            are_years(top) && std::ranges::none_of(column(first_, 1), [](std::string_view cell) {
                return are_years({cell});
            });
        // What passed for a header may be a title, or a heading that spans the years.
        if (headed_ ? years && form_a_scale(top) : years || form_a_scale(top)) {
            sheet_.refuse(
                row, fmt::format("the numbers after {} could be headings or data; remove "
                                 "the row if they are headings, or else {}",
                                 quote_cell(row[first_ - 1]),
                                 headed_ ? "write 2020 as 2020.0" : "add a row of names above it"));
        }
    }

    /// A row's label may begin with '#'.
    void check_comments(const std::vector<Record>& comments) {
        const auto row = std::ranges::find_if(comments, [&](const Record& one) {
            return first_ > 0 && one.line > sheet_.header.line && numeric_width(one) == width_;
        });
        if (row != comments.end()) {
            warn(fmt::format("row {} begins with '#', and such rows are left out as comments; to "
                             "keep them, remove the '#'",
                             row->line));
        }
    }

    /// Remarks are mostly words. Otherwise the next column's numbers are spoilt or missing.
    void check_what_is_beside() {
        const std::size_t next = width_ + (has_totals_ ? 1 : 0);
        const Cells cells = column(next);
        if (std::ranges::count_if(cells, is_name) > std::ranges::count_if(cells, is_spoilt)) {
            warn_of_quantities(next);
            return;
        }
        for (const Record& row : rows_) {
            if (!row[next].empty() && !is_number(row[next])) {
                refuse_cell(row, next);
            }
        }
    }

    void warn_of_quantities(std::size_t j) {
        if (std::ranges::all_of(column(j), is_quantity)) {
            warn(fmt::format("column {} is left out as text; if {} is a number, remove the units",
                             j + 1, quote_cell(rows_[0][j])));
        }
    }

    /// Mostly text, but for all that it may be a column of spoilt numbers.
    void check_side_labels(std::size_t j) {
        warn_of_quantities(j);
        if (!are_names(column(j)) && !(headed_ && names_an_identifier(heading(j)))) {
            refuse_label(
                *std::ranges::find_if(rows_, [&](const Record& row) { return is_label(row[j]); }),
                j);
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
        const bool heads_labels = named_rows && is_name(row[0]) && !are_siblings(row[0], side[0]);
        const bool square = counts_up(top) && side.size() == top.size() && top.size() > 1;
        if (named_rows ? row[0].empty() || (square && heads_labels)
                       : evident || (is_label(row[0]) && !headed_)) {
            if (!named_rows && is_spoilt(row[0])) {
                refuse_label(row, 0);
            }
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
            check_side_labels(first_++);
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
                           static_cast<std::ptrdiff_t>(std::min(first_, rows_[0].cells.size())),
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

    [[noreturn]] void refuse_label(const Record& row, std::size_t j) const {
        sheet_.refuse(row,
                      fmt::format("{} in column {} is not a number; correct it or, if these are "
                                  "labels, give each a word",
                                  quote_cell(row[j]), j + 1));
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
