// The classes of Unicode characters that the lexer tells apart.
#pragma once

#include <cstddef>
#include <string_view>

namespace odewire::language {

constexpr bool is_digit(char32_t c) {
    return c >= '0' && c <= '9';
}

/// Includes the invisible characters that come along with pasted text.
constexpr bool is_space(char32_t c) {
    return c == ' ' || c == '\t' || c == '\f' || c == 0xA0 || c == 0xAD ||
           (c >= 0x2000 && c <= 0x200B) || c == 0x202F || c == 0x205F || c == 0x2060 ||
           c == 0x3000 || c == 0xFEFF;
}

/// What may start a name: the letters of any script, but no punctuation, operator or accent that
/// could be taken for one.
constexpr bool is_letter(char32_t c) {
    if (c < 0xC0) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == U'µ';
    }
    const bool subscript = c >= 0x2080 && c <= 0x209C && (c < 0x208A || c > 0x208E);
    const bool letterlike = (c >= 0x2100 && c <= 0x214F) || c == U'∆';
    const bool symbol = c == U'×' || c == U'÷' || (c >= 0x2B0 && c <= 0x2FF) ||
                        (c >= 0x2000 && c <= 0x303F) || (c >= 0xD800 && c <= 0xFFFF);
    return subscript || letterlike || !symbol;
}

constexpr bool is_quotation_mark(char32_t c) {
    return c == '"' || c == U'“' || c == U'”';
}

constexpr std::size_t count_primes(char32_t c) {
    if (c == '\'' || c == U'′' || c == U'’' || c == U'´' || c == U'ʹ') {
        return 1;
    }
    if (c == U'″' || is_quotation_mark(c)) {
        return 2;
    }
    return c == U'‴' ? 3 : 0;
}

/// The plain form of a raised digit or minus sign, or 0 for any other character.
constexpr char lowered(char32_t c) {
    const std::size_t index = std::u32string_view(U"⁰¹²³⁴⁵⁶⁷⁸⁹⁻").find(c);
    return index == std::u32string_view::npos ? '\0' : "0123456789-"[index];
}

} // namespace odewire::language
