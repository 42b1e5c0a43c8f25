#include "graph/interval.hpp"

#include <numbers>

#include "graph/chain_rule.hpp"
#include "graph/past.hpp"

namespace odewire::graph {
namespace {

using std::numbers::pi;
constexpr double infinity = std::numeric_limits<double>::infinity();
const Interval nothing = Interval::point(std::numeric_limits<double>::quiet_NaN());

Interval verdict(bool always, bool never) {
    return {always ? 1.0 : 0.0, never ? 0.0 : 1.0};
}

Interval sum(Interval a, Interval b) {
    // In this order, max and min turn the NaN of inf - inf into an open end.
    return {std::max(-infinity, a.low + b.low), std::min(infinity, a.high + b.high)};
}

Interval absolute(Interval a) {
    return {std::max({a.low, -a.high, 0.0}), a.magnitude()};
}

template <class Function> Interval corners(Interval a, Interval b, Function f) {
    Interval range{infinity, -infinity};
    const auto include = [&](double x, double y) {
        const double value = f(x, y); // In this order, min and max pass over a NaN.
        range = {std::min(range.low, value), std::max(range.high, value)};
    };
    include(a.low, b.low);
    include(a.high, b.high);
    if (a.low != a.high && b.low != b.high) {
        include(a.low, b.high);
        include(a.high, b.low);
    }
    return range.low <= range.high ? range : nothing;
}

Interval product(Interval a, Interval b) {
    return corners(a, b, [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; });
}

Interval quotient(Interval a, Interval b) {
    if (b.low < 0 && b.high > 0) {
        return a.magnitude() == 0 ? a : Interval::everything();
    }
    const Interval signed_zeros{b.low == 0 ? 0.0 : b.low, b.high == 0 ? -0.0 : b.high};
    return corners(a, signed_zeros, [](double x, double y) { return x / y; });
}

Interval power(Interval a, Interval b) {
    const auto raise = [](double x, double y) { return apply(Op::pow, x, y); };
    if (a.low >= 0) {
        return corners(a, b, raise);
    }
    if (b.width() != 0) {
        return Interval::everything();
    }
    if (b.low != std::floor(b.low)) {
        return a.high < 0 ? nothing : corners({0, a.high}, b, raise);
    }
    if (std::fmod(b.low, 2) == 0) {
        return corners(absolute(a), b, raise);
    }
    return b.low < 0 && a.high >= 0 ? Interval::everything() : corners(a, b, raise);
}

/// Whether the interval holds phase + k*period for some integer k.
bool meets(Interval a, double phase, double period) {
    return !(a.width() < period) || phase + period * std::ceil((a.low - phase) / period) <= a.high;
}

Interval at_ends(Op op, Interval a) {
    return Interval::between(apply(op, a.low), apply(op, a.high));
}

Interval wave(Op op, Interval a) {
    const double crest = op == Op::sin ? pi / 2 : 0;
    const bool top = meets(a, crest, 2 * pi);
    const bool bottom = meets(a, crest + pi, 2 * pi);
    const Interval ends = top && bottom ? a : at_ends(op, a);
    return {bottom ? -1 : ends.low, top ? 1 : ends.high};
}

Interval monotone_on(Op op, Interval a, double low, double high = infinity) {
    if (a.high < low || a.low > high) {
        return nothing;
    }
    return at_ends(op, {std::max(a.low, low), std::min(a.high, high)});
}

Interval gamma_family(Op op, Interval a) {
    constexpr double lowest_point = 1.4616321449683623;
    if (a.low > 0) {
        const bool turns = op != Op::digamma && a.contains(lowest_point);
        return hull(at_ends(op, a), turns ? Interval::point(apply(op, lowest_point)) : nothing);
    }
    if (meets(a, 0, 1)) {
        return Interval::everything();
    }
    // Between two poles digamma rises, and the others turn where it is zero.
    const bool turns = op != Op::digamma && at_ends(Op::digamma, a).contains(0);
    return turns ? Interval::everything() : at_ends(op, a);
}

/// Its central lobe falls away on both sides. Elsewhere it is a wave over its argument.
Interval cardinal_sine(Interval a) {
    constexpr double first_trough = 4.493409457909064;
    const Interval size = absolute(a);
    if (size.low > first_trough) {
        return size.width() == 0 ? at_ends(Op::sinc, size) : quotient(wave(Op::sin, size), size);
    }
    const Interval lobe = at_ends(Op::sinc, {size.low, std::min(size.high, first_trough)});
    return size.high > first_trough ? hull(lobe, Interval::point(1 / first_trough)) : lobe;
}

Interval angle(Interval y, Interval x) {
    if (x.low <= 0 && y.contains(0)) {
        return {-pi, pi};
    }
    return corners(y, x, [](double a, double b) { return std::atan2(a, b); });
}

Interval remainder_of(Interval a, Interval b) {
    const Interval turns = at_ends(Op::floor, quotient(a, b));
    if (turns.width() != 0) {
        return hull(b, Interval::point(0));
    }
    return sum(a, apply(Op::neg, product(b, turns)));
}

Interval compare(Op op, Interval a, Interval b) {
    const bool same = a.low == b.high && a.high == b.low;
    const bool apart = !(a.low <= b.high && b.low <= a.high);
    // clang-format off
    switch (op) {
    case Op::less: return verdict(a.high < b.low, !(a.low < b.high));
    case Op::less_equal: return verdict(a.high <= b.low, !(a.low <= b.high));
    case Op::equal: return verdict(same, apart);
    default: return verdict(apart, same);
    }
    // clang-format on
}

Interval look_up(const Series& series, Interval index) {
    Interval found = nothing;
    const double last = std::min(index.high, static_cast<double>(series.values.size()) - 1);
    for (double i = std::max(index.low, 0.0); i <= last; i += 1) {
        found = hull(found, Interval::point(series.lookup(i)));
    }
    return found;
}

} // namespace

Interval hull(Interval a, Interval b) {
    if (a.empty()) {
        return b;
    }
    return {b.low < a.low ? b.low : a.low, b.high > a.high ? b.high : a.high};
}

Interval apply(Op op, Interval a, Interval b, Interval c) {
    if (op == Op::select) {
        return !a.contains(0) ? b : (a.magnitude() == 0 ? c : hull(b, c));
    }
    if (is_comparison(op)) {
        return compare(op, a, b);
    }
    if (a.empty() || (arity(op) > 1 && b.empty()) || (arity(op) > 2 && c.empty())) {
        return nothing;
    }
    // clang-format off
    switch (op) {
    case Op::neg: return {-a.high, -a.low};
    case Op::abs: return absolute(a);
    case Op::add: return sum(a, b);
    case Op::sub: return sum(a, {-b.high, -b.low});
    case Op::mul: return product(a, b);
    case Op::div: return quotient(a, b);
    case Op::fma: return sum(product(a, b), c);
    case Op::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::mod: return remainder_of(a, b);
    case Op::pow: return power(a, b);
    case Op::atan2: return angle(a, b);
    case Op::sin: case Op::cos: return wave(op, a);
    case Op::tan: return meets(a, pi / 2, pi) ? Interval::everything() : at_ends(op, a);
    case Op::sinc: return cardinal_sine(a);
    case Op::cosh: return at_ends(op, absolute(a));
    case Op::sqrt: case Op::log: case Op::log10: case Op::log2: return monotone_on(op, a, 0);
    case Op::log1p: return monotone_on(op, a, -1);
    case Op::acosh: return monotone_on(op, a, 1);
    case Op::asin: case Op::acos: case Op::atanh: return monotone_on(op, a, -1, 1);
    case Op::gamma: case Op::lgamma: case Op::digamma: return gamma_family(op, a);
    default: return at_ends(op, a);
    }
    // clang-format on
}

Interval bound_node(const Tape& tape, const Node& node, const std::vector<Interval>& bounds) {
    const Interval a = bounds[node.a];
    switch (node.op) {
    case Op::search:
        return {tape.series[node.b]->search(a.low), tape.series[node.b]->search(a.high)};
    case Op::lookup:
        return look_up(*tape.series[node.b], a);
    case Op::past:
        return bound_past(a, bounds[node.b]);
    case Op::delayed:
    case Op::pair:
    case Op::call:
    case Op::result:
        return Interval::everything();
    default:
        if (node.op == Op::mul && node.a == node.b && !a.empty()) {
            return product(absolute(a), absolute(a));
        }
        return apply(node.op, a, bounds[node.b], bounds[node.c]);
    }
}

void bound(const Tape& tape, const std::function<Interval(const Node& symbol)>& leaf,
           std::vector<Interval>& bounds, double rounding) {
    bounds.resize(std::max(bounds.size(), tape.nodes.size()));
    for (std::size_t i = 0; i < tape.nodes.size(); ++i) {
        const Node& node = tape.nodes[i];
        if (arity(node.op) == 0) {
            bounds[i] = node.op == Op::symbol ? leaf(node) : Interval::point(node.value());
            continue;
        }
        bounds[i] = bound_node(tape, node, bounds);
        if (rounding > 0 && !is_flat(node.op) && !is_choice(node.op) &&
            (node.banks & moving) != 0) {
            const double margin = rounding * bounds[i].magnitude();
            bounds[i] = {bounds[i].low - margin, bounds[i].high + margin};
        }
    }
}

} // namespace odewire::graph
