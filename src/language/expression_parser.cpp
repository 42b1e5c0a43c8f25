#include "language/expression_parser.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "language/characters.hpp"
#include "language/limits.hpp"
#include "text/utf8.hpp"

namespace odewire::language {
namespace {

using Kind = Expr::Kind;

enum Strength : int {
    no_operator,
    either,
    both,
    negated,
    compared,
    added,
    multiplied,
    signed_power
};

int strength_of(Token token) {
    switch (token) {
    case Token::or_word:
        return either;
    case Token::and_word:
        return both;
    case Token::plus:
    case Token::minus:
        return added;
    case Token::times:
    case Token::divide:
        return multiplied;
    default:
        return token >= Token::less && token <= Token::not_equal ? compared : no_operator;
    }
}

Kind kind_of_run(int strength) {
    if (strength >= added) {
        return Kind::arithmetic;
    }
    if (strength == compared) {
        return Kind::comparison;
    }
    return strength == both ? Kind::conjunction : Kind::disjunction;
}

Expr make_power(Span at, Expr base, Expr exponent) {
    exponent.join = Token::power;
    return make_expr(Kind::arithmetic, at, expr_list(std::move(base), std::move(exponent)));
}

} // namespace

Expr make_expr(Kind kind, Span at, std::vector<Expr> operands) {
    const bool indexed =
        kind == Kind::sum || kind == Kind::part ||
        std::any_of(operands.begin(), operands.end(), [](const Expr& e) { return e.indexed; });
    return {.kind = kind, .indexed = indexed, .at = at, .operands = std::move(operands)};
}

ExpressionParser::Nested::Nested(ExpressionParser& parser) : parser_(parser) {
    if (parser.depth_ >= limits::nesting) {
        fail(parser.peek().at, fmt::format("this is nested beyond the limit of {} levels; give its "
                                           "inner parts names of their own",
                                           limits::nesting));
    }
    ++parser.depth_;
}

ExpressionParser::ExpressionParser(const File& file) : lexemes_(tokenize(file)) {
    // An equation for dy/dx may come before the line that makes x the time.
    for (std::size_t i = 0; i < lexemes_.size(); ++i) {
        if (sees_word("time", i) && sees(Token::name, i + 1) &&
            (sees_word("from", i + 2) || sees_end_of_statement(i + 2))) {
            time_names_.insert(peek(i + 1).at.text());
        }
    }
}

const Lexeme& ExpressionParser::peek(std::size_t ahead) const {
    return lexemes_[std::min(next_ + ahead, lexemes_.size() - 1)];
}

bool ExpressionParser::sees_word(std::string_view word, std::size_t ahead) const {
    return sees(Token::name, ahead) && peek(ahead).at.text() == word;
}

bool ExpressionParser::sees_end_of_statement(std::size_t ahead) const {
    return peek(ahead).token >= Token::newline;
}

const Lexeme& ExpressionParser::take() {
    const Lexeme& taken = peek();
    next_ += taken.token == Token::finish ? 0 : 1;
    return taken;
}

bool ExpressionParser::accept(Token token) {
    const bool found = sees(token);
    next_ += found ? 1 : 0;
    return found;
}

bool ExpressionParser::accept_word(std::string_view word) {
    return sees_word(word) && accept(Token::name);
}

const Lexeme& ExpressionParser::expect(Token token, std::string_view wanted) {
    if (sees(token, 1)) {
        accept(Token::newline);
    }
    if (!sees(token)) {
        fail_expecting(wanted);
    }
    return take();
}

void ExpressionParser::fail_expecting(std::string_view wanted) const {
    const Lexeme& found = peek();
    if (found.token == Token::newline || found.token == Token::finish) {
        const bool after_break = next_ > 0 && lexemes_[next_ - 1].token == Token::newline;
        fail(after_break ? lexemes_[next_ - 1].at : found.at,
             fmt::format("expected {} before the end of the line", wanted));
    }
    const bool has_example = wanted.find("as in") != std::string_view::npos;
    fail(found.at, fmt::format("expected {}, but found {}{}", wanted, quote(found.at.text()),
                               has_example ? "" : advice_on_next()));
}

std::string_view ExpressionParser::advice_on_next() const {
    const Token found = peek().token;
    const Token before = next_ > 0 ? lexemes_[next_ - 1].token : Token::newline;
    if (found == Token::whole_rate_arrow || (found == Token::assign && sees(Token::less, 1)) ||
        (found == Token::greater && before == Token::less)) {
        return "; the comparisons are < <= > >= == and !=";
    }
    if (found == Token::assign) {
        return "; write == to compare, and start each equation on a line of its own";
    }
    if (found == Token::tilde) {
        return "; write 'not', or != to compare; ~ gives a guess, as in y(0) ~ 1";
    }
    if (found == Token::divide && before == Token::divide) {
        return "; start a comment with #";
    }
    if (found == Token::prime) {
        return "; only a variable has a derivative, written as x' or u[i]'";
    }
    return found >= Token::if_word && found <= Token::end_word ? ", which is a reserved word" : "";
}

Expr ExpressionParser::expression() {
    return binary(either);
}

Expr ExpressionParser::left_side() {
    on_left_side_ = true;
    Expr left = expression();
    on_left_side_ = false;
    return left;
}

Expr ExpressionParser::binary(int weakest) {
    accept(Token::newline);
    const Span start = peek().at;
    Expr left = prefixed(weakest);
    for (int level = strength_of(peek().token); level >= weakest;
         level = strength_of(peek().token)) {
        std::vector<Expr> operands;
        operands.reserve(3);
        operands.push_back(std::move(left));
        while (strength_of(peek().token) == level) {
            const Token join = take().token;
            operands.push_back(binary(level + 1));
            operands.back().join = join;
        }
        left = make_expr(kind_of_run(level), since(start), std::move(operands));
    }
    return left;
}

Expr ExpressionParser::prefixed(int weakest) {
    const Nested nested(*this);
    const Span start = peek().at;
    if (accept(Token::plus)) {
        return binary(signed_power);
    }
    if (sees(Token::minus) || sees(Token::not_word)) {
        const bool minus = take().token == Token::minus;
        Expr operand = binary(minus ? signed_power : std::max<int>(weakest, negated));
        return make_expr(minus ? Kind::negation : Kind::logical_not, since(start),
                         expr_list(std::move(operand)));
    }
    refuse_power_of_function();
    Expr base = primary();
    if (sees(Token::exponent)) {
        const Lexeme& raised = take();
        base = make_power(since(start), std::move(base), {.at = raised.at, .number = raised.value});
    }
    if (accept(Token::power)) {
        Expr exponent = binary(signed_power);
        return make_power(since(start), std::move(base), std::move(exponent));
    }
    refuse_juxtaposition(since(start));
    return base;
}

void ExpressionParser::refuse_power_of_function() const {
    const bool raised = sees(Token::exponent, 1);
    if ((raised || (sees(Token::power, 1) && sees(Token::number, 2))) &&
        sees(Token::open, raised ? 2 : 3) && graph::function_named(peek().at.text())) {
        fail(peek(1).at,
             fmt::format("write the power after the argument, as in {}(x)^2", peek().at.text()));
    }
}

void ExpressionParser::refuse_juxtaposition(Span operand) const {
    const Span next = peek().at;
    if (sees_word("elif") || sees_word("elseif")) {
        fail(next, "write 'else if'");
    }
    if (sees(Token::open) ||
        (sees(Token::name) && !sees_word("to") && !sees_word("from") && !sees(Token::assign, 1))) {
        if (graph::function_named(operand.text()) && sees(Token::name)) {
            fail(next, fmt::format("a function's argument needs brackets, as in {}({})",
                                   operand.text(), next.text()));
        }
        const std::string product =
            fmt::format("{}*{}{}", operand.text(), next.text(), sees(Token::open) ? "...)" : "");
        fail(next, fmt::format("an operator is missing before {}; did you mean {}?",
                               quote(next.text()), quote(product)));
    }
}

Expr ExpressionParser::primary() {
    const Span start = peek().at;
    if (sees(Token::number)) {
        return {.at = start, .number = take().value};
    }
    if (sees(Token::name)) {
        std::optional<Expr> derivative = on_left_side_ ? leibniz_derivative() : std::nullopt;
        Expr named = derivative ? std::move(*derivative) : name();
        return accept(Token::open) ? call(std::move(named)) : std::move(named);
    }
    if (sees(Token::if_word)) {
        return conditional();
    }
    if (accept(Token::open_square)) {
        std::vector<Expr> elements;
        items(elements, Token::close_square);
        return make_expr(Kind::list, since(start), std::move(elements));
    }
    if (!accept(Token::open)) {
        fail_expecting("a number, a name or '('");
    }
    Expr inner = expression();
    expect(Token::close, "an operator or ')'");
    return inner;
}

void ExpressionParser::items(std::vector<Expr>& list, Token closing) {
    do {
        list.push_back(expression());
    } while (accept(Token::comma) && !sees(closing));
    expect(closing, closing == Token::close ? "',' or ')'" : "',' or ']'");
}

Expr ExpressionParser::name() {
    const Span start = expect(Token::name, "a name").at;
    std::vector<Expr> parts;
    for (Span part = start; accept(Token::open_square); part = take().at) {
        std::vector<Expr> indices;
        items(indices, Token::close_square);
        parts.push_back(make_expr(Kind::part, part, std::move(indices)));
        if (sees(Token::open_square)) {
            fail(peek().at, "write two indices in one pair of brackets, as in u[i, j]");
        }
        if (!sees(Token::member)) {
            break;
        }
        if (!sees(Token::open_square, 1)) {
            parts.push_back(make_expr(Kind::part, take().at, {}));
            break;
        }
    }
    Expr result = make_expr(Kind::name, since(start), std::move(parts));
    if (sees(Token::prime)) {
        result.primes = static_cast<std::uint8_t>(take().value);
        if (sees(Token::open_square)) {
            fail(peek().at, "write the index before the prime, as in u[i]'");
        }
    }
    return result;
}

Expr ExpressionParser::call(Expr callee) {
    const Span start = callee.at;
    std::vector<Expr> operands = expr_list(std::move(callee));
    if (!accept(Token::close)) {
        operands.push_back(expression());
        if (sees(Token::for_word) && start.text() == "sum") {
            return sum(start, std::move(operands.back()));
        }
        if (accept(Token::comma)) {
            items(operands, Token::close);
        } else {
            expect(Token::close, "',' or ')'");
        }
    }
    return make_expr(Kind::call, since(start), std::move(operands));
}

Expr ExpressionParser::sum(Span start, Expr term) {
    expect(Token::for_word, "'for'");
    std::vector<Range> loops = ranges();
    expect(Token::close, "')'");
    const Span at = since(start);
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
        if (loop->filter) {
            term = make_expr(Kind::conditional, at,
                             expr_list(std::move(*loop->filter), std::move(term), Expr{.at = at}));
        }
        term = make_expr(Kind::sum, at,
                         expr_list(std::move(loop->index), std::move(loop->first),
                                   std::move(loop->last), std::move(term)));
    }
    return term;
}

std::vector<Range> ExpressionParser::ranges() {
    constexpr std::size_t most_in_a_line = 8;
    std::vector<Range> result;
    do {
        if (result.size() == most_in_a_line) {
            fail(peek().at, fmt::format("one line may hold {} ranges at most", most_in_a_line));
        }
        Expr index{.kind = Kind::name, .at = expect(Token::name, "the name of an index").at};
        expect(Token::in_word, "'in', as in 'for i in 1..N'");
        Expr first = expression();
        expect(Token::range, "'..', as in 'for i in 1..N'");
        Expr last = expression();
        result.push_back({std::move(index), std::move(first), std::move(last)});
        if (accept(Token::if_word)) {
            result.back().filter = expression();
        }
    } while (accept(Token::comma) || accept(Token::for_word));
    return result;
}

Expr ExpressionParser::conditional() {
    const Span start = peek().at;
    std::vector<Expr> operands;
    while (accept(Token::if_word)) {
        operands.push_back(expression());
        expect(Token::then_word, "'then'");
        operands.push_back(expression());
        expect(Token::else_word, "'else' and the value otherwise");
        accept(Token::newline);
    }
    operands.push_back(expression());
    return make_expr(Kind::conditional, since(start), std::move(operands));
}

double ExpressionParser::leibniz_order() {
    if (sees(Token::power) && sees(Token::number, 1)) {
        take();
        return take().value;
    }
    return sees(Token::exponent) ? take().value : 1;
}

/// dx/dt, du[i]/dt, d²x/dt² or d^2x/dt^2. Takes nothing if the tokens are none of these.
std::optional<Expr> ExpressionParser::leibniz_derivative() {
    const std::size_t start = next_;
    const Span first = peek().at;
    const bool higher = accept_word("d");
    const double order = higher ? leibniz_order() : 1;
    const bool marked =
        higher ? order >= 1 && order <= limits::order && order == std::floor(order)
               : first.text()[0] == 'd' && is_letter(text::character_at(first.text(), 1).code);
    if (marked && sees(Token::name)) {
        on_left_side_ = false; // Or indices within indices would be tried twice at each level.
        Expr variable = name();
        on_left_side_ = true;
        const std::string_view below = peek(1).at.text();
        if (variable.primes == 0 && accept(Token::divide) && accept(Token::name) &&
            below[0] == 'd' && time_names_.contains(below.substr(1)) && leibniz_order() == order) {
            variable.primes = static_cast<std::uint8_t>(order);
            if (!higher) {
                ++variable.at.begin;
                if (!variable.operands.empty()) {
                    ++variable.operands[0].at.begin;
                }
            }
            return variable;
        }
    }
    next_ = start;
    return std::nullopt;
}

} // namespace odewire::language
