#include "solve/lower/lower.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "graph/interval.hpp"
#include "graph/rewrite.hpp"
#include "solve/lower/activity.hpp"
#include "solve/lower/powers.hpp"

namespace odewire::solve {
namespace {

using graph::Bank;
using graph::Graph;
using graph::moving;
using graph::Node;
using graph::none;
using graph::Op;

/// The index of the variable that an expression is a multiple of, or `none`.
Id sole_factor(const Graph& graph, Id id) {
    for (Node node = graph[id];; node = graph[id]) {
        if (node.op == Op::symbol) {
            return node.bank() == Bank::state ? node.index() : none;
        }
        if (node.op < Op::mul || node.op > Op::div || !keeps_affine(graph, node)) {
            return none;
        }
        id = graph.uses(node.a, moving) ? node.a : node.b;
    }
}

class Holder {
public:
    Holder(Graph& graph, Lowered& lowered) : graph_(graph), out_(lowered), held_(graph.size()) {}

    /// The rewriting rule.
    Id operator()(Id original, Id rebuilt) {
        const Node node = graph_[rebuilt];
        for (int k = 0; k < arity(graph_[original].op); ++k) {
            held_[original] = held_[original] || held_[graph_[original].operand(k)];
        }
        if (node.op != graph_[original].op || !graph_.uses(rebuilt, moving)) {
            return cheapen_power(graph_, rebuilt);
        }
        if (std::binary_search(out_.clamped.begin(), out_.clamped.end(), original)) {
            const Id clamped = clamp_at_edge(graph_, rebuilt);
            const bool at_zero = node.op == Op::sqrt || node.op == Op::pow;
            out_.edges.push_back(
                {edge_guard(graph_, node), at_zero ? sole_factor(graph_, node.a) : none});
            edge_sites.push_back(clamped);
            return clamped;
        }
        if (held_[original] && is_root_of_state(graph_, node)) {
            return clamp_at_edge(graph_, rebuilt); // As sqrt(abs(v)) needs, while v's sign is held.
        }
        if (node.op == Op::div) {
            note_hidden_sign(graph_[original], node);
        }
        last_ = nullptr;
        Id held = compare_size_with_zero(graph_[original], node);
        held = held != none ? held : hold(rebuilt, with_whole_turns(original, node));
        if (last_ != nullptr) {
            held_[original] = true;
            last_->decides.emplace_back(original, held);
            last_->jumps |= node.op != Op::abs && node.op != Op::min && node.op != Op::max &&
                            node.op != Op::search;
        }
        return held;
    }

    std::vector<Id> edge_sites;

private:
    /// A quotient can make a jump of the kink in abs, as in v/abs(v).
    void note_hidden_sign(const Node& written, const Node& quotient) {
        for (int k = 0; k < 2; ++k) {
            const Node held = graph_[quotient.operand(k)];
            if (graph_[written.operand(k)].op == Op::abs && held.op == Op::select &&
                graph_.uses(held.c, moving) && graph_.uses(quotient.b, moving)) {
                sign_of_difference(held.c, graph_.constant(0));
                last_->jumps = true;
            }
        }
    }

    /// abs(v) > 0 has the threshold of v, and must share its switch. `none` for anything else.
    Id compare_size_with_zero(const Node& written, const Node& test) {
        for (int k = 0; k < 2 && is_comparison(test.op); ++k) {
            const Node size = graph_[test.operand(k)];
            const Id other = test.operand(1 - k);
            if (graph_[written.operand(k)].op == Op::abs && size.op == Op::select &&
                graph_.is_constant(other, 0)) {
                const Id nonzero = compare(Op::not_equal, size.c, other);
                return k == 0 ? graph_.make(test.op, nonzero, other)
                              : graph_.make(test.op, other, nonzero);
            }
        }
        return none;
    }

    /// mod(t, 0.7) == 0 is meant to hold at every turn, though rounding leaves a rest at some.
    Node with_whole_turns(Id original, Node test) {
        const Node written = graph_[original];
        if (is_comparison(test.op) && graph_.is_constant(test.b, 0) &&
            graph_[written.a].op == Op::mod && graph_[test.a].op == Op::sub) {
            const Id slack =
                graph_.mul(graph_.constant(1e-15), graph_.make(Op::abs, graph_[test.a].a));
            const Id whole = graph_.make(Op::less, graph_.make(Op::abs, test.a), slack);
            test.a = graph_.select(whole, test.b, test.a);
        }
        return test;
    }

    Id hold(Id id, const Node& node) {
        const Id zero = graph_.constant(0);
        switch (node.op) {
        case Op::less:
        case Op::less_equal:
        case Op::equal:
        case Op::not_equal:
            return compare(node.op, node.a, node.b);
        case Op::select:
            return graph_.uses(node.a, moving)
                       ? graph_.select(compare(Op::not_equal, node.a, zero), node.b, node.c)
                       : id;
        case Op::sign:
            return sign_of_difference(node.a, zero);
        case Op::abs:
            return graph_.select(compare(Op::less, node.a, zero), graph_.neg(node.a), node.a);
        case Op::min:
            return graph_.select(compare(Op::less, node.a, node.b), node.a, node.b);
        case Op::max:
            return graph_.select(compare(Op::less, node.a, node.b), node.b, node.a);
        case Op::floor:
        case Op::search:
            return level(node.op, node.a, node.b);
        case Op::ceil:
            return graph_.neg(level(Op::floor, graph_.neg(node.a)));
        case Op::mod:
            return graph_.sub(node.a,
                              graph_.mul(node.b, level(Op::floor, graph_.div(node.a, node.b))));
        default:
            return cheapen_power(graph_, id);
        }
    }

    Id compare(Op op, Id a, Id b) {
        const Id sign = sign_of_difference(a, b);
        last_->tests_equality |= op == Op::equal || op == Op::not_equal;
        return graph_.make(op, sign, graph_.constant(0));
    }

    /// One switch serves every way of writing a threshold, or sliding would see two surfaces.
    Id sign_of_difference(Id a, Id b) {
        const Id zero = graph_.constant(0);
        const Node difference = graph_[graph_.sub(a, b)];
        if (difference.op == Op::sub) {
            a = difference.a;
            b = difference.b;
        } else if (difference.op == Op::neg) {
            a = zero;
            b = difference.a;
        }
        const bool swapped = !graph_.uses(a, moving) || (graph_.uses(b, moving) && b < a);
        const Id sign = level(Op::sign, swapped ? graph_.sub(b, a) : graph_.sub(a, b));
        return swapped ? graph_.neg(sign) : sign;
    }

    Id level(Op kind, Id guard, Id series = 0) {
        const auto [entry, fresh] = known_.try_emplace({kind, guard, series}, out_.switches.size());
        if (fresh) {
            out_.switches.push_back({.kind = kind,
                                     .series = series,
                                     .knots = kind == Op::search ? graph_.series(series) : nullptr,
                                     .argument = guard,
                                     .first_slot = out_.input_slots,
                                     .follows_state = graph_.uses(guard, bit(Bank::state))});
            out_.input_slots += Switch::slots;
        }
        last_ = &out_.switches[entry->second];
        return graph_.input(last_->first_slot + Switch::level);
    }

    Graph& graph_;
    Lowered& out_;
    std::map<std::tuple<Op, Id, Id>, std::size_t> known_;
    std::vector<bool> held_; // Whether each of the user's nodes has a switch beneath it.
    Switch* last_ = nullptr;
};

bool is_partial(Op op) {
    constexpr std::array partial{Op::sqrt, Op::pow,  Op::log,   Op::log1p, Op::log2,  Op::log10,
                                 Op::asin, Op::acos, Op::acosh, Op::atanh, Op::result};
    return std::find(partial.begin(), partial.end(), op) != partial.end();
}

/// A held branch may be undefined beyond its guard, as in `if x > 0 then log(x)`. Where it is, the
/// rate follows its conditions freely.
void add_fallbacks(Graph& graph, std::span<const Id> originals, Lowered& lowered) {
    constexpr std::uint8_t switched = 1;
    constexpr std::uint8_t partial = 2;
    constexpr std::uint8_t quotient = 4; // Partial only if a condition guards it.
    std::vector<std::uint8_t> beneath(graph.size());
    for (const Switch& each : lowered.switches) {
        for (const auto& [original, held] : each.decides) {
            beneath[original] = switched;
        }
    }
    for (const Id id : graph.reachable(originals)) {
        const Node node = graph[id];
        const bool whole_power = node.op == Op::pow && graph.is_constant(node.b) &&
                                 std::fmod(graph[node.b].value(), 1) == 0;
        if (is_partial(node.op) && !whole_power && graph.uses(id, moving) &&
            !std::binary_search(lowered.clamped.begin(), lowered.clamped.end(), id)) {
            beneath[id] |= partial;
        }
        for (int k = 0; k < arity(node.op); ++k) {
            beneath[id] |= beneath[node.operand(k)];
        }
        beneath[id] |= node.op == Op::div && graph.uses(node.b, moving) ? quotient : 0;
        beneath[id] |= node.op == Op::select && (beneath[id] & quotient) != 0 ? partial : 0;
    }
    const std::vector<Id> free = lower_freely(graph, lowered, originals);
    for (std::size_t i = 0; i < free.size(); ++i) {
        if (Id& held = lowered.rates[i];
            (beneath[originals[i]] & (switched | partial)) == (switched | partial)) {
            const Id finite = graph.make(Op::equal, graph.sub(held, held), graph.constant(0));
            held = graph.select(finite, held, free[i]);
        }
    }
}

} // namespace

std::vector<graph::Interval> ranges_of(const Graph& graph, std::span<const Id> roots) {
    const graph::Tape tape(graph, roots);
    std::vector<graph::Interval> bounds;
    graph::bound(
        tape, [](const Node&) { return graph::Interval::everything(); }, bounds);
    std::vector<graph::Interval> ranges(roots.size());
    std::transform(tape.roots.begin(), tape.roots.end(), ranges.begin(),
                   [&](Id root) { return bounds[root]; });
    return ranges;
}

bool keeps_affine(const Graph& graph, const Node& node) {
    switch (node.op) {
    case Op::symbol:
    case Op::neg:
    case Op::add:
    case Op::sub:
        return true;
    case Op::mul:
        return !graph.uses(node.a, moving) || !graph.uses(node.b, moving);
    case Op::div:
        return !graph.uses(node.b, moving);
    case Op::select:
        return !graph.uses(node.a, moving);
    default:
        return (node.banks & moving) == 0;
    }
}

Lowered lower(Graph& graph, std::span<const Id> rates, std::span<const Id> conditions,
              std::size_t inputs) {
    std::vector<Id> roots(rates.begin(), rates.end());
    for (const Id condition : conditions) {
        roots.push_back(graph.truth(condition));
    }
    Lowered lowered;
    lowered.input_slots = inputs;
    if (conditions.empty() && sole_external(graph, rates) != none) {
        lowered.rates = std::move(roots); // There is nothing to find in it.
        lowered.clocks.assign(rates.size(), none);
        return lowered;
    }
    lowered.clamped = nodes_with_edges(graph, roots);
    Holder holder(graph, lowered);
    roots = graph::rewrite(graph, roots, std::ref(holder));
    const auto first_condition = roots.begin() + static_cast<std::ptrdiff_t>(rates.size());
    lowered.rates.assign(roots.begin(), first_condition);
    lowered.conditions.assign(first_condition, roots.end());

    find_forcing(graph, lowered);
    mask_idle_branches(graph, lowered, holder.edge_sites);
    if (!lowered.switches.empty()) {
        add_fallbacks(graph, rates, lowered);
    }
    return lowered;
}

std::vector<Id> lower_freely(Graph& graph, const Lowered& lowered, std::span<const Id> roots,
                             std::span<const std::uint32_t> held) {
    std::map<Id, Id> held_forms;
    for (const std::uint32_t j : held) {
        held_forms.insert(lowered.switches[j].decides.begin(), lowered.switches[j].decides.end());
    }
    return graph::rewrite(graph, roots, [&](Id original, Id rebuilt) {
        if (const auto found = held_forms.find(original); found != held_forms.end()) {
            return found->second;
        }
        return std::binary_search(lowered.clamped.begin(), lowered.clamped.end(), original)
                   ? clamp_at_edge(graph, rebuilt)
                   : cheapen_power(graph, rebuilt);
    });
}

} // namespace odewire::solve
