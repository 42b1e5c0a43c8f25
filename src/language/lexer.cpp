#include "language/lexer.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "language/characters.hpp"
#include "language/limits.hpp"
#include "platform/numbers.hpp"
#include "text/utf8.hpp"

namespace odewire::language {
namespace {

using Spelling = std::pair<std::string_view, Token>;

constexpr auto reserved_words = std::to_array<Spelling>({
    {"if", Token::if_word},
    {"then", Token::then_word},
    {"else", Token::else_word},
    {"and", Token::and_word},
    {"or", Token::or_word},
    {"not", Token::not_word},
    {"for", Token::for_word},
    {"in", Token::in_word},
    {"end", Token::end_word},
});

// Each comes before any that it starts with.
constexpr auto punctuation = std::to_array<Spelling>({
    {"**", Token::power},
    {"*", Token::times},
    {"+=", Token::plus_assign},
    {"+", Token::plus},
    {"-=", Token::minus_assign},
    {"->", Token::arrow},
    {"-", Token::minus},
    {"==", Token::equal},
    {"=>", Token::whole_rate_arrow},
    {"=", Token::assign},
    {"~", Token::tilde},
    {"(", Token::open},
    {")", Token::close},
    {"[", Token::open_square},
    {"]", Token::close_square},
    {"/", Token::divide},
    {"^", Token::power},
    {",", Token::comma},
    {"<->", Token::two_way_arrow},
    {"<=", Token::less_equal},
    {"<", Token::less},
    {">=", Token::greater_equal},
    {">", Token::greater},
    {"!=", Token::not_equal},
    {":", Token::colon},
    {";", Token::semicolon},
    {"..", Token::range},
    // As word processors and PDFs write them.
    {"−=", Token::minus_assign},
    {"−>", Token::arrow},
    {"–>", Token::arrow},
    {"−", Token::minus},
    {"–=", Token::minus_assign},
    {"–", Token::minus},
    {"‐", Token::minus},
    {"‑", Token::minus},
    {"×", Token::times},
    {"·", Token::times},
    {"⋅", Token::times},
    {"∙", Token::times},
    {"∗", Token::times},
    {"÷", Token::divide},
    {"∕", Token::divide},
    {"≤", Token::less_equal},
    {"≥", Token::greater_equal},
    {"≠", Token::not_equal},
    {"→", Token::arrow},
    {"⟶", Token::arrow},
    {"⇌", Token::two_way_arrow},
    {"⇋", Token::two_way_arrow},
    {"⇄", Token::two_way_arrow},
    {"↔", Token::two_way_arrow},
    {"⇒", Token::whole_rate_arrow},
    {"∅", Token::nothing},
});

std::string_view advice_on_character(char32_t character) {
    switch (character) {
    case U'&':
        return "; write 'and'";
    case U'|':
        return "; write 'or', or abs(x) for an absolute value";
    case U'!':
        return "; write 'not', != to compare, or gamma(n + 1) for a factorial";
    case U'%':
        return "; write mod(a, b) for a remainder, or # to start a comment";
    case U'{':
    case U'}':
        return "; group with ( and ), and close a block with 'end'";
    case U'?':
        return "; write 'if c then a else b'";
    case U'.':
        return "; operators take no dot";
    case U'∂':
        return "; write a derivative as x' or dx/dt";
    case U'√':
        return "; write sqrt(x)";
    case U'\\':
        return "; to continue a line, end it with an operator";
    default:
        return "";
    }
}

class Lexer {
public:
    explicit Lexer(const File& file) : file_(file), text_(file.text) {}

    std::vector<Lexeme> run() {
        lexemes_.reserve(std::min(text_.size() / 2, limits::tokens) + 2);
        while (next_ < text_.size()) {
            start_ = next_;
            scan();
        }
        if (!brackets_.empty()) {
            fail(brackets_.back(),
                 fmt::format("this {} is never closed", quote(brackets_.back().text())));
        }
        start_ = next_;
        emit(Token::finish);
        return std::move(lexemes_);
    }

private:
    text::Character peek(std::size_t ahead = 0) const {
        return text::character_at(text_, next_ + ahead);
    }
    Span scanned() const {
        return {&file_, static_cast<std::uint32_t>(start_), static_cast<std::uint32_t>(next_)};
    }
    bool touches(Token token) const {
        return !lexemes_.empty() && lexemes_.back().token == token &&
               lexemes_.back().at.end == start_;
    }

    void emit(Token token, double value = 0) {
        if (lexemes_.size() >= limits::tokens) {
            fail(scanned(),
                 fmt::format("the model is longer than the limit of {} tokens", limits::tokens));
        }
        lexemes_.push_back({token, scanned(), value});
    }

    void scan() {
        const text::Character first = peek();
        const char32_t c = first.code;
        if (is_space(c)) {
            next_ += first.size;
        } else if (is_letter(c)) {
            scan_name(Token::name);
        } else if (is_digit(c) || (c == '.' && is_digit(peek(1).code))) {
            scan_number();
        } else if (c == '.' && is_letter(peek(1).code) && touches(Token::close_square)) {
            ++next_;
            scan_name(Token::member);
        } else if (c == '#') {
            next_ = std::min(text_.find_first_of("\r\n", next_), text_.size());
        } else if (c == '\n' || c == '\r') {
            ++next_;
            if (brackets_.empty() && !lexemes_.empty() && lexemes_.back().token != Token::newline) {
                emit(Token::newline);
            }
        } else if (is_quotation_mark(c) && !quotation_mark_is_primes()) {
            scan_string();
        } else if (count_primes(c) > 0) {
            scan_primes();
        } else if (lowered(c) != 0) {
            scan_exponent();
        } else {
            scan_punctuation();
        }
    }

    bool quotation_mark_is_primes() const {
        return touches(Token::close_square) ||
               (touches(Token::name) && lexemes_.back().at.text() != "import") ||
               touches(Token::member);
    }

    void scan_name(Token token) {
        for (text::Character c = peek();
             is_letter(c.code) || is_digit(c.code) || (c.code == '.' && is_letter(peek(1).code));
             c = peek()) {
            next_ += c.size;
        }
        const std::string_view word = scanned().text();
        if (word.size() > limits::name_bytes) {
            fail(scanned(),
                 fmt::format("this name is longer than the limit of {} bytes", limits::name_bytes));
        }
        for (const auto& [spelling, reserved] : reserved_words) {
            token = word == spelling ? reserved : token;
        }
        emit(token);
    }

    void take_digits(std::string& number) {
        while (is_digit(peek().code)) {
            number += text_[next_++];
        }
    }

    void scan_number() {
        std::string number;
        take_digits(number);
        if (peek().code == '.' && peek(1).code != '.') {
            number += text_[next_++];
            take_digits(number);
        }
        if (peek().code == 'e' || peek().code == 'E') {
            const text::Character sign = peek(1);
            const bool negative = sign.code == '-' || sign.code == U'−' || sign.code == U'–';
            const std::size_t marker = 1 + (negative || sign.code == '+' ? sign.size : 0);
            if (is_digit(peek(marker).code)) {
                next_ += marker;
                number += negative ? "e-" : "e";
                take_digits(number);
            }
        }
        emit(Token::number, to_double(number));
    }

    void scan_exponent() {
        std::string number;
        for (text::Character c = peek(); lowered(c.code) != 0; c = peek()) {
            number += lowered(c.code);
            next_ += c.size;
        }
        emit(Token::exponent, to_double(number));
    }

    double to_double(const std::string& number) const {
        double value = 0;
        const char* end = number.data() + number.size();
        const auto [stop, error] = platform::from_chars(number.data(), end, value);
        if (error != std::errc{} || stop != end) {
            fail(scanned(), quote(scanned().text()) + " is not a number that a double can hold");
        }
        return value;
    }

    void scan_primes() {
        std::size_t count = 0;
        for (text::Character c = peek(); count_primes(c.code) > 0; c = peek()) {
            count += count_primes(c.code);
            next_ += c.size;
        }
        if (count > limits::order) {
            fail(scanned(),
                 fmt::format("this derivative is beyond the limit of order {}", limits::order));
        }
        emit(Token::prime, static_cast<double>(count));
    }

    void scan_string() {
        const bool plain = peek().code == '"';
        const Span opening = scanned();
        next_ += peek().size;
        start_ = next_;
        while (plain ? peek().code != '"' : !is_quotation_mark(peek().code)) {
            if (peek().code < ' ') {
                fail(opening, "this quotation mark is never closed");
            }
            next_ += peek().size;
        }
        emit(Token::string);
        next_ += peek().size;
    }

    void scan_punctuation() {
        const std::string_view rest = text_.substr(next_);
        for (const auto& [spelling, token] : punctuation) {
            if (rest[0] == spelling[0] && rest.starts_with(spelling)) {
                next_ += spelling.size();
                match_brackets(token);
                emit(token);
                return;
            }
        }
        const text::Character c = peek();
        next_ += c.size;
        const bool visible = c.code > ' ' && c.code < 0x7F;
        fail(scanned(),
             fmt::format("the character {} has no meaning here{}",
                         visible ? quote(scanned().text())
                                 : fmt::format("U+{:04X}", static_cast<std::uint32_t>(c.code)),
                         advice_on_character(c.code)));
    }

    void match_brackets(Token token) {
        if (token == Token::open || token == Token::open_square) {
            brackets_.push_back(scanned());
        } else if (token == Token::close || token == Token::close_square) {
            const std::string_view closing = token == Token::close ? "')'" : "']'";
            if (brackets_.empty()) {
                fail(scanned(), fmt::format("this {} closes nothing", closing));
            }
            const Span opening = brackets_.back();
            if ((opening.text() == "(") != (token == Token::close)) {
                fail(opening,
                     fmt::format("this {} is closed by {}", quote(opening.text()), closing));
            }
            brackets_.pop_back();
        }
    }

    const File& file_;
    std::string_view text_;
    std::size_t start_ = 0;
    std::size_t next_ = 0;
    std::vector<Span> brackets_;
    std::vector<Lexeme> lexemes_;
};

} // namespace

std::vector<Lexeme> tokenize(const File& file) {
    if (file.text.size() > limits::bytes) {
        fail({&file},
             fmt::format("the model is larger than the limit of {} MB", limits::bytes >> 20U));
    }
    return Lexer(file).run();
}

} // namespace odewire::language
