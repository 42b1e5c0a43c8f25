// Finds the derivative that an equation is to be solved for.
#include <fmt/format.h>

#include "language/parser.hpp"

namespace odewire::language {
namespace {

void collect_derivatives(const Expr& expr, std::vector<const Expr*>& found) {
    if (expr.kind == Expr::Kind::name) {
        if (expr.primes > 0) {
            found.push_back(&expr);
        }
        return;
    }
    // The name in x'(0) stands for a number, not for the derivative.
    for (std::size_t i = expr.kind == Expr::Kind::call ? 1 : 0; i < expr.operands.size(); ++i) {
        collect_derivatives(expr.operands[i], found);
    }
}

bool same_variable(const Expr& a, const Expr& b) {
    const auto squeezed = [](const Expr& name) {
        std::string text(name.at.text());
        std::erase(text, ' ');
        return text;
    };
    return a.stem() == b.stem() && squeezed(a) == squeezed(b);
}

/// Null if two tie.
const Expr* highest_derivative(const std::vector<const Expr*>& derivatives) {
    const Expr* highest = derivatives.front();
    for (const Expr* derivative : derivatives) {
        highest = derivative->primes > highest->primes ? derivative : highest;
    }
    for (const Expr* other : derivatives) {
        if (other->primes == highest->primes && !same_variable(*other, *highest)) {
            return nullptr;
        }
    }
    return highest;
}

} // namespace

void refuse_leibniz_lookalike(const Expr& left) {
    const std::string_view text = left.at.text();
    const std::size_t slash = text.find("/d");
    if (!text.starts_with('d') || slash == std::string_view::npos) {
        return;
    }
    if (const std::string_view time = text.substr(slash + 2);
        is_name(text.substr(1, slash - 1)) && is_name(time)) {
        fail(left.at,
             fmt::format("{} is not the time, so {} is no derivative; to make it so, write {}",
                         quote(time), quote(text),
                         quote(fmt::format("time {} from 0 to 1", time))));
    }
    fail(left.at, "write a derivative as x' or dx/dt, and a second one as x'' or d^2x/dt^2");
}

std::optional<Statement> make_equation(Expr left, Token sign, Expr right) {
    const bool solved = left.kind == Expr::Kind::name && left.primes > 0;
    if (sign != Token::assign) {
        if (!solved) {
            fail(
                left.at,
                "+= and -= add a term to a rate, so the left side must be a derivative such as x'");
        }
        return Statement{Rate{std::move(left), sign, std::nullopt, std::move(right)}};
    }
    // The first half of a reduced second-order equation says nothing new.
    if (solved && right.kind == Expr::Kind::name && right.primes == left.primes &&
        same_variable(left, right)) {
        return std::nullopt;
    }
    std::vector<const Expr*> on_left;
    std::vector<const Expr*> on_right;
    collect_derivatives(left, on_left);
    collect_derivatives(right, on_right);
    if (on_left.empty() && on_right.empty()) {
        return Statement{Equation{std::move(left), std::move(right)}};
    }
    const Expr* highest = highest_derivative(on_left.empty() ? on_right : on_left);
    if (highest == nullptr) {
        return Statement{Equation{std::move(left), std::move(right)}};
    }
    Rate rate{*highest};
    bool implicit = !solved;
    for (const Expr* other : on_right) {
        if (other->primes >= rate.name.primes && same_variable(*other, rate.name)) {
            rate.name.primes = other->primes;
            implicit = true;
        }
    }
    if (implicit) {
        rate.left = std::move(left);
    }
    rate.right = std::move(right);
    return Statement{std::move(rate)};
}

} // namespace odewire::language
