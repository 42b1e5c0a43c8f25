// From a sheet's cells to numbers. Every reader of users' tables shares these.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/sheet.hpp"

namespace odewire::io {

using Samples = std::vector<double>;

/// A file's bytes as plain text. Throws ModelError, as all of these do, if it is none.
std::string text_of(std::string_view bytes, const std::string& origin);
/// The rows beneath the header with the most names that `knows` accepts, without units and totals.
/// If there is no header, the message says that it `needs` names such as these.
Sheet find_named_sheet(std::string_view text, const std::string& origin,
                       const std::function<bool(std::string_view)>& knows, std::string_view needs);
/// Refuses a row with numbers beyond the header's last name.
void check_widths(const Sheet& sheet);
/// '.' or ',', as the numbers in these columns show.
char choose_decimal_mark(const Sheet& sheet, const std::vector<std::size_t>& columns);
/// A column's numbers, with NaN for an empty cell.
Samples read_samples(const Sheet& sheet, std::size_t column, char decimal_mark);

/// What the rows are taken at: the first column, with the one that completes a date or a time.
struct Argument {
    enum class Kind { numbers, dates, clock_times };

    Samples values; ///< Dates and clock times count in days from the earliest.
    Kind kind = Kind::numbers;
    std::string first_date{}; ///< Of dates: the earliest, year first.
};

Argument read_argument(const Sheet& sheet, char decimal_mark);

} // namespace odewire::io
