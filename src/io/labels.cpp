#include "io/labels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "io/cell.hpp"

namespace odewire::io {
namespace {

/// 0-4, 65+ or (0,5], perhaps with a unit.
bool is_range(std::string_view cell) {
    cell = trimmed(cell.substr(0, std::ranges::find_if(cell, is_letter) - cell.begin()));
    if (cell.find_first_of("([") == 0 && cell.find_last_of(")]") == cell.size() - 1) {
        return cell.find(',') != std::string_view::npos;
    }
    const std::size_t mark = cell.find_first_of("-+", 1);
    return mark != std::string_view::npos && is_number(trimmed(cell.substr(0, mark))) &&
           (mark + 1 == cell.size() ||
            (cell[mark] == '-' && is_number(trimmed(cell.substr(mark + 1)))));
}

/// Letters of any script, other than those that belong to a number.
bool holds_word(std::string_view cell) {
    constexpr std::array<std::string_view, 11> signs{"≤", "≥", "≈", "±",  "×",   "€",
                                                     "£", "¥", "π", "pi", "sqrt"};
    for (std::size_t i = 0; i < cell.size(); ++i) {
        const std::string_view rest = cell.substr(i);
        const auto sign = std::ranges::find_if(
            signs, [&](std::string_view one) { return rest.starts_with(one); });
        const bool exponent = i > 0 && (is_digit(cell[i - 1]) || cell[i - 1] == '.') &&
                              std::string_view("dDeEx").find(rest[0]) != std::string_view::npos &&
                              rest.substr(1, 1).find_first_of("+-0123456789") == 0;
        if (sign != signs.end() &&
            !(is_letter(rest[0]) && rest.size() > sign->size() && is_digit(rest[sign->size()]))) {
            i += sign->size() - 1;
        } else if (!exponent && (is_letter(rest[0]) || (rest[0] & 0x80) != 0)) {
            return true;
        }
    }
    return false;
}

/// With either decimal mark, and NaN if it is no number.
double value_of(std::string_view cell) {
    return read_number(cell, '.').value_or(read_number(cell, ',').value_or(std::nan("")));
}

} // namespace

bool is_label(std::string_view cell) {
    const std::string word = lower_case(cell);
    return !is_number(cell) && !is_missing(cell) && !is_error(cell) && word != "inf" &&
           word != "-inf";
}

bool is_spoilt(std::string_view cell) {
    return is_label(cell) && std::ranges::any_of(cell, is_digit) && !holds_word(cell) &&
           !is_range(cell) && !is_date(cell) && !read_clock(cell);
}

bool is_name(std::string_view cell) {
    return is_label(cell) && !is_spoilt(cell);
}

bool is_quantity(std::string_view cell) {
    const std::size_t unit = cell.find_first_not_of("+-0123456789., ");
    return unit != std::string_view::npos && is_number(trimmed(cell.substr(0, unit))) &&
           is_unit(cell.substr(unit));
}

bool are_names(const Cells& cells) {
    return std::ranges::any_of(cells, std::ranges::any_of(cells, is_number) ? is_range : is_name);
}

bool are_siblings(std::string_view first, std::string_view second) {
    if (first.size() == 1 && second.size() == 1) {
        return second[0] == first[0] + 1;
    }
    const std::size_t stem = first.find_first_of("0123456789");
    return stem != std::string_view::npos && stem == second.find_first_of("0123456789") &&
           first.substr(0, stem) == second.substr(0, stem);
}

bool counts_up(const Cells& cells) {
    const int first = !cells.empty() && cells[0] == "0" ? 0 : 1;
    for (std::size_t k = 0; k < cells.size(); ++k) {
        if (cells[k] != std::to_string(first + k)) {
            return false;
        }
    }
    return !cells.empty();
}

bool form_a_scale(const Cells& cells) {
    bool rises = cells.size() > 1;
    bool falls_evenly = cells.size() > 2;
    for (std::size_t k = 1; k < cells.size(); ++k) {
        const double step = value_of(cells[k]) - value_of(cells[k - 1]);
        rises = rises && step > 0;
        falls_evenly = falls_evenly && step < 0 && step == value_of(cells[1]) - value_of(cells[0]);
    }
    return rises || falls_evenly;
}

bool are_years(const Cells& cells) {
    return !cells.empty() && std::ranges::all_of(cells, [](std::string_view cell) {
        return cell.size() == 4 && value_of(cell) >= 1900 && value_of(cell) <= 2100;
    });
}

bool adds_up(const Cells& parts, std::string_view total) {
    constexpr double rounding = 0.02;
    return !is_number(total) || std::ranges::any_of(std::array{'.', ','}, [&](char mark) {
        double rest = read_number(total, mark).value_or(std::nan(""));
        double size = 0;
        for (const std::string_view part : parts) {
            const double value = read_number(part, mark).value_or(0);
            rest -= value;
            size += std::abs(value);
        }
        return std::abs(rest) <= rounding * size;
    });
}

} // namespace odewire::io
