// Statements that list names: inputs, outputs, unknowns, noises, histories, ports and connections.
#include <utility>

#include <fmt/format.h>

#include "language/statements.hpp"

namespace odewire::language {
namespace {

using Keyword = Definition::Keyword;

std::vector<Expr> plain_names(ExpressionParser& in) {
    std::vector<Expr> names;
    do {
        names.push_back(parse_plain_name(in));
    } while (in.accept(Token::comma));
    return names;
}

} // namespace

void parse_declarations(ExpressionParser& in, Keyword keyword, Statements& out) {
    do {
        Definition item{keyword, parse_plain_name(in)};
        if (keyword != Keyword::variable && in.accept(Token::assign)) {
            item.value = in.expression();
        } else if (in.sees(Token::assign)) {
            fail(in.peek().at,
                 fmt::format("a variable starts from an initial value, as in {}(0) = 1",
                             item.name.at.text()));
        }
        out.push_back({std::move(item)});
    } while (in.accept(Token::comma));
}

void parse_histories(ExpressionParser& in, Statements& out) {
    do {
        Expr name = in.name();
        in.expect(Token::assign, "'=' and its value before the start, as in history x = 1 + t");
        Expr value = in.expression();
        out.push_back({Initial{
            .name = std::move(name), .time = {}, .value = std::move(value), .history = true}});
    } while (in.accept(Token::comma));
}

/// `unknown p = 1` is `unknown p` and `p(0) ~ 1`.
void parse_unknowns(ExpressionParser& in, Statements& out) {
    do {
        Definition item{Keyword::unknown, parse_plain_name(in)};
        if (in.accept(Token::assign) || in.accept(Token::tilde)) {
            item.value = in.expression();
            out.push_back({Initial{.name = item.name,
                                   .time = {.at = item.name.at},
                                   .value = *item.value,
                                   .guess = true}});
        }
        out.push_back({std::move(item)});
    } while (in.accept(Token::comma));
}

void parse_noises(ExpressionParser& in, Statements& out) {
    for (Expr& name : plain_names(in)) {
        out.push_back({Definition{Keyword::noise, std::move(name)}});
    }
    if (in.sees(Token::assign)) {
        fail(in.peek().at, "noise has unit strength and no value; scale it where it is used, as "
                           "in x' = -x + 0.5*w");
    }
}

void parse_ports(ExpressionParser& in, Statements& out) {
    std::vector<Expr> names = plain_names(in);
    in.expect(Token::colon, "':' and a connector, as in 'port p, n: Pin'");
    const Span kind = in.expect(Token::name, "a connector's name").at;
    for (Expr& name : names) {
        out.push_back({Port{std::move(name), kind}});
    }
}

Connection parse_connection(ExpressionParser& in) {
    Connection joined{plain_names(in)};
    if (joined.ports.size() < 2) {
        in.fail_expecting("',' and another port, as in 'connect a.p, b.n'");
    }
    return joined;
}

Expr parse_plain_name(ExpressionParser& in) {
    Expr name = in.name();
    if (name.primes > 0) {
        fail(name.at, "expected a name with no prime; a variable's derivatives go with it");
    }
    return name;
}

} // namespace odewire::language
