#include "graph/zeros.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/polynomial.hpp"

namespace odewire::graph {
namespace {

/// f(u)/u for an odd function, in a form with no 0/0 in it.
Id over_argument(Graph& g, Op f, Id u) {
    const Id one = g.constant(1);
    const auto mean = [&](Id a, Id b) { return g.mul(g.constant(0.5), g.add(a, b)); };
    const auto exprel = [&](double factor) {
        return g.make(Op::exprel, g.mul(g.constant(factor), u));
    };
    const auto by_inverse = [&](Op inverse) {
        return g.div(one, over_argument(g, inverse, g.make(f, u)));
    };
    // clang-format off
    switch (f) {
    case Op::sin: return g.make(Op::sinc, u);
    case Op::tan: return g.div(g.make(Op::sinc, u), g.make(Op::cos, u));
    case Op::sinh: return mean(exprel(1), exprel(-1));
    case Op::tanh: return g.div(one, mean(g.div(one, exprel(2)), g.div(one, exprel(-2))));
    case Op::asin: return by_inverse(Op::sin);
    case Op::atan: return by_inverse(Op::tan);
    case Op::asinh: return by_inverse(Op::sinh);
    default: return by_inverse(Op::tanh);
    }
    // clang-format on
}

/// A term as rest*exp(exponent). The exponent is `none` if there is no exponential in it.
struct Exponential {
    Exponential(Graph& g, const Term& term) : rest{term.coefficient} {
        // A base that moves may have no logarithm, but x^n - 1 only cancels for n this small.
        constexpr double small_exponent = 1e-3;
        for (const Factor& factor : term.factors) {
            const Node node = g[factor.base];
            const bool is_power = node.op == Op::pow && !g.is_constant(node.b) &&
                                  !(g.uses(node.a, moving) && g.uses(node.b, moving));
            if (node.op != Op::exp && !is_power) {
                rest.factors.push_back(factor);
                continue;
            }
            const Id own = is_power ? g.mul(node.b, g.make(Op::log, node.a)) : node.a;
            const Id part = g.mul(g.constant(factor.power), own);
            exponent = exponent == none ? part : g.add(exponent, part);
            if (is_power) {
                valid = both(g, valid,
                             g.uses(node.a, moving) ? g.make(Op::less, g.make(Op::abs, node.b),
                                                             g.constant(small_exponent))
                                                    : g.make(Op::less, g.constant(0), node.a));
            }
        }
    }

    Id exponent = none;
    Term rest;
    Id valid = none;
};

/// (a - b)/(a + b) is the tanh of half their ratio's logarithm.
Zero logarithm_of_ratio(Graph& g, Id logarithm, Id a, Id b) {
    const Id mean = g.mul(g.constant(0.5), g.add(a, b));
    const Id shape = over_argument(g, Op::tanh, g.mul(g.constant(0.5), logarithm));
    const Node sum = g[a];
    const bool adds_to_b = sum.op == Op::add && (sum.a == b || sum.b == b);
    return {adds_to_b ? (sum.a == b ? sum.b : sum.a) : g.sub(a, b),
            g.div(g.constant(1), g.mul(mean, shape))};
}

/// The zero of a sum of two terms, of which the first has an exponential.
std::optional<Zero> zero_of_exponentials(Graph& g, Exponential a, const Exponential& b) {
    const Term ratio = scaled({a.rest}, inverse(b.rest)).at(0);
    const auto moves = [&](Factor factor) { return g.uses(factor.base, moving); };
    // A parameter that stands alone, as in c + exp(u), may well be negative.
    const bool may_cancel =
        ratio.coefficient < 0 || (a.rest.factors.empty() && !b.rest.factors.empty());
    if (!may_cancel || std::any_of(ratio.factors.begin(), ratio.factors.end(), moves)) {
        return std::nullopt;
    }
    const Id weight = g.neg(build(g, ratio));
    a.exponent = g.add(a.exponent, g.make(Op::log, weight));
    const Id valid = both(g, both(g, a.valid, b.valid), g.make(Op::less, g.constant(0), weight));
    const Id common = g.neg(build(g, b.rest));
    if (b.exponent == none) {
        return Zero{a.exponent, g.mul(common, g.make(Op::exprel, a.exponent)), valid};
    }
    // exp(a) - exp(b) is their sum times tanh((a - b)/2), which overflows only where they do.
    const Id half = g.mul(g.constant(0.5), g.sub(a.exponent, b.exponent));
    const Id sum = g.add(g.make(Op::exp, a.exponent), g.make(Op::exp, b.exponent));
    return Zero{half, g.mul(g.mul(common, sum), over_argument(g, Op::tanh, half)), valid};
}

std::optional<Zero> zero_of_difference(Graph& g, const Term& first, const Term& second) {
    const auto lone = [&](const Term& term, Op op) {
        const bool is_it = first.coefficient == -second.coefficient && term.factors.size() == 1 &&
                           term.factors[0].power == 1 && g[term.factors[0].base].op == op;
        return is_it ? term.factors[0].base : none;
    };
    const Id scale = g.constant(second.coefficient);
    if (const Id cosine = lone(second, Op::cos); cosine != none && first.factors.empty()) {
        const Id half = g.make(Op::sin, g.mul(g.constant(0.5), g[cosine].a));
        return Zero{g.mul(half, half), g.mul(g.constant(-2), scale)};
    }
    if (const Id a = lone(second, Op::log), b = lone(first, Op::log); a != none && b != none) {
        const Zero zero = logarithm_of_ratio(g, g.sub(a, b), g[a].a, g[b].a);
        return Zero{zero.root, g.mul(scale, zero.cofactor)};
    }
    const Exponential a(g, second);
    const Exponential b(g, first);
    if (a.exponent == none && b.exponent == none) {
        return std::nullopt;
    }
    return a.exponent != none ? zero_of_exponentials(g, a, b) : zero_of_exponentials(g, b, a);
}

/// a - b is (a^2 - b^2)/(a + b), where each is a square root or a number.
std::optional<Zero> zero_of_roots(Graph& g, const Term& first, const Term& second) {
    const auto square_of = [&](const Term& term) {
        const Id scale = g.constant(term.coefficient * term.coefficient);
        if (term.factors.size() != 1 || term.factors[0].power != 1) {
            return term.factors.empty() ? scale : none;
        }
        const Node root = g[term.factors[0].base];
        const bool is_root =
            root.op == Op::sqrt || (root.op == Op::pow && g.is_constant(root.b, 0.5));
        return is_root ? g.mul(scale, root.a) : none;
    };
    const Id a = square_of(second);
    const Id b = square_of(first);
    if (a == none || b == none || first.coefficient * second.coefficient >= 0) {
        return std::nullopt;
    }
    return Zero{g.sub(a, b), g.div(g.constant(1), g.sub(build(g, second), build(g, first)))};
}

/// Whether a sum is small, and has a function in it that might cancel against another term.
bool may_hide_zero(const Graph& g, Id id, int depth) {
    const Node node = g[id];
    if (node.op == Op::exp || node.op == Op::pow || node.op == Op::cos || node.op == Op::log ||
        node.op == Op::sqrt) {
        return true;
    }
    const bool arithmetic = node.op == Op::neg || (node.op >= Op::add && node.op <= Op::div);
    return arithmetic && depth > 0 &&
           (may_hide_zero(g, node.a, depth - 1) ||
            (node.op != Op::neg && may_hide_zero(g, node.b, depth - 1)));
}

std::optional<Zero> zero_of_sum(Graph& g, Id id) {
    constexpr int depth = 4;
    if (!may_hide_zero(g, id, depth)) {
        return std::nullopt;
    }
    const Polynomial terms = expand_top(g, id);
    if (terms.size() != 2 || !std::isnormal(terms[0].coefficient / terms[1].coefficient)) {
        return std::nullopt;
    }
    if (const std::optional<Zero> zero = zero_of_roots(g, terms[0], terms[1])) {
        return zero;
    }
    return zero_of_difference(g, terms[0], terms[1]);
}

} // namespace

std::optional<Zero> factor_zero(Graph& graph, Id id) {
    const Node node = graph[id];
    // clang-format off
    switch (node.op) {
    case Op::add: case Op::sub:
        return zero_of_sum(graph, id);
    case Op::expm1:
        return Zero{node.a, graph.make(Op::exprel, node.a)};
    case Op::log1p:
        return Zero{node.a, graph.div(graph.constant(1), graph.make(Op::exprel, id))};
    case Op::log: case Op::log10: case Op::log2: {
        const Node ratio = graph[node.a];
        const Id natural = graph.make(Op::log, node.a);
        const Zero zero = ratio.op == Op::div ? logarithm_of_ratio(graph, natural, ratio.a, ratio.b)
                                              : logarithm_of_ratio(graph, natural, node.a, graph.constant(1));
        const double unit = node.op == Op::log ? 1 : apply(node.op, std::numbers::e);
        return Zero{zero.root, graph.mul(graph.constant(unit), zero.cofactor)};
    }
    case Op::sin: case Op::tan: case Op::asin: case Op::atan: case Op::sinh: case Op::tanh:
    case Op::asinh: case Op::atanh:
        return Zero{node.a, over_argument(graph, node.op, node.a)};
    default:
        return std::nullopt;
    }
    // clang-format on
}

Id both(Graph& graph, Id a, Id b) {
    return a == none || b == none ? (a == none ? b : a) : graph.logical_and(a, b);
}

Id squared_in(const Graph& graph, Id id) {
    const Node node = graph[id];
    const bool is_square = (node.op == Op::mul && node.a == node.b) ||
                           (node.op == Op::pow && graph.is_constant(node.b, 2));
    return is_square ? node.a : none;
}

} // namespace odewire::graph
