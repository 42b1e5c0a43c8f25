#include "graph/zeros.hpp"

#include <cmath>

#include "graph/polynomial.hpp"

namespace odewire::graph {
namespace {

/// Moves the 0/0 of an odd function over its argument to where no solution rests. Any argument that
/// it changes is too small to change the quotient.
constexpr double sidestep = 1e-100;

Id over_argument(Graph& g, Op odd_function, Id u) {
    const Id moved = g.add(u, g.constant(sidestep));
    return g.div(g.make(odd_function, moved), moved);
}

bool is_sidestepped(const Graph& g, Id id) {
    const Node node = g[id];
    return node.op == Op::add && g.is_constant(node.b, sidestep);
}

/// A term as rest*exp(exponent). The exponent is `none` if there is no exponential in it.
struct Exponential {
    Id exponent = none;
    std::vector<Factor> rest{};
};

Exponential as_exponential(Graph& g, const Term& term) {
    Exponential found;
    for (const Factor& factor : term.factors) {
        const Node node = g[factor.base];
        // A plain power such as r^n may be meant for a base that has no logarithm.
        const bool is_exponential = node.op == Op::pow && !g.uses(node.a, moving) &&
                                    (arity(g[node.b].op) > 0 || g.uses(node.b, moving));
        if (node.op != Op::exp && !is_exponential) {
            found.rest.push_back(factor);
            continue;
        }
        const Id own = node.op == Op::exp ? node.a : g.mul(node.b, g.make(Op::log, node.a));
        const Id part = g.mul(g.constant(factor.power), own);
        found.exponent = found.exponent == none ? part : g.add(found.exponent, part);
    }
    return found;
}

Zero logarithm_of_ratio(Graph& g, Id logarithm, Id a, Id b) {
    return {g.sub(a, b), g.div(g.constant(1), g.mul(b, g.make(Op::exprel, logarithm)))};
}

/// The zero of first + second, whose coefficients cancel.
std::optional<Zero> zero_of_difference(Graph& g, const Term& first, const Term& second) {
    const auto lone = [&](const Term& term, Op op) {
        const bool is_it = term.factors.size() == 1 && term.factors[0].power == 1 &&
                           g[term.factors[0].base].op == op;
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
    const Exponential a = as_exponential(g, second);
    const Exponential b = as_exponential(g, first);
    if (a.rest != b.rest || (a.exponent == none && b.exponent == none)) {
        return std::nullopt;
    }
    const Id common = build(g, {second.coefficient, a.rest});
    if (a.exponent == none || b.exponent == none) {
        const Id u = a.exponent == none ? b.exponent : a.exponent;
        return Zero{u, g.mul(a.exponent == none ? g.neg(common) : common, g.make(Op::exprel, u))};
    }
    // exp(a) - exp(b) is their sum times tanh((a - b)/2), which overflows only where they do.
    const Id half = g.mul(g.constant(0.5), g.sub(a.exponent, b.exponent));
    const Id sum = g.add(g.make(Op::exp, a.exponent), g.make(Op::exp, b.exponent));
    return Zero{half, g.mul(g.mul(common, sum), over_argument(g, Op::tanh, half))};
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
    if (terms.size() != 2) {
        return std::nullopt;
    }
    if (const std::optional<Zero> zero = zero_of_roots(g, terms[0], terms[1])) {
        return zero;
    }
    if (terms[0].coefficient != -terms[1].coefficient) {
        return std::nullopt;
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
    case Op::sin:
        return Zero{node.a, graph.make(Op::sinc, node.a)};
    case Op::log1p:
        return Zero{node.a, graph.div(graph.constant(1), graph.make(Op::exprel, id))};
    case Op::log: {
        const Node ratio = graph[node.a];
        return ratio.op == Op::div ? logarithm_of_ratio(graph, id, ratio.a, ratio.b)
                                   : logarithm_of_ratio(graph, id, node.a, graph.constant(1));
    }
    case Op::tan: case Op::asin: case Op::atan: case Op::sinh: case Op::tanh: case Op::asinh:
    case Op::atanh: case Op::erf:
        if (!is_sidestepped(graph, node.a)) {
            return Zero{node.a, over_argument(graph, node.op, node.a)};
        }
        return std::nullopt;
    default:
        return std::nullopt;
    }
    // clang-format on
}

Id squared_in(const Graph& graph, Id id) {
    const Node node = graph[id];
    const bool is_square = (node.op == Op::mul && node.a == node.b) ||
                           (node.op == Op::pow && graph.is_constant(node.b, 2));
    return is_square ? node.a : none;
}

} // namespace odewire::graph
