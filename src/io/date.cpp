#include <array>
#include <charconv>
#include <chrono>

#include "io/cell.hpp"

namespace odewire::io {
namespace {

/// Reads a lower-case date from left to right.
struct DateScanner {
    struct Part {
        int value = 0;
        std::size_t digits = 0; ///< 0 for a month's name.
    };

    bool take(std::string_view word) {
        const bool found = rest.starts_with(word);
        rest.remove_prefix(found ? word.size() : 0);
        return found;
    }

    std::string_view take_while(bool (*belongs)(char)) {
        std::size_t length = 0;
        while (length < rest.size() && belongs(rest[length])) {
            ++length;
        }
        const std::string_view taken = rest.substr(0, length);
        rest.remove_prefix(length);
        return taken;
    }

    Part number() {
        const std::string_view digits = take_while(is_digit);
        Part part{0, digits.size()};
        valid = valid && !digits.empty() && digits.size() <= 4;
        std::from_chars(digits.data(), digits.data() + digits.size(), part.value);
        return part;
    }

    Part number_or_month() {
        constexpr std::array<std::string_view, 12> months{
            "january", "february", "march",     "april",   "may",      "june",
            "july",    "august",   "september", "october", "november", "december"};
        const std::string_view word = take_while(is_letter);
        for (int i = 0; i < 12 && word.size() >= 3; ++i) {
            if (months[i].starts_with(word)) {
                return {i + 1, 0};
            }
        }
        valid = valid && word.empty();
        return number();
    }

    std::string_view separator() {
        const std::string_view taken = take_while(
            [](char c) { return c == '-' || c == '/' || c == '.' || c == ',' || c == ' '; });
        valid = valid && !taken.empty();
        return taken;
    }

    double time_of_day(int most_hours = 24) {
        int hour = number().value;
        valid = valid && take(":");
        const int minute = number().value;
        double second = 0;
        if (take(":")) {
            const std::string_view digits =
                take_while([](char c) { return is_digit(c) || c == '.'; });
            second = read_number(digits, '.').value_or(99);
        }
        take(" ");
        const bool afternoon = take("pm");
        if (afternoon || take("am")) {
            valid = valid && hour <= 12;
            hour = hour % 12 + (afternoon ? 12 : 0);
        }
        valid = valid && hour <= most_hours && minute < 60 && second < 61;
        return 3600.0 * hour + 60.0 * (minute - offset_minutes()) + second;
    }

    int offset_minutes() {
        if (take("z") || take("utc") || take("gmt") || rest.empty()) {
            return 0;
        }
        const bool west = take("-");
        valid = valid && (west || take("+"));
        const Part part = number();
        const int minutes = part.digits > 2 ? part.value / 100 * 60 + part.value % 100
                                            : part.value * 60 + (take(":") ? number().value : 0);
        return west ? -minutes : minutes;
    }

    std::string_view rest;
    bool valid = true;
};

std::optional<long> days_since_1970(DateScanner::Part year, int month, int day) {
    if ((year.digits != 2 && year.digits != 4) || month > 12 || day > 31) {
        return {};
    }
    const int century = year.digits == 4 ? 0 : (year.value < 69 ? 2000 : 1900); // As POSIX has it.
    const auto date = std::chrono::year(century + year.value) / month / day;
    if (!date.ok()) {
        return {};
    }
    return std::chrono::sys_days(date).time_since_epoch().count();
}

std::optional<long> scan_day(DateScanner& scan, bool day_first) {
    const auto a = scan.number_or_month();
    const std::string_view separator = scan.separator();
    const auto b = scan.number_or_month();
    if (scan.rest.empty()) { // A month: 2024-03 or Mar 2024.
        if (a.digits == 0 && b.digits == 4) {
            return days_since_1970(b, a.value, 1);
        }
        return a.digits == 4 && separator == "-" ? days_since_1970(a, b.value, 1) : std::nullopt;
    }
    const bool alike =
        scan.separator() == separator && separator != " " && !separator.starts_with(',');
    const auto c = scan.number();
    if (a.digits != 0 && b.digits != 0 && !alike) {
        return {};
    }
    if (a.digits == 4) {
        return days_since_1970(a, b.value, c.value);
    }
    if (a.digits != 0 && (b.digits == 0 || separator.starts_with('.') || day_first)) {
        return days_since_1970(c, b.value, a.value);
    }
    return days_since_1970(c, a.value, b.value);
}

} // namespace

std::optional<Instant> read_date(std::string_view cell, bool day_first) {
    const std::string lower = lower_case(cell);
    DateScanner scan{lower};
    const std::optional<long> day = scan_day(scan, day_first);
    const bool timed = scan.take("t") || scan.take(", ") || scan.take(" ");
    const double second = timed ? scan.time_of_day() : 0;
    if (!day || !scan.valid || !scan.rest.empty()) {
        return {};
    }
    return Instant{*day, second};
}

std::optional<double> read_clock(std::string_view cell) {
    if (cell.find(':') == std::string_view::npos) {
        return {};
    }
    const std::string lower = lower_case(cell);
    DateScanner scan{lower};
    const double second = scan.time_of_day(9999);
    return scan.valid && scan.rest.empty() ? std::optional(second) : std::nullopt;
}

bool is_date(std::string_view cell) {
    return read_date(cell, true) || read_date(cell, false);
}

} // namespace odewire::io
