#include "io/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include <fmt/format.h>

#include "io/cell.hpp"
#include "odewire/error.hpp"

namespace odewire::io {
namespace {

using Names = std::vector<std::string_view>;

/// In lower case and without units: "DoseNo" and "dose no." both give "dose_no".
std::string words_of(std::string_view header) {
    std::string words;
    char last = '_';
    for (const char c : to_name(without_units(header))) {
        words += last >= 'a' && last <= 'z' && c >= 'A' && c <= 'Z' ? "_" : "";
        words += last = c;
    }
    return lower_case(words);
}

bool is_among(const std::string& word, std::string_view spaced_words) {
    return spaced_words.find(" " + word + " ") != std::string_view::npos;
}

bool counts_days(std::string_view header) {
    return is_among(words_of(header), " date dates day days week weeks month months year years ");
}

bool counts_within_a_day(std::string_view header) {
    return is_among(words_of(header), " hour hours hr hrs minute minutes min mins seconds sec ");
}

/// 2 for "time" itself, 1 for a name such as "day" or "dose_time", and otherwise 0.
int timeliness(std::string_view header) {
    if (names_a_time(header)) {
        return 2;
    }
    const std::string words = words_of(header);
    const auto tells_time = [](const std::string& word) {
        return counts_days(word) ||
               is_among(word, " time times datetime hour hours minutes seconds when start ");
    };
    return counts_within_a_day(header) || tells_time(words.substr(0, words.find('_'))) ||
                   tells_time(words.substr(words.rfind('_') + 1))
               ? 1
               : 0;
}

/// "Day no." counts days, though "dose no." only tells rows apart.
bool identifies(std::string_view header) {
    const std::string words = words_of(header);
    return !words.empty() && timeliness(header) == 0 &&
           (names_an_identifier(words) || header.ends_with('#') ||
            is_among(words, " subj subjid usubjid pid "));
}

/// The last column stays, whatever it is called.
std::ptrdiff_t count_identifiers(const Names& names) {
    return std::find_if_not(names.begin(), names.end() - 1, identifies) - names.begin();
}

std::string varying_identifier(std::string_view name) {
    return fmt::format("the column {} is no time, and a schedule is for one subject; keep the rows "
                       "of one, or remove the column",
                       quote_cell(name));
}

std::string doubt_after_subject(const std::string& origin, std::string_view name) {
    return timeliness(name) > 0
               ? ""
               : fmt::format("{}: the times are taken from {}; if that is right, call it 'time'",
                             origin, quote_cell(name));
}

std::string not_first(std::string_view first, std::string_view other) {
    return fmt::format(
        "a schedule's times are its first column, which is {}; put {} first, or rename it",
        quote_cell(first), quote_cell(other));
}

std::string split_in_two(std::string_view first, std::string_view other) {
    return fmt::format("a schedule's times are its first column, {}, so {} would be ignored; join "
                       "the two in one column, or remove one",
                       quote_cell(first), quote_cell(other));
}

/// What speaks against the first of these columns of numbers being the time, or nothing.
std::string objection_to(const Names& names) {
    if (identifies(names[0])) {
        return fmt::format("a schedule needs a column of times, and {} is none",
                           quote_cell(names[0]));
    }
    const auto is_count = [](std::string_view name) {
        return counts_days(name) || counts_within_a_day(name);
    };
    if (names.size() > 1 && is_count(names[0]) && is_count(names[1])) {
        return split_in_two(names[0], names[1]);
    }
    const auto best = std::ranges::max_element(names, {}, timeliness);
    return best == names.begin() ? "" : not_first(names[0], *best);
}

/// The last row of names above the data. A subject may be text, so the data may begin unseen.
std::vector<Record>::iterator find_header(std::vector<Record>& rows) {
    const auto holds_data = [](const Record& row) {
        return !row.comment && std::ranges::any_of(row.cells, is_argument);
    };
    auto above = std::make_reverse_iterator(std::ranges::find_if(
        rows, [](const Record& row) { return !row.comment && is_argument(row[0]); }));
    if (above == rows.rbegin()) {
        above = std::find_if(rows.rbegin(), rows.rend(), holds_data);
    }
    for (const bool comment : {false, true}) {
        const auto header = std::find_if(above, rows.rend(), [&](const Record& row) {
            return row.comment == comment && row.cells.size() > 1 && !holds_data(row) &&
                   !std::ranges::all_of(row.cells, is_unit);
        });
        if (header != rows.rend()) {
            return header.base() - 1;
        }
    }
    return rows.end();
}

/// The same, for a column beside the first that holds a part of the time which `argument` lacks.
std::string objection_to(const Sheet& sheet, const Argument& argument, std::size_t column) {
    const std::string_view first = sheet.header[0];
    const std::string_view name = sheet.header[column];
    const auto filled = std::ranges::find_if(
        sheet.rows, [&](const Record& row) { return !is_missing(row[column]); });
    const std::string_view cell = filled == sheet.rows.end() ? "" : (*filled)[column];
    const bool numbers = argument.kind == Argument::Kind::numbers;
    if (numbers && timeliness(first) == 0 && is_date(cell)) {
        return not_first(first, name);
    }
    const auto in_whole_days = [&] {
        return std::ranges::all_of(argument.values, [](double x) { return x == std::floor(x); });
    };
    const auto differs = [&](const Record& row) {
        return read_clock(row[column]) != read_clock(cell);
    };
    bool ignored = false;
    if (argument.kind == Argument::Kind::clock_times) {
        ignored = counts_days(name) && is_argument(cell);
    } else if (!read_clock(cell)) {
        ignored = !numbers && column == 1 && is_number(cell) && !read_clock(sheet.rows[0][0]) &&
                  (names_a_time(name) || counts_within_a_day(name)) && in_whole_days();
    } else if (column == 1 || timeliness(name) > 0) {
        // A clock only repeats what elapsed hours say, and dates count from the earliest instant.
        ignored = numbers ? !names_a_time(first) && !counts_within_a_day(first)
                          : in_whole_days() && std::ranges::any_of(sheet.rows, differs);
    }
    return ignored ? split_in_two(first, name) : "";
}

} // namespace

std::string drop_subject(Sheet& sheet) {
    const auto header = find_header(sheet.rows);
    const std::ptrdiff_t count = header == sheet.rows.end() ? 0 : count_identifiers(header->cells);
    if (count == 0) {
        return "";
    }
    const Names names = header->cells;
    std::optional<Record> subject;
    for (Record& row : std::span(header, sheet.rows.end())) {
        if (!row.comment && is_argument(row[count])) {
            subject = subject.value_or(row);
            for (std::ptrdiff_t j = 0; j < count; ++j) {
                if (row[j] != (*subject)[j]) {
                    sheet.refuse(row, varying_identifier(names[j]));
                }
            }
        } else if (is_total(row[0])) {
            continue;
        }
        if (std::ssize(row.cells) > count) {
            row.cells.erase(row.cells.begin(), row.cells.begin() + count);
        } else if (!row.comment && is_argument(row[0])) {
            sheet.refuse(row, "this row has no time; fill it in or remove the row");
        }
    }
    return subject && is_number((*subject)[count]) ? doubt_after_subject(sheet.origin, names[count])
                                                   : "";
}

void check_times(const Sheet& sheet, const Argument& argument) {
    const auto require_no = [&](const std::string& objection) {
        if (!objection.empty()) {
            sheet.refuse(sheet.header, objection);
        }
    };
    Names numeric{sheet.header[0]};
    for (std::size_t column = 1; column < sheet.header.cells.size(); ++column) {
        require_no(objection_to(sheet, argument, column));
        if (std::ranges::any_of(sheet.rows,
                                [&](const Record& row) { return is_number(row[column]); })) {
            numeric.push_back(sheet.header[column]);
        }
    }
    if (argument.kind == Argument::Kind::numbers) {
        require_no(objection_to(numeric));
    }
}

std::string find_times(Table& table, const std::string& origin) {
    const std::ptrdiff_t count = count_identifiers({table.names.begin(), table.names.end()});
    for (std::ptrdiff_t j = 0; j < count; ++j) {
        const Samples& column = table.columns[j];
        if (std::ranges::adjacent_find(column, std::not_equal_to{}) != column.end()) {
            throw ModelError(origin + ": " + varying_identifier(table.names[j]));
        }
    }
    table.names.erase(table.names.begin(), table.names.begin() + count);
    table.columns.erase(table.columns.begin(), table.columns.begin() + count);
    if (const std::string objection = objection_to(Names(table.names.begin(), table.names.end()));
        !objection.empty()) {
        throw ModelError(origin + ": " + objection);
    }
    return count > 0 ? doubt_after_subject(origin, table.names[0]) : "";
}

} // namespace odewire::io
