#include "solve/lower/steep.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "graph/rewrite.hpp"
#include "solve/lower/shape.hpp"

namespace odewire::solve {
namespace {

using graph::Bank;
using graph::Graph;
using graph::moving;
using graph::Node;
using graph::none;
using graph::Op;

/// Error control sees all that a power up to this can do.
constexpr double highest_gentle_power = 4;

class SteepSearch {
public:
    SteepSearch(Graph& graph, std::span<const Id> rates)
        : g_(graph), order_(graph.reachable(rates)), shapes_(graph, order_), powers_(graph.size()),
          inside_steep_(graph.size()) {
        for (const Id id : order_) {
            powers_[id] = as_power(id);
        }
    }

    std::vector<SteepSite> run() && {
        for (auto id = order_.rbegin(); id != order_.rend(); ++id) {
            if (g_.uses(*id, moving)) {
                visit(*id);
            }
            const Node node = g_[*id];
            for (int k = 0; k < arity(node.op) && inside_steep_[*id]; ++k) {
                inside_steep_[node.operand(k)] = true;
            }
            const bool turns = node.op == Op::sin || node.op == Op::cos || node.op == Op::tan;
            if (turns && inside_steep_[*id] && follows_state(node.a)) {
                add(*id, Steep::phase, node.a, g_.constant(1));
            }
        }
        return std::move(found_);
    }

private:
    /// A node as a fixed multiple of a power of another.
    struct Power {
        Id base = none;
        double exponent = 1;
    };

    /// The one operand that moves in a product, a negation or a clamp; otherwise `none`.
    Id scaled_operand(const Node& node) const {
        const auto one_of = [&](Id a, Id b) {
            return g_.uses(a, moving) == g_.uses(b, moving) ? none : (g_.uses(a, moving) ? a : b);
        };
        switch (node.op) {
        case Op::neg:
            return node.a;
        case Op::mul:
            return one_of(node.a, node.b);
        case Op::div:
            return g_.uses(node.b, moving) ? none : node.a;
        case Op::select:
            return g_.uses(node.a, moving) && g_.is_constant(node.b, 0) ? node.c : none;
        default:
            return none;
        }
    }

    Power as_power(Id id) const {
        const Node node = g_[id];
        if (!g_.uses(id, moving)) {
            return {id};
        }
        if (const Id operand = scaled_operand(node); operand != none) {
            return powers_[operand];
        }
        if (node.op == Op::mul && powers_[node.a].base == powers_[node.b].base) {
            return {powers_[node.a].base, powers_[node.a].exponent + powers_[node.b].exponent};
        }
        if (node.op == Op::sqrt || (node.op == Op::pow && g_.is_constant(node.b))) {
            const double exponent = node.op == Op::sqrt ? 0.5 : g_[node.b].value();
            return {powers_[node.a].base, powers_[node.a].exponent * exponent};
        }
        return {id};
    }

    void add(Id site, Steep::Kind kind, Id operand, Id weight) {
        const Node sum = g_[operand];
        const bool cancels = (sum.op == Op::add || sum.op == Op::sub) &&
                             (kind == Steep::valley || kind == Steep::crest);
        found_.push_back(
            {site,
             {kind, operand, weight,
              cancels ? g_.add(g_.make(Op::abs, sum.a), g_.make(Op::abs, sum.b)) : none}});
        if (operand < inside_steep_.size() && kind != Steep::pole) {
            inside_steep_[operand] = true;
        }
    }
    /// `Forcing` sees to all that a function of time can do, but for its poles.
    bool follows_state(Id id) const { return g_.uses(id, bit(Bank::state)) && !shapes_.opaque[id]; }

    void visit(Id id) {
        const Node node = g_[id];
        const Id one = g_.constant(1);
        if (const Power power = powers_[id]; power.base != id) {
            if (scaled_operand(node) == none) {
                add_power(id, power);
            }
            return;
        }
        // clang-format off
        switch (node.op) {
        case Op::div:
            return add_divisor(id, node.b, 1);
        case Op::pow:
            return add_general_power(id, node);
        case Op::log: case Op::log10: case Op::log2: case Op::cbrt:
            return add_valley(id, node.a, one);
        case Op::log1p:
            return add_valley(id, node.a, one, 1);
        case Op::exp: case Op::expm1: case Op::exprel: case Op::sinh: case Op::cosh: case Op::tanh:
        case Op::erf: case Op::erfc: case Op::atan: case Op::asinh: case Op::sinc:
            return follows_state(node.a) ? add(id, Steep::front, node.a, one) : void();
        default:
            return;
        }
        // clang-format on
    }

    void add_valley(Id site, Id operand, Id weight, double offset = 0) {
        if (follows_state(operand) && !shapes_.affine[operand]) {
            inside_steep_[operand] = true;
            add(site, Steep::valley, g_.add(operand, g_.constant(offset)), weight);
        }
    }

    void add_power(Id site, Power power) {
        if (power.exponent < 0) {
            add_divisor(site, power.base, -power.exponent);
        } else if (power.exponent > highest_gentle_power && follows_state(power.base)) {
            add(site, Steep::crest, power.base, g_.constant(power.exponent - highest_gentle_power));
        } else if (power.exponent < 1) {
            add_valley(site, power.base, g_.constant(1));
        }
    }

    void add_general_power(Id site, const Node& node) {
        if (!follows_state(site)) {
            return;
        }
        if (g_.uses(node.b, moving)) {
            const Id logarithm = g_.make(Op::log, g_.make(Op::abs, node.a));
            add(site, Steep::front, g_.mul(node.b, logarithm), g_.constant(1));
            return;
        }
        const Id zero = g_.constant(0);
        const Id excess = g_.sub(node.b, g_.constant(highest_gentle_power));
        add(site, Steep::crest, node.a, g_.make(Op::max, excess, zero));
        const Id below_one = g_.make(Op::less, node.b, g_.constant(1));
        add_valley(site, node.a,
                   g_.mul(below_one, g_.make(Op::max, g_.neg(node.b), g_.constant(1))));
    }

    void add_divisor(Id site, Id divisor, double weight) {
        std::vector<Power> pending{{divisor, weight}};
        std::set<Id> seen;
        while (!pending.empty()) {
            const Power whole = pending.back();
            pending.pop_back();
            const Id id = powers_[whole.base].base;
            const double exponent = whole.exponent * powers_[whole.base].exponent;
            const Node node = g_[id];
            if (!g_.uses(id, moving) || shapes_.opaque[id] || !seen.insert(id).second ||
                node.op == Op::exp || node.op == Op::cosh || node.op == Op::exprel) {
                continue; // The last three have no zero, and are watched as fronts.
            }
            if (node.op == Op::mul || node.op == Op::div) {
                pending.push_back({node.a, exponent});
                if (node.op == Op::mul) {
                    pending.push_back({node.b, exponent});
                }
            } else if (!follows_state(id) || !add_sigmoid(site, id)) {
                add(site, Steep::pole, id, g_.constant(std::abs(exponent)));
                add_valley(site, id, g_.constant(std::max(std::abs(exponent), 1.0)));
            }
        }
    }

    /// A divisor k + c*exp(u) or k + c*x^n does all that it does where its terms are equal, or x is
    /// zero. Watching those places spares each step the costly function and its slope.
    bool add_sigmoid(Id site, Id divisor) {
        const Node sum = g_[divisor];
        if ((sum.op != Op::add && sum.op != Op::sub) ||
            g_.uses(sum.a, moving) == g_.uses(sum.b, moving)) {
            return false;
        }
        Id term = g_.uses(sum.a, moving) ? sum.a : sum.b;
        Id ratio = term == sum.a ? sum.b : sum.a; // Becomes k/c.
        if (powers_[term].exponent != 1) {
            return false;
        }
        for (ratio = sum.op == Op::sub ? g_.neg(ratio) : ratio; powers_[term].base != term;) {
            const Node node = g_[term];
            term = scaled_operand(node);
            if (term == none) {
                return false;
            }
            if (node.op == Op::mul) {
                ratio = g_.div(ratio, term == node.a ? node.b : node.a);
            } else if (node.op != Op::select) {
                ratio = node.op == Op::neg ? g_.neg(ratio) : g_.mul(ratio, node.b);
            }
        }
        const Node function = g_[term];
        inside_steep_[term] = true;
        const Id size = g_.make(Op::abs, ratio);
        // Terms of opposite signs meet in a pole, which no step is short enough to pass.
        const auto or_pole = [&](Id weight) {
            const Id apart = g_.make(Op::less, g_.constant(0), ratio);
            return g_.select(apart, weight, g_.constant(std::numeric_limits<double>::max()));
        };
        if (function.op == Op::exp) {
            add(site, Steep::front, g_.sub(function.a, g_.make(Op::log, size)),
                or_pole(g_.constant(1)));
            return true;
        }
        if (function.op != Op::pow || g_.uses(function.b, moving)) {
            return false;
        }
        const Id middle = g_.make(Op::pow, size, g_.div(g_.constant(1), function.b));
        const Id slope = g_.div(g_.make(Op::abs, function.b), middle);
        add(site, Steep::front, g_.sub(function.a, middle), or_pole(slope));
        add(site, Steep::front, function.a, slope);
        return true;
    }

    Graph& g_;
    std::vector<Id> order_;
    Shapes shapes_;
    std::vector<Power> powers_;
    std::vector<bool> inside_steep_;
    std::vector<SteepSite> found_;
};

} // namespace

std::vector<SteepSite> find_steep_sites(Graph& graph, std::span<const Id> rates) {
    return SteepSearch(graph, rates).run();
}

void keep_telling(const Graph& graph, std::vector<Steep>& steep) {
    std::vector<Id> operands;
    operands.reserve(steep.size());
    for (const Steep& each : steep) {
        operands.push_back(each.operand);
    }
    const std::vector<graph::Interval> ranges = ranges_of(graph, operands);
    std::vector<Steep> all = std::exchange(steep, {});
    for (std::size_t k = 0; k < all.size(); ++k) {
        if (all[k].kind != Steep::pole || (ranges[k].low < 0 && ranges[k].high > 0)) {
            steep.push_back(all[k]);
        }
    }
    // Of an operand's fixed weights the largest comes first, and makes the others needless.
    const auto key = [&](const Steep& each) {
        const bool fixed = graph.is_constant(each.weight);
        return std::tuple(each.kind, each.operand, fixed ? none : each.weight,
                          fixed ? -graph[each.weight].value() : 0);
    };
    std::sort(steep.begin(), steep.end(),
              [&](const Steep& a, const Steep& b) { return key(a) < key(b); });
    const auto repeats = [&](const Steep& a, const Steep& b) {
        return a.kind == b.kind && a.operand == b.operand &&
               std::get<2>(key(a)) == std::get<2>(key(b));
    };
    steep.erase(std::unique(steep.begin(), steep.end(), repeats), steep.end());
}

} // namespace odewire::solve
