// What one cell of a table says.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace odewire::io {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
/// Turns typographic spaces and minus signs, and full-width forms, into ASCII.
std::string plain_typography(std::string_view text);

/// The whole text as one number, as programs write it. That includes "nan" and "inf".
std::optional<double> plain_number(std::string_view text);
/// A finite number with the given decimal mark, '.' or ','. The other mark, a space or an
/// apostrophe may group its thousands, and 40% is 0.4.
std::optional<double> read_number(std::string_view cell, char decimal_mark);
bool is_number(std::string_view cell);
/// Empty, or one of the usual words for no sample.
bool is_missing(std::string_view cell);
/// What a spreadsheet shows for a formula that fails: #DIV/0!, #NAME? and so on.
bool is_error(std::string_view cell);
/// "Total" or "Sum", which ends a table rather than labels a row of it.
bool is_total(std::string_view cell);
/// A header such as "ID" or "Patient no.", whose numbers only tell rows apart.
bool names_an_identifier(std::string_view header);
/// A header such as "Time" or "t (h)".
bool names_a_time(std::string_view header);

struct Instant {
    long day = 0;      ///< Since 1970.
    double second = 0; ///< Of that day, in UTC if the cell gives an offset.
};

/// A date with an optional time of day. `day_first` decides 01/02/2024.
std::optional<Instant> read_date(std::string_view cell, bool day_first);
bool is_date(std::string_view cell);
/// The seconds in "06:30", "6:30 PM" or a duration such as "36:00:05".
std::optional<double> read_clock(std::string_view cell);

/// "mm", "(°C)", "m3/s" or "-": what a row of units holds.
bool is_unit(std::string_view cell);
/// A header without its units: "Rain (mm)" gives "Rain".
std::string_view without_units(std::string_view header);
/// A header as the language can spell it: "max. temp" gives "max_temp".
std::string to_name(std::string_view header);

} // namespace odewire::io
