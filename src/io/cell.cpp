#include "io/cell.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "platform/numbers.hpp"

namespace odewire::io {
namespace {

bool is_one_of(std::string_view word, std::string_view spaced_words) {
    return spaced_words.find(" " + lower_case(word) + " ") != std::string_view::npos &&
           word.find(' ') == std::string_view::npos;
}

/// Moves the digits before the decimal mark from `cell` to `plain`. False if they are ill-grouped.
bool take_whole_part(std::string_view& cell, char decimal_mark, std::string& plain) {
    const auto digits = [&] {
        const auto count = std::find_if_not(cell.begin(), cell.end(), is_digit) - cell.begin();
        plain += cell.substr(0, count);
        cell.remove_prefix(count);
        return count;
    };
    const bool leading_zero = cell.starts_with('0');
    const auto first_group = digits();
    if (cell.empty() || cell[0] == decimal_mark || cell[0] == 'e' || cell[0] == 'E') {
        return true;
    }
    const char separator = cell[0];
    if (std::string_view(".,' ").find(separator) == std::string_view::npos || leading_zero ||
        first_group < 1 || first_group > 3) {
        return false;
    }
    while (cell.starts_with(separator)) {
        cell.remove_prefix(1);
        if (digits() != 3) {
            return false;
        }
    }
    return cell.empty() || cell[0] == decimal_mark;
}

} // namespace

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        c = is_letter(c) ? static_cast<char>(c | 0x20) : c;
    }
    return lower;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n\x1A"; // The last ends a DOS file.
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string plain_typography(std::string_view text) {
    using Swap = std::pair<std::string_view, std::string_view>;
    constexpr std::array<Swap, 10> swaps{{{"\u00A0", " "},
                                          {"\u2009", " "},
                                          {"\u202F", " "},
                                          {"\u3000", " "},
                                          {"\u200B", ""},
                                          {"\uFEFF", ""},
                                          {"\u2212", "-"},
                                          {"\u2013", "-"},
                                          {"\u2014", "-"},
                                          {"\u2019", "'"}}};
    std::string plain;
    plain.reserve(text.size());
    while (!text.empty()) {
        const auto starts = [&](const Swap& swap) { return text.starts_with(swap.first); };
        const bool ascii = static_cast<unsigned char>(text[0]) < 0x80;
        const auto* swap = ascii ? swaps.end() : std::find_if(swaps.begin(), swaps.end(), starts);
        if (swap != swaps.end()) {
            plain += swap->second;
            text.remove_prefix(swap->first.size());
        } else if (text.size() >= 3 && text.starts_with("\xEF\xBC")) { // U+FF00 to U+FF3F
            plain += static_cast<char>(' ' + (text[2] & 0x3F));
            text.remove_prefix(3);
        } else {
            plain += text[0];
            text.remove_prefix(1);
        }
    }
    return plain;
}

std::optional<double> plain_number(std::string_view text) {
    double value = 0;
    const char* end = text.data() + text.size();
    const auto read = platform::from_chars(text.data(), end, value);
    return read.ec == std::errc{} && read.ptr == end ? std::optional(value) : std::nullopt;
}

std::optional<double> read_number(std::string_view cell, char decimal_mark) {
    const bool percent = cell.ends_with('%');
    if (percent) {
        cell = trimmed(cell.substr(0, cell.size() - 1));
    }
    std::string plain = cell.starts_with('-') ? "-" : "";
    if (cell.starts_with('-') || cell.starts_with('+')) {
        cell.remove_prefix(1);
    }
    if (!take_whole_part(cell, decimal_mark, plain)) {
        return {};
    }
    if (cell.starts_with(decimal_mark)) {
        if (decimal_mark == ',' && (cell.size() == 1 || !is_digit(cell[1]))) {
            return {};
        }
        plain += '.';
        cell.remove_prefix(1);
    }
    auto value = plain_number(plain += cell);
    if (value && percent) { // An exponent rounds 0.7% as 0.007 is rounded, and a division does not.
        value = plain_number(plain + "e-2").value_or(*value / 100);
    }
    return value && std::isfinite(*value) ? value : std::nullopt;
}

bool is_number(std::string_view cell) {
    return read_number(cell, '.') || read_number(cell, ',');
}

bool is_missing(std::string_view cell) {
    return cell.empty() ||
           is_one_of(cell, " nan -nan na n/a n.a. #n/a null none missing - -- . ? ");
}

bool is_error(std::string_view cell) {
    return cell.size() > 2 && cell[0] == '#' && is_letter(cell[1]) &&
           cell.find(' ') == std::string_view::npos &&
           (cell.ends_with('!') || cell.ends_with('?') || is_one_of(cell, " #n/a #nv "));
}

bool is_total(std::string_view cell) {
    const std::string name = to_name(cell);
    return is_one_of(name, " total totals grand_total sum ");
}

bool names_an_identifier(std::string_view header) {
    const std::string name = to_name(header);
    return name.empty() ||
           is_one_of(std::string_view(name).substr(name.rfind('_') + 1),
                     " id no nr number index label name row run case scenario trial subject "
                     "patient sample group node ");
}

bool names_a_time(std::string_view header) {
    const std::string name = to_name(without_units(header));
    return is_one_of(std::string_view(name).substr(0, name.find('_')),
                     " time clock hour timestamp zeit uhrzeit heure hora ora tijd ") ||
           name == "t";
}

bool is_unit(std::string_view cell) {
    // 1/3, pi/2, 5mg/kg, n/a and #DIV/0! are values gone wrong, though they look like 1/s.
    const std::string_view bare =
        cell.substr(std::min(cell.find_first_not_of("([-+."), cell.size()));
    const bool has_letter = std::any_of(bare.begin(), bare.end(),
                                        [](char c) { return is_letter(c) || (c & 0x80) != 0; });
    const bool is_factor = (bare.starts_with("1/") || bare.starts_with("10^")) && has_letter;
    if ((!bare.empty() && is_digit(bare[0]) && !is_factor && cell != "[1]" && cell != "(1)") ||
        cell.starts_with('=') || is_error(cell) || is_one_of(cell, " n/a ") ||
        is_one_of(bare.substr(0, bare.find_first_of("/^*(")), " pi π sqrt exp log ")) {
        return false;
    }
    const bool compound = cell.find(' ') == std::string_view::npos &&
                          (cell.find_first_of("/%^") != std::string_view::npos ||
                           cell.find("°") != std::string_view::npos || cell.starts_with("µ"));
    return cell.empty() || cell[0] == '(' || cell[0] == '[' || compound ||
           is_one_of(cell,
                     " - s ms sec min h hr hours d day days yr years m mm cm km g mg ug kg l ml "
                     "mol hh:mm hh:mm:ss mmol um nm k c f degc deg rad pa hpa kpa bar v mv a ma w "
                     "kw j kj kwh n hz "
                     "ppm ppb count units yyyy-mm-dd ");
}

std::string_view without_units(std::string_view header) {
    std::size_t end = header.find_first_of("([{,");
    end = std::min({end, header.find(" /"), header.find("°"), header.find(" %")});
    return end == 0 ? header : header.substr(0, end);
}

std::string to_name(std::string_view header) {
    std::string name;
    bool gap = false;
    for (std::size_t i = 0; i < header.size(); ++i) {
        const char c = header[i];
        const bool symbol = c == '\xC2' && !header.substr(i).starts_with("µ"); // °, ², ± and so on
        if (symbol || !(is_letter(c) || is_digit(c) || c == '_' || (c & 0x80) != 0)) {
            i += symbol ? 1 : 0;
            gap = true;
            continue;
        }
        if (name.empty() ? is_digit(c) : gap) {
            name += '_';
        }
        name += c;
        gap = false;
    }
    return name;
}

} // namespace odewire::io
