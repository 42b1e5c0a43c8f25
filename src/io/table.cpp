#include "io/table.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "io/cell.hpp"
#include "io/columns.hpp"
#include "io/schedule.hpp"
#include "odewire/error.hpp"

namespace odewire::io {
namespace {

/// Notes, labels and further dates, as opposed to numbers with a slip among them.
bool holds_text(const Sheet& sheet, std::size_t column) {
    std::ptrdiff_t balance = 0;
    bool any_number = false;
    bool any_cell = false;
    for (const Record& row : sheet.rows) {
        const std::string_view cell = row[column];
        if (!is_missing(cell)) {
            const bool numeric =
                is_number(cell) || (cell.find_first_of("0123456789") < 2 && !is_letter(cell[0]) &&
                                    cell.find(':') == std::string_view::npos && !is_date(cell));
            balance += numeric ? -1 : 1;
            any_number = any_number || is_number(cell);
            any_cell = true;
        }
    }
    return balance > 0 || (any_cell && !any_number);
}

template <class Order> std::size_t first_out_of_order(const Samples& values, Order order) {
    std::size_t i = 1;
    while (i < values.size() && order(values[i - 1], values[i])) {
        ++i;
    }
    return i;
}

/// Interpolation needs the first column to increase, and one that decreases throughout is turned
/// over. A schedule is sorted. But clock times that fall may have passed midnight.
void put_in_order(const Sheet& sheet, Table& table, Argument::Kind kind, TableUse use) {
    const Samples argument = table.columns[0];
    const bool by_clock = kind == Argument::Kind::clock_times;
    const std::size_t i = use == TableUse::schedule
                              ? first_out_of_order(argument, std::less_equal{})
                              : first_out_of_order(argument, std::less{});
    if (i == argument.size()) {
        return;
    }
    const std::size_t rise = first_out_of_order(argument, std::greater{});
    if (by_clock || (use == TableUse::functions && rise < argument.size())) {
        const std::size_t k = by_clock ? i : std::max(i, rise);
        const char* remedy = argument[k] == argument[k - 1] ? "remove one of the two"
                             : by_clock                     ? "add a column of dates, sort the rows"
                                                            : "sort the rows";
        sheet.refuse(sheet.rows[k],
                     fmt::format("the first column must increase, but {} follows {}; {}, or put "
                                 "the argument first",
                                 quote_cell(sheet.rows[k][0]), quote_cell(sheet.rows[k - 1][0]),
                                 remedy));
    }
    sort_rows(table);
}

bool is_compact_date(const Record& row) {
    const std::string_view cell = row[0];
    return cell.size() >= 8 && cell.size() <= 14 && cell.size() % 2 == 0 &&
           std::all_of(cell.begin(), cell.end(), is_digit) &&
           (cell.starts_with("19") || cell.starts_with("20")) &&
           is_date(
               fmt::format("{}-{}-{}", cell.substr(0, 4), cell.substr(4, 2), cell.substr(6, 2)));
}

std::string doubt_about(const Sheet& sheet, Argument::Kind kind) {
    const std::string first = quote_cell(sheet.rows[0][0]);
    if (kind == Argument::Kind::clock_times) {
        return fmt::format("{}: times such as {} are hours and minutes, and count in days from "
                           "the earliest row",
                           sheet.origin, first);
    }
    return std::all_of(sheet.rows.begin(), sheet.rows.end(), is_compact_date)
               ? fmt::format("{}: {} looks like a date, but is read as a number; to count in days, "
                             "write the dates like 2024-01-31",
                             sheet.origin, first)
               : "";
}

/// Data frames are often saved with their row numbers, which would pass for the argument.
void check_not_row_numbers(const Sheet& sheet, const Table& table) {
    const Samples& first = table.columns[0];
    const auto counts = [](double a, double b) { return b == a + 1; };
    if (sheet.header[0].empty() && table.columns.size() > 2 &&
        first_out_of_order(table.columns[1], std::less_equal{}) == first.size() &&
        (first[0] == 0 || first[0] == 1) && first_out_of_order(first, counts) == first.size()) {
        sheet.refuse(sheet.header, "the first column has no name and seems to number the rows; "
                                   "remove it, or name it if it is the argument");
    }
}

/// Units are dropped, unless they alone tell two columns apart.
std::vector<std::string> name_columns(const Sheet& sheet, const std::vector<std::size_t>& columns) {
    std::map<std::string, int> plain_uses;
    for (const std::size_t column : columns) {
        ++plain_uses[to_name(without_units(sheet.header[column]))];
    }
    std::vector<std::string> names;
    std::map<std::string, std::size_t> owners;
    for (const std::size_t column : columns) {
        std::string name = to_name(without_units(sheet.header[column]));
        name = plain_uses[name] > 1 ? to_name(sheet.header[column]) : name;
        name = name.empty() ? fmt::format("column{}", column + 1) : name;
        if (const auto [owner, fresh] = owners.emplace(name, column); !fresh) {
            sheet.refuse(sheet.header,
                         fmt::format("columns {} and {} are both named {}; rename one",
                                     owner->second + 1, column + 1, quote_cell(name)));
        }
        names.push_back(std::move(name));
    }
    return names;
}

/// A column that cannot be read matters only if a model asks for it.
Samples read_or_note(const Sheet& sheet, std::size_t column, char decimal_mark,
                     const std::string& name, Dataset& data) {
    try {
        return read_samples(sheet, column, decimal_mark);
    } catch (const ModelError& error) {
        data.faults.emplace(name, error.what());
    }
    Samples unknown(sheet.rows.size(), std::nan(""));
    return unknown;
}

Sheet find_table(Sheet all, TableUse use) {
    const bool times_alone = use == TableUse::schedule &&
                             std::none_of(all.rows.begin(), all.rows.end(), [](const Record& row) {
                                 return row.cells.size() > 1 && is_argument(row[0]);
                             });
    return find_sheet(std::move(all), times_alone ? 1 : 2);
}

} // namespace

void sort_rows(Table& table) {
    const Samples argument = table.columns[0];
    std::vector<std::size_t> order(argument.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return argument[a] < argument[b]; });
    for (Samples& column : table.columns) {
        const Samples old = column;
        std::transform(order.begin(), order.end(), column.begin(),
                       [&](std::size_t row) { return old[row]; });
    }
}

Dataset parse_table(std::string_view bytes, const std::string& origin, TableUse use) {
    const std::string text = text_of(bytes, origin);
    Sheet all = split_sheet(text, origin);
    const std::string doubt = use == TableUse::schedule ? drop_subject(all) : "";
    const Sheet sheet = find_table(std::move(all), use);
    check_widths(sheet);

    std::vector<std::size_t> columns{0};
    std::vector<std::size_t> texts;
    for (std::size_t column = 1; column < sheet.header.cells.size(); ++column) {
        (holds_text(sheet, column) ? texts : columns).push_back(column);
    }
    const char decimal_mark = choose_decimal_mark(sheet, columns);
    Argument argument = read_argument(sheet, decimal_mark);
    if (use == TableUse::schedule) {
        check_times(sheet, argument);
    }
    if (columns.size() == 1 && use == TableUse::functions) {
        read_samples(sheet, texts.back(), decimal_mark); // It names a cell that is no number.
    }
    Dataset data{{name_columns(sheet, columns), {std::move(argument.values)}}};
    const std::vector<std::string>& names = data.table.names;
    for (std::size_t k = 1; k < columns.size(); ++k) {
        data.table.columns.push_back(read_or_note(sheet, columns[k], decimal_mark, names[k], data));
    }
    const std::set<std::string_view> taken(names.begin(), names.end());
    for (const std::size_t column : texts) {
        if (const std::string name = to_name(without_units(sheet.header[column]));
            !taken.contains(name)) {
            read_or_note(sheet, column, decimal_mark, name, data);
        }
    }
    check_not_row_numbers(sheet, data.table);
    put_in_order(sheet, data.table, argument.kind, use);
    data.warning = doubt.empty() ? doubt_about(sheet, argument.kind) : doubt;
    data.first_date = argument.first_date;
    return data;
}

} // namespace odewire::io
