// `reaction S + E <-> C: kf, kr`.
#include <utility>

#include <fmt/format.h>

#include "language/statements.hpp"

namespace odewire::language {
namespace {

bool is_arrow(Token token) {
    return token >= Token::arrow && token <= Token::whole_rate_arrow;
}

bool is_run_of(const Expr& expr, Token one, Token other) {
    return expr.kind == Expr::Kind::arithmetic &&
           (expr.operands[1].join == one || expr.operands[1].join == other);
}

/// `A`, or `count*A` where the count is any product.
Participant participant(Expr term) {
    Participant made{std::move(term), {.number = 1}};
    made.count.at = made.name.at;
    if (is_run_of(made.name, Token::times, Token::divide) &&
        made.name.operands.back().join == Token::times) {
        std::vector<Expr> factors = std::move(made.name.operands);
        made.name = std::move(factors.back());
        factors.pop_back();
        const Span at = factors.front().at.through(factors.back().at);
        made.count = factors.size() == 1
                         ? std::move(factors[0])
                         : make_expr(Expr::Kind::arithmetic, at, std::move(factors));
    }
    if (made.name.kind != Expr::Kind::name || made.name.primes > 0) {
        fail(made.name.at, "expected a species, with any count before it, as in 2*A");
    }
    return made;
}

std::vector<Participant> parse_side(ExpressionParser& in) {
    in.accept(Token::newline);
    if (in.accept(Token::nothing)) {
        return {};
    }
    if (is_arrow(in.peek().token) || in.sees(Token::colon)) {
        in.fail_expecting("species, or 0 for nothing");
    }
    Expr sum = in.expression();
    if (sum.kind == Expr::Kind::number && sum.number == 0) {
        return {};
    }
    if (sum.kind == Expr::Kind::comparison) {
        fail(sum.at, "the arrows of a reaction are ->, <-> and =>");
    }
    if (!is_run_of(sum, Token::plus, Token::minus)) {
        return {participant(std::move(sum))};
    }
    std::vector<Participant> species;
    for (Expr& term : sum.operands) {
        if (!species.empty() && term.join == Token::minus) {
            fail(term.at, "species are joined by +; what a reaction uses up goes on its left");
        }
        species.push_back(participant(std::move(term)));
    }
    return species;
}

/// `<=>` is mass action to a chemist and a whole rate in other programs, so it is neither here.
void refuse_foreign_arrow(const ExpressionParser& in) {
    for (std::size_t ahead = 0; !in.sees_end_of_statement(ahead); ++ahead) {
        if ((in.sees(Token::less_equal, ahead) && in.sees(Token::greater, ahead + 1)) ||
            (in.sees(Token::minus, ahead) && in.sees(Token::arrow, ahead + 1))) {
            fail(in.peek(ahead).at, "write -> or <-> for mass action, or => for a whole rate");
        }
    }
}

} // namespace

bool sees_reaction(const ExpressionParser& in) {
    if (!in.sees_word("reaction")) {
        return false;
    }
    for (std::size_t ahead = 1; !in.sees_end_of_statement(ahead); ++ahead) {
        if (is_arrow(in.peek(ahead).token)) {
            return true;
        }
    }
    return in.sees(Token::name, 1) || in.sees(Token::number, 1);
}

Reaction parse_reaction(ExpressionParser& in) {
    refuse_foreign_arrow(in);
    Reaction reaction{in.peek().at};
    reaction.reactants = parse_side(in);
    if (!is_arrow(in.peek().token)) {
        in.fail_expecting("an arrow, as in 'reaction A + B -> C: k'");
    }
    const Lexeme& arrow = in.take();
    reaction.products = parse_side(in);
    reaction.title = in.since(reaction.title);
    reaction.mass_action = arrow.token != Token::whole_rate_arrow;
    if (is_arrow(in.peek().token)) {
        fail(in.peek().at, "a reaction has one arrow; give each step a line of its own");
    }
    std::vector<Expr> laws;
    if (!in.sees_end_of_statement() || in.sees(Token::colon, 1)) {
        in.expect(Token::colon, "':' and the rate's constant, as in 'reaction A -> B: k'");
        do {
            laws.push_back(in.expression());
        } while (in.accept(Token::comma));
    }
    const bool two_way = arrow.token == Token::two_way_arrow;
    if (laws.size() != (two_way ? 2 : 1)) {
        const char* one = reaction.mass_action ? "one constant" : "one constant or formula";
        fail(reaction.title,
             fmt::format("the arrow {} takes {} after ':', but the reaction {} has {}",
                         arrow.at.text(), two_way ? "two constants, forward and back," : one,
                         quote(reaction.title.text()), laws.size()));
    }
    reaction.forward = std::move(laws[0]);
    if (two_way) {
        reaction.backward = std::move(laws[1]);
    }
    return reaction;
}

void refuse_bare_reaction(const ExpressionParser& in, const Expr& left) {
    if (is_arrow(in.peek().token)) {
        fail(left.at, "a reaction starts with its keyword, as in 'reaction A + B -> C: k'");
    }
}

} // namespace odewire::language
