// Text to tokens.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "language/file.hpp"

namespace odewire::language {

// clang-format off
enum class Token : std::uint8_t {
    name,     // With any dots inside it: "swing.x".
    member,   // What follows an index: the ".v" of "cell[1].v".
    number, string, prime,
    exponent, // In raised digits: the "⁻³" of "10⁻³".
    plus, minus, times, divide, power,
    less, less_equal, greater, greater_equal, equal, not_equal,
    assign, plus_assign, minus_assign, tilde,
    arrow, two_way_arrow, whole_rate_arrow, nothing, // Of reactions: -> <-> => ∅
    open, close, open_square, close_square, comma, colon, range,
    if_word, then_word, else_word, and_word, or_word, not_word, for_word, in_word, end_word,
    newline, semicolon, finish,
};
// clang-format on

struct Lexeme {
    Token token = Token::finish;
    Span at;          ///< For a string, what is between its quotes.
    double value = 0; ///< Of a number or an exponent; for primes, how many.
};

/// Ends with `Token::finish`. Brackets are balanced, and line breaks inside them are dropped.
std::vector<Lexeme> tokenize(const File& file);

} // namespace odewire::language
