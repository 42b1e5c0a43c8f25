#include "graph/chain_rule.hpp"

#include <numbers>

namespace odewire::graph {
namespace {

/// A slope whose closed form cancels near zero, where its series takes over. The series runs in
/// powers of `argument`, highest first.
Id near_zero(Graph& g, Id x, Id closed_form, Id factor, Id argument,
             std::initializer_list<double> series) {
    constexpr double reach = 0.02;
    Id sum = none;
    for (const double coefficient : series) {
        const Id term = g.constant(coefficient);
        sum = sum == none ? term : g.add(g.mul(sum, argument), term);
    }
    const Id is_near = g.make(Op::less, g.make(Op::abs, x), g.constant(reach));
    return g.select(is_near, g.mul(factor, sum), closed_form);
}

/// `d` times the slope of a function whose argument is x and whose value is y.
Id chain_function(Graph& g, Op op, Id x, Id y, Id d) {
    const Id one = g.constant(1);
    const auto of = [&](Op function, Id argument) { return g.make(function, argument); };
    const auto square = [&](Id value) { return g.make(Op::pow, value, g.constant(2)); };
    const auto times = [&](double number, Id value) { return g.mul(g.constant(number), value); };
    const auto bell = [&] { return of(Op::exp, g.neg(square(x))); };
    // clang-format off
    switch (op) {
    case Op::neg: return g.neg(d);
    case Op::abs: return g.mul(d, of(Op::sign, x));
    case Op::sqrt: return g.div(d, times(2, y));
    case Op::sin: return g.mul(d, of(Op::cos, x));
    case Op::cos: return g.neg(g.mul(d, of(Op::sin, x)));
    case Op::tan: return g.mul(d, g.add(one, square(y)));
    case Op::asin: return g.div(d, of(Op::sqrt, g.sub(one, square(x))));
    case Op::acos: return g.neg(g.div(d, of(Op::sqrt, g.sub(one, square(x)))));
    case Op::atan: return g.div(d, g.add(one, square(x)));
    case Op::sinh: return g.mul(d, of(Op::cosh, x));
    case Op::cosh: return g.mul(d, of(Op::sinh, x));
    case Op::tanh: return g.mul(d, g.sub(one, square(y)));
    case Op::asinh: return g.div(d, of(Op::sqrt, g.add(square(x), one)));
    case Op::acosh: return g.div(d, of(Op::sqrt, g.sub(square(x), one)));
    case Op::atanh: return g.div(d, g.sub(one, square(x)));
    case Op::exp: return g.mul(d, y);
    case Op::expm1: return g.mul(d, of(Op::exp, x));
    case Op::log: return g.div(d, x);
    case Op::log1p: return g.div(d, g.add(one, x));
    case Op::log10: return g.div(d, times(std::numbers::ln10, x));
    case Op::log2: return g.div(d, times(std::numbers::ln2, x));
    case Op::cbrt: return g.div(d, times(3, square(y)));
    case Op::erf: return g.mul(d, times(2 * std::numbers::inv_sqrtpi, bell()));
    case Op::erfc: return g.mul(d, times(-2 * std::numbers::inv_sqrtpi, bell()));
    case Op::gamma: return g.mul(d, g.mul(y, of(Op::digamma, x)));
    case Op::exprel: // exp(x) is 1 + x*y.
        return g.mul(d, near_zero(g, x, g.add(y, g.div(g.sub(one, y), x)), one, x,
                                  {1. / 840, 1. / 144, 1. / 30, 1. / 8, 1. / 3, 1. / 2}));
    case Op::sinc:
        return g.mul(d, near_zero(g, x, g.div(g.sub(of(Op::cos, x), y), x), x, g.mul(x, x),
                                  {-1. / 840, 1. / 30, -1. / 3}));
    case Op::lgamma: return g.mul(d, of(Op::digamma, x));
    default: break;
    }
    // clang-format on
    // Digamma is itself a derivative, and a central difference serves for the rare second one.
    const Id delta = times(1e-5, x);
    const Id above = of(Op::digamma, g.add(x, delta));
    const Id below = of(Op::digamma, g.sub(x, delta));
    return g.mul(d, g.div(g.sub(above, below), times(2, delta)));
}

Id chain_power(Graph& g, Id power, int k, Id d) {
    const Node node = g[power];
    if (k == 1) {
        const Id slope = g.mul(power, g.make(Op::log, node.a));
        return g.mul(d, g.select(g.truth(node.a), slope, g.constant(0)));
    }
    if (g.is_constant(node.b, 0)) {
        return none;
    }
    return g.mul(d, g.mul(node.b, g.make(Op::pow, node.a, g.sub(node.b, g.constant(1)))));
}

} // namespace

Id chain(Graph& graph, Id id, int k, Id factor) {
    const Node node = graph[id];
    const Id other = k == 0 ? node.b : node.a;
    switch (node.op) {
    case Op::add:
        return factor;
    case Op::sub:
        return k == 0 ? factor : graph.neg(factor);
    case Op::mul:
    case Op::fma:
        if (k == 2) {
            return factor;
        }
        return graph.is_constant(other, 0) ? none : graph.mul(factor, other);
    case Op::div:
        // Far down a logistic curve the quotient over its divisor underflows, though the slope does
        // not.
        if (const Node sum = graph[node.b];
            k == 1 && sum.op == Op::add &&
            (graph[sum.a].op == Op::exp || graph[sum.b].op == Op::exp)) {
            return graph.neg(graph.mul(graph.div(factor, node.b), id));
        }
        return k == 0 ? graph.div(factor, node.b)
                      : graph.neg(graph.mul(factor, graph.div(id, node.b)));
    case Op::mod:
        return k == 0
                   ? factor
                   : graph.neg(graph.mul(factor, graph.make(Op::floor, graph.div(node.a, node.b))));
    case Op::pow:
        return chain_power(graph, id, k, factor);
    case Op::atan2: {
        const Id first = graph.mul(node.a, node.a);
        const Id slope = graph.div(other, graph.add(first, graph.mul(node.b, node.b)));
        return graph.mul(factor, k == 0 ? slope : graph.neg(slope));
    }
    case Op::delayed:
        return graph.mul(factor, graph.make(Op::delayed, node.a, node.b, node.c + 1));
    case Op::past:
        return k == 1 ? none
                      : graph.mul(factor, graph.make(Op::past, node.a,
                                                     graph.add(node.b, graph.constant(1))));
    default:
        return is_flat(node.op) ? none : chain_function(graph, node.op, node.a, id, factor);
    }
}

Choice as_choice(Graph& graph, Id id) {
    const Node node = graph[id];
    if (node.op == Op::select) {
        return {node.a, node.b, node.c};
    }
    const Id takes_first = node.op == Op::min ? graph.make(Op::less, node.a, node.b)
                                              : graph.make(Op::less, node.b, node.a);
    return {takes_first, node.a, node.b};
}

} // namespace odewire::graph
