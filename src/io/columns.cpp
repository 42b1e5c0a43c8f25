#include "io/columns.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "io/cell.hpp"
#include "io/read_file.hpp"
#include "odewire/error.hpp"

namespace odewire::io {
namespace {

constexpr double seconds_per_day = 86400;

/// Where the days and the times of day stand. At least one of them is the first column.
struct TimeColumns {
    std::optional<std::size_t> date;
    std::optional<std::size_t> clock;
};

/// A column of clock times beside daily dates may as well be the sunrise, so its name must say so.
TimeColumns find_time_columns(const Sheet& sheet) {
    const Record& first = sheet.rows[0];
    if (read_clock(first[0])) {
        return {is_date(first[1]) ? std::optional<std::size_t>(1) : std::nullopt, 0};
    }
    const auto same_day = [](const Record& a, const Record& b) { return a[0] == b[0]; };
    const bool repeats =
        std::adjacent_find(sheet.rows.begin(), sheet.rows.end(), same_day) != sheet.rows.end();
    for (std::size_t j = 1; j < first.cells.size() && first[0].find(':') == std::string::npos;
         ++j) {
        if (read_clock(first[j]) && ((repeats && j == 1) || names_a_time(sheet.header[j]))) {
            return {0, j};
        }
    }
    return {0, {}};
}

std::string spell(Instant instant) {
    using namespace std::chrono;
    const sys_seconds when = sys_days(days(instant.day)) + seconds(std::lround(instant.second));
    const year_month_day date(floor<days>(when));
    const hh_mm_ss clock(when - floor<days>(when));
    const std::string day =
        fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                    static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
    return when == floor<days>(when)
               ? day
               : fmt::format("{} {:02}:{:02}:{:02}", day, clock.hours().count(),
                             clock.minutes().count(), clock.seconds().count());
}

/// Days from the earliest row, as far as the cells are dates in this order.
Argument count_days(const Sheet& sheet, TimeColumns columns, bool day_first) {
    std::vector<Instant> instants;
    for (const Record& row : sheet.rows) {
        auto instant = columns.date ? read_date(row[*columns.date], day_first) : Instant{};
        const auto second = columns.clock ? read_clock(row[*columns.clock]) : 0.0;
        if (!instant) {
            break;
        }
        if (!second) {
            sheet.refuse(row, quote_cell(row[columns.clock.value_or(0)]) +
                                  " is not a time like those above it");
        }
        instants.push_back({instant->day, instant->second + *second});
    }
    const auto days_between = [](Instant from, Instant to) {
        return static_cast<double>(to.day - from.day) + (to.second - from.second) / seconds_per_day;
    };
    const auto earliest =
        std::min_element(instants.begin(), instants.end(),
                         [&](Instant a, Instant b) { return days_between(a, b) > 0; });
    Argument days{{}, columns.date ? Argument::Kind::dates : Argument::Kind::clock_times};
    for (const Instant instant : instants) {
        days.values.push_back(days_between(*earliest, instant));
    }
    days.first_date = columns.date && !instants.empty() ? spell(*earliest) : "";
    return days;
}

/// Of two ways to read the dates, one that makes them rise wins, and then one that makes them fall.
int orderliness(const Samples& days) {
    return std::is_sorted(days.begin(), days.end())
               ? 2
               : (std::is_sorted(days.rbegin(), days.rend()) ? 1 : 0);
}

Argument read_days(const Sheet& sheet, TimeColumns columns) {
    const auto merit = [](const Samples& days) {
        return std::pair(days.size(), orderliness(days));
    };
    Argument best = count_days(sheet, columns, true);
    Argument second = count_days(sheet, columns, false);
    if (merit(second.values) > merit(best.values)) {
        std::swap(best, second);
    }
    const Samples& days = best.values;
    const Samples& other = second.values;
    const std::size_t date = columns.date.value_or(0);
    if (days.size() < sheet.rows.size()) {
        const Record& row = sheet.rows[days.size()];
        sheet.refuse(row, quote_cell(row[date]) + " is not a date like those above it");
    }
    if (merit(other) == merit(days) && other != days) {
        const Record& row =
            sheet.rows[std::mismatch(days.begin(), days.end(), other.begin()).first - days.begin()];
        sheet.refuse(row, quote_cell(row[date]) + " could have the day or the month first; write "
                                                  "the dates as year-month-day, like 2024-01-31");
    }
    return best;
}

} // namespace

std::string text_of(std::string_view bytes, const std::string& origin) {
    std::string text = plain_typography(to_utf8(bytes));
    if (bytes.starts_with("PK\x03\x04") || text.find('\0') != std::string::npos) {
        throw ModelError(origin + " is not a text file; save the table as CSV");
    }
    return text;
}

void check_widths(const Sheet& sheet) {
    const std::size_t width = sheet.header.cells.size();
    if (width * sheet.rows.size() > most_cells) {
        throw ModelError(
            fmt::format("{} is beyond the limit of {} cells", sheet.origin, most_cells));
    }
    for (const Record& row : sheet.rows) {
        const auto beyond =
            row.cells.begin() + static_cast<std::ptrdiff_t>(std::min(width, row.cells.size()));
        if (std::any_of(beyond, row.cells.end(), is_number)) {
            sheet.refuse(row, fmt::format("{} cells, but the header in row {} has {}{}",
                                          row.cells.size(), sheet.header.line, width,
                                          sheet.delimiter == ','
                                              ? "; a number with a comma in it needs quotes"
                                              : ""));
        }
    }
}

/// 1,234 and 1.234 can each be read two ways. Any number that cannot decides for the whole file.
char choose_decimal_mark(const Sheet& sheet, const std::vector<std::size_t>& columns) {
    const Record* doubtful = nullptr;
    std::string_view doubt;
    for (const Record& row : sheet.rows) {
        for (const std::size_t column : columns) {
            const auto point = read_number(row[column], '.');
            const auto comma = read_number(row[column], ',');
            if (point.has_value() != comma.has_value()) {
                return point ? '.' : ',';
            }
            if (point != comma &&
                row[column].find(sheet.delimiter == ';' ? '.' : ',') != std::string_view::npos &&
                doubtful == nullptr) {
                doubtful = &row;
                doubt = row[column];
            }
        }
    }
    if (doubtful != nullptr) {
        sheet.refuse(*doubtful,
                     fmt::format("{} could be {} or {}; remove the thousands separators, or add a "
                                 "0 to its decimals",
                                 quote_cell(doubt), read_number(doubt, '.').value_or(0),
                                 read_number(doubt, ',').value_or(0)));
    }
    return sheet.delimiter == ';' ? ',' : '.';
}

Samples read_samples(const Sheet& sheet, std::size_t column, char decimal_mark) {
    Samples samples;
    samples.reserve(sheet.rows.size());
    for (const Record& row : sheet.rows) {
        const std::string_view cell = row[column];
        const auto value = read_number(cell, decimal_mark);
        if (!value && !is_missing(cell)) {
            const char* cause =
                is_number(cell) ? "has another decimal mark than the numbers before it"
                : column == 0   ? "is not a number"
                                : "is not a number; correct it, or leave the cell empty";
            sheet.refuse(row, fmt::format("{} in column {} {}", quote_cell(cell),
                                          quote_cell(sheet.header[column]), cause));
        }
        samples.push_back(value.value_or(std::nan("")));
    }
    return samples;
}

Argument read_argument(const Sheet& sheet, char decimal_mark) {
    for (const Record& row : sheet.rows) {
        if (is_missing(row[0])) {
            sheet.refuse(row, "the first column has no value; fill it in or remove the row");
        }
    }
    if (is_number(sheet.rows[0][0])) {
        return {read_samples(sheet, 0, decimal_mark)};
    }
    return read_days(sheet, find_time_columns(sheet));
}

} // namespace odewire::io
