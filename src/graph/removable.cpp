#include "graph/removable.hpp"

#include <algorithm>
#include <cmath>

#include "graph/chain_rule.hpp"
#include "graph/normal_form.hpp"
#include "graph/rewrite.hpp"
#include "graph/zeros.hpp"

namespace odewire::graph {
namespace {

bool is_sum(const Node& node) {
    return node.op == Op::add || node.op == Op::sub;
}

/// The exponent of a small whole power, or 0.
int whole_exponent(const Graph& graph, const Node& node) {
    constexpr double highest = 8;
    const double value =
        node.op == Op::pow && graph.is_constant(node.b) ? graph[node.b].value() : 0;
    return value == std::floor(value) && std::abs(value) <= highest ? static_cast<int>(value) : 0;
}

/// An expression as slope*pivot + offset, in which nothing else moves.
struct Line {
    Id slope = none;
    Id offset = none;
};

std::optional<Line> as_line(Graph& g, const Polynomial& terms, Id pivot) {
    Line line{g.constant(0), g.constant(0)};
    for (Term term : terms) {
        Id& part = std::erase(term.factors, Factor{pivot, 1}) > 0 ? line.slope : line.offset;
        for (const Factor factor : term.factors) {
            if (factor.base == pivot || g.uses(factor.base, moving)) {
                return std::nullopt;
            }
        }
        part = g.add(part, build(g, term));
    }
    return g.is_constant(line.slope, 0) ? std::nullopt : std::optional(line);
}

/// a/b for two lines in one quantity: the ratio of their slopes if they have one zero.
Id over_line(Graph& g, Id a, Id b) {
    constexpr double rounding = 16 * std::numeric_limits<double>::epsilon();
    const Polynomial above = expand_top(g, a);
    const Polynomial below = expand_top(g, b);
    for (const Term& term : below) {
        for (const Factor factor : term.factors) {
            const std::optional<Line> p = as_line(g, above, factor.base);
            const std::optional<Line> q = p ? as_line(g, below, factor.base) : std::nullopt;
            if (!q) {
                continue;
            }
            const Id cross = g.mul(p->slope, q->offset);
            const Id gap = g.make(Op::abs, g.sub(cross, g.mul(q->slope, p->offset)));
            const Id meet =
                g.make(Op::less_equal, gap, g.mul(g.constant(rounding), g.make(Op::abs, cross)));
            return g.is_constant(meet, 0) ? none
                                          : g.select(meet, g.div(p->slope, q->slope), g.div(a, b));
        }
    }
    return none;
}

/// One search for a common zero. It visits a bounded number of nodes, so it may recurse, and it
/// passes `none` on where it has found nothing.
class Division {
public:
    explicit Division(Graph& graph) : g_(graph) {}

    /// n/root, with no division by the root left in it.
    Id exactly(Id n, Id root) {
        const Node node = g_[n];
        if (n == root || --budget_ < 0) {
            return n == root ? g_.constant(1) : none;
        }
        if ((node.banks & g_[root].banks) == 0) {
            return none;
        }
        if (const int power = whole_exponent(g_, node); power > 0) {
            return combine(Op::mul, exactly(node.a, root),
                           [&] { return raised(node.a, power - 1); });
        }
        switch (node.op) {
        case Op::neg:
            return combine(Op::mul, exactly(node.a, root), g_.constant(-1));
        case Op::mul:
            if (const Id first = exactly(node.a, root); first != none) {
                return g_.mul(first, node.b);
            }
            return combine(Op::mul, exactly(node.b, root), node.a);
        case Op::div:
            return combine(Op::div, exactly(node.a, root), node.b);
        case Op::abs:
            return combine(Op::mul, exactly(node.a, root), [&] { return sign(node.a); });
        default:
            break;
        }
        if (is_choice(node.op)) {
            return in_both_branches(n, [&](Id branch) {
                return g_.is_constant(branch, 0) ? branch : exactly(branch, root);
            });
        }
        if (const Id quotient = is_sum(node) ? sum_over(n, root) : none; quotient != none) {
            return quotient;
        }
        const std::optional<Zero> zero = factor_zero(g_, n);
        return zero ? given(*zero, combine(Op::mul, exactly(zero->root, root), zero->cofactor))
                    : none;
    }

    /// n/d, with at least one zero of d divided out.
    Id cancelled(Id n, Id d) {
        const Node node = g_[d];
        if (--budget_ < 0 || node.op == Op::constant) {
            return none;
        }
        if (const int power = whole_exponent(g_, node); power > 0) {
            return divided_further(cancelled(n, node.a), raised(node.a, power - 1));
        }
        switch (node.op) {
        case Op::neg:
            return combine(Op::mul, cancelled(n, node.a), g_.constant(-1));
        case Op::mul:
            if (const Id first = cancelled(n, node.a); first != none) {
                return divided_further(first, node.b);
            }
            return combine(Op::div, cancelled(n, node.b), node.a);
        case Op::div:
            return combine(Op::mul, cancelled(n, node.a), node.b);
        case Op::abs:
            return combine(Op::mul, cancelled(n, node.a), [&] { return sign(node.a); });
        default:
            break;
        }
        if (is_choice(node.op)) {
            const Id each = in_both_branches(d, [&](Id branch) { return cancelled(n, branch); });
            return each != none ? each : exactly(n, d);
        }
        if (const std::optional<Zero> zero = factor_zero(g_, d)) {
            Id quotient = cancelled(n, zero->root);
            quotient = quotient != none ? quotient : if_coincident(n, zero->root);
            if (quotient != none) {
                return given(*zero, g_.div(quotient, zero->cofactor));
            }
        }
        // A parameter over itself, as a compartment's size often is, hides no limit worth finding.
        const bool is_parameter = node.op == Op::symbol && !g_.uses(d, moving);
        return is_parameter && !has_function(n) ? none : exactly(n, d);
    }

    /// n*p, with a zero of one of p's divisors divided out of n.
    Id beside(Id n, Id p) {
        const Node node = g_[p];
        if (--budget_ < 0) {
            return none;
        }
        if (const int power = whole_exponent(g_, node); power < 0) {
            return cancelled(n, raised(node.a, -power));
        }
        switch (node.op) {
        case Op::neg:
            return combine(Op::mul, beside(n, node.a), g_.constant(-1));
        case Op::mul:
            if (const Id first = beside(n, node.a); first != none) {
                return g_.mul(first, node.b);
            }
            return combine(Op::mul, beside(n, node.b), node.a);
        case Op::div:
            if (const Id quotient = cancelled(n, node.b); quotient != none) {
                return g_.mul(quotient, node.a);
            }
            return combine(Op::div, beside(n, node.a), node.b);
        default:
            return none;
        }
    }

    /// What has been found, where the inputs allow it, and otherwise what was written.
    Id or_else(Id found, Id written) {
        return found == none ? none : (valid_ == none ? found : g_.select(valid_, found, written));
    }

private:
    Id given(const Zero& zero, Id found) {
        valid_ = found == none ? valid_ : both(g_, valid_, zero.valid);
        return found;
    }

    /// n/root, where a factor of n has the same zero as the root only if the inputs happen to say
    /// so.
    Id if_coincident(Id n, Id root) {
        const Node node = g_[n];
        if (--budget_ < 0) {
            return none;
        }
        if (is_sum(node)) {
            return over_line(g_, n, root);
        }
        if (node.op != Op::mul && node.op != Op::div && node.op != Op::neg) {
            return none;
        }
        if (const Id first = if_coincident(node.a, root); first != none || node.op != Op::mul) {
            return first == none ? none : g_.make(node.op, first, node.b);
        }
        return combine(Op::mul, if_coincident(node.b, root), node.a);
    }

    Id combine(Op op, Id found, Id other) {
        return found == none ? none : g_.make(op, found, other);
    }
    template <class Make> Id combine(Op op, Id found, Make other) {
        return found == none ? none : g_.make(op, found, other());
    }
    Id raised(Id base, int power) {
        return power == 0 ? g_.constant(1) : g_.make(Op::pow, base, g_.constant(power));
    }
    Id sign(Id u) { return g_.make(Op::sign, u); }

    Id divided_further(Id found, Id d) {
        const Id again = found == none ? none : cancelled(found, d);
        return again != none ? again : combine(Op::div, found, d);
    }

    template <class Divide> Id in_both_branches(Id id, Divide divide) {
        const Node node = g_[id];
        const Id then = divide(node.op == Op::select ? node.b : node.a);
        const Id otherwise = then == none ? none : divide(node.op == Op::select ? node.c : node.b);
        return otherwise == none ? none : g_.select(as_choice(g_, id).condition, then, otherwise);
    }

    Id sum_over(Id n, Id root) {
        if (is_sum(g_[root]) || is_sum(g_[g_[n].a]) || is_sum(g_[g_[n].b])) {
            const std::optional<Term> ratio = NormalForm(g_, n).over(NormalForm(g_, root));
            const auto divides_by_root = [&](Factor factor) {
                return factor.power < 0 && factor.base == root;
            };
            if (ratio &&
                (is_sum(g_[root]) ||
                 std::none_of(ratio->factors.begin(), ratio->factors.end(), divides_by_root))) {
                return build(g_, *ratio);
            }
        }
        const Node node = g_[n];
        const Id first = exactly(node.a, root);
        const Id second = first == none ? none : exactly(node.b, root);
        return second == none ? none : g_.make(node.op, first, second);
    }

    bool has_function(Id id) {
        const Node node = g_[id];
        if ((node.op >= Op::sqrt && node.op <= Op::erf) ||
            (node.op == Op::pow && !g_.is_constant(node.b))) {
            return true;
        }
        const bool arithmetic = node.op == Op::neg || (node.op >= Op::add && node.op <= Op::div);
        return arithmetic && --budget_ > 0 &&
               (has_function(node.a) || (node.op != Op::neg && has_function(node.b)));
    }

    Graph& g_;
    int budget_ = 120;
    Id valid_ = none;
};

/// Whether a is -b as it is written.
bool is_opposite(const Graph& graph, Id a, Id b) {
    const Node x = graph[a];
    const Node y = graph[b];
    return (x.op == Op::neg && x.a == b) || (y.op == Op::neg && y.a == a) ||
           (x.op == Op::sub && y.op == Op::sub && x.a == y.b && x.b == y.a);
}

/// The node with abs in it, if it takes a size in some other way.
Id as_size(Graph& graph, Id id) {
    const Node node = graph[id];
    if ((node.op == Op::max || node.op == Op::min) && is_opposite(graph, node.a, node.b)) {
        const Id size = graph.make(Op::abs, graph[node.a].op == Op::neg ? node.b : node.a);
        return node.op == Op::max ? size : graph.neg(size);
    }
    const bool is_power = node.op == Op::pow && graph.is_constant(node.b);
    const double halves = node.op == Op::sqrt ? 1 : (is_power ? 2 * graph[node.b].value() : 0);
    const Id u = std::abs(std::fmod(halves, 2)) == 1 ? squared_in(graph, node.a) : none;
    return u == none ? id : graph.make(Op::pow, graph.make(Op::abs, u), graph.constant(halves));
}

/// u*log(u) is 0 at 0. This is a product with a log(u) in it kept finite there, if `other` vanishes
/// with u, and otherwise `none`.
Id with_finite_logarithm(Graph& graph, Id product, Id other, int depth = 6) {
    const Node node = graph[product];
    if (node.op == Op::log) {
        const Id least = graph.constant(std::numeric_limits<double>::min());
        return vanishes_with(graph, other, node.a) ? graph.make(Op::log, graph.add(node.a, least))
                                                   : none;
    }
    if (depth == 0 ||
        (node.op != Op::neg && node.op != Op::mul && node.op != Op::div && node.op != Op::pow)) {
        return none;
    }
    if (const Id first = with_finite_logarithm(graph, node.a, other, depth - 1); first != none) {
        return graph.make(node.op, first, node.b);
    }
    const Id second =
        node.op == Op::mul ? with_finite_logarithm(graph, node.b, other, depth - 1) : none;
    return second == none ? none : graph.mul(node.a, second);
}

} // namespace

std::vector<Id> with_limits(Graph& graph, std::span<const Id> roots) {
    // Whether each of the user's nodes is a product with a divisor in it that might be zero.
    std::vector<bool> divides(graph.size());
    std::vector<bool> has_logarithm(graph.size());
    return rewrite(graph, roots, [&](Id original, Id rebuilt) {
        const Node written = graph[original];
        const Node node = graph[rebuilt];
        const bool is_product = written.op == Op::mul || written.op == Op::div;
        divides[original] =
            ((is_product || written.op == Op::neg) && divides[written.a]) ||
            (written.op == Op::mul && divides[written.b]) ||
            (written.op == Op::div && !graph.is_constant(written.b)) ||
            (written.op == Op::pow && graph.is_constant(written.b) && graph[written.b].value() < 0);
        has_logarithm[original] = written.op == Op::log ||
                                  ((is_product || written.op == Op::neg || written.op == Op::pow) &&
                                   has_logarithm[written.a]) ||
                                  (written.op == Op::mul && has_logarithm[written.b]);
        if (node.op != Op::mul && node.op != Op::div) {
            return as_size(graph, rebuilt);
        }
        const auto each_way = [&](auto search) {
            const Id first = search(node.a, node.b);
            return first != none || node.op != Op::mul ? first : search(node.b, node.a);
        };
        Id found = !divides[original] ? none : each_way([&](Id a, Id b) {
            Division division(graph);
            return division.or_else(
                node.op == Op::div ? division.cancelled(a, b) : division.beside(a, b), rebuilt);
        });
        if (found == none && has_logarithm[original] && node.op == Op::mul) {
            found = each_way([&](Id a, Id b) {
                const Id finite = with_finite_logarithm(graph, b, a);
                return finite == none ? none : graph.mul(a, finite);
            });
        }
        return found == none ? rebuilt : found;
    });
}

bool vanishes_with(Graph& graph, Id value, Id root) {
    return graph.is_constant(value, 0) || Division(graph).exactly(value, root) != none;
}

} // namespace odewire::graph
