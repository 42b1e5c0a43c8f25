#include "solve/lower/lower.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "graph/derive.hpp"
#include "graph/normal_form.hpp"
#include "graph/removable.hpp"
#include "graph/rewrite.hpp"
#include "solve/lower/activity.hpp"
#include "solve/lower/cones.hpp"
#include "solve/lower/hold.hpp"
#include "solve/lower/powers.hpp"
#include "solve/lower/shape.hpp"
#include "solve/lower/steep.hpp"

namespace odewire::solve {
namespace {

using graph::Graph;
using graph::moving;
using graph::Node;
using graph::none;
using graph::Op;

/// The roots' own conditions are free, but for those with the threshold of a held switch.
std::vector<Id> follow_freely(Graph& graph, const Lowered& lowered, std::span<const Id> roots,
                              std::span<const std::uint32_t> held) {
    std::map<Id, Id> held_forms;
    std::vector<graph::NormalForm> thresholds;
    for (const std::uint32_t j : held) {
        held_forms.insert(lowered.switches[j].decides.begin(), lowered.switches[j].decides.end());
        thresholds.emplace_back(graph, lowered.switches[j].argument);
    }
    const auto sign_of = [&](Id value) {
        const graph::NormalForm form(graph, value);
        for (std::size_t k = 0; k < held.size(); ++k) {
            const Switch& each = lowered.switches[held[k]];
            if (each.kind == Op::sign && form.matches(thresholds[k])) {
                const Id level = graph.input(each.first_slot + Switch::level);
                return form.scale() / thresholds[k].scale() < 0 ? graph.neg(level) : level;
            }
        }
        return none;
    };
    return graph::rewrite(graph, roots, [&](Id original, Id rebuilt) {
        if (const auto found = held_forms.find(original); found != held_forms.end()) {
            return found->second;
        }
        if (const Node node = graph[rebuilt];
            !held.empty() && (node.op == Op::sign || is_comparison(node.op))) {
            const bool compares = node.op != Op::sign;
            if (const Id sign = sign_of(compares ? graph.sub(node.a, node.b) : node.a);
                sign != none) {
                return compares ? graph.make(node.op, sign, graph.constant(0)) : sign;
            }
        }
        return std::binary_search(lowered.clamped.begin(), lowered.clamped.end(), original)
                   ? clamp_at_edge(graph, rebuilt)
                   : cheapen_power(graph, rebuilt);
    });
}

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
    for (const Id original : lowered.gated) {
        beneath[original] = switched;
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
    const std::vector<Id> free = follow_freely(graph, lowered, originals, {});
    for (std::size_t i = 0; i < free.size(); ++i) {
        if (Id& held = lowered.rates[i];
            (beneath[originals[i]] & (switched | partial)) == (switched | partial)) {
            const Id finite = graph.make(Op::equal, graph.sub(held, held), graph.constant(0));
            held = graph.select(finite, held, free[i]);
        }
    }
}

void find_timed_switches(const Graph& graph, std::size_t inputs, Lowered& lowered) {
    std::vector<Id> guards;
    for (Switch& each : lowered.switches) {
        each.timed = each.kind != Op::sign && !each.follows_state && !each.in_event;
        guards.push_back(each.timed ? each.guard : none);
    }
    const std::vector<Id> order = graph.reachable(guards);
    if (order.empty()) {
        return;
    }
    const Shapes shapes(graph, order);
    std::vector<bool> movable(graph.size());
    for (const Id id : order) {
        const Node node = graph[id];
        movable[id] =
            node.op == Op::symbol && node.bank() == graph::Bank::input && node.index() < inputs;
        for (int k = 0; k < arity(node.op); ++k) {
            movable[id] = movable[id] || movable[node.operand(k)];
        }
    }
    for (Switch& each : lowered.switches) {
        each.timed = each.timed && shapes.affine[each.guard] && !movable[each.guard] &&
                     !graph.uses(each.guard, bit(graph::Bank::state));
    }
}

} // namespace

Lowered lower(Graph& graph, std::span<const Id> rates, std::span<const Id> conditions,
              std::span<const graph::Event> events, std::size_t inputs, const graph::Pasts& pasts) {
    std::vector<Id> roots(rates.begin(), rates.end());
    for (const Id condition : conditions) {
        roots.push_back(graph.truth(condition));
    }
    Lowered lowered;
    lowered.input_slots = inputs;
    if (conditions.empty() && sole_external(graph, rates) != none) {
        lowered.rates = lowered.held_rates = std::move(roots); // There is nothing to find in it.
        lowered.clocks.assign(rates.size(), none);
        return lowered;
    }
    roots = graph::with_limits(graph, roots);
    lowered.lags = separate_lags(graph, pasts, events, roots, lowered.input_slots);
    find_cones(graph, std::span(roots).first(rates.size()), lowered);
    roots = round_off_cones(graph, lowered.cones, std::move(roots));
    lowered.clamped = nodes_with_edges(graph, roots);
    const Held held = hold(graph, roots, rates.size(), events, lowered);
    const auto first_condition = held.roots.begin() + std::ssize(rates);
    lowered.rates.assign(held.roots.begin(), first_condition);
    lowered.conditions.assign(first_condition, held.roots.end());
    if (!lowered.lags.all.empty()) {
        std::vector<Id> readers = held.roots;
        for (const Switch& each : lowered.switches) {
            readers.push_back(each.argument);
        }
        hold_lag_times(graph, readers, lowered.lags);
    }

    find_forcing(graph, lowered);
    mask_idle_branches(graph, lowered, held.edge_sites, find_steep_sites(graph, lowered.rates));
    find_timed_switches(graph, inputs, lowered);
    lowered.held_rates = lowered.rates;
    if (!lowered.switches.empty() || !lowered.gates.empty()) {
        add_fallbacks(graph, std::span(roots).first(rates.size()), lowered);
    }
    return lowered;
}

std::vector<Id> lower_freely(Graph& graph, const Lowered& lowered, std::span<const Id> roots,
                             std::span<const std::uint32_t> held) {
    return follow_freely(graph, lowered,
                         round_off_cones(graph, lowered.cones, graph::with_limits(graph, roots)),
                         held);
}

std::vector<Id> residuals_of(const Lowered& lowered) {
    std::vector<Id> residuals(lowered.algebraic.size());
    std::transform(lowered.algebraic.begin(), lowered.algebraic.end(), residuals.begin(),
                   [&](Id i) { return lowered.rates[i]; });
    return residuals;
}

std::vector<Id> rates_of_change(Graph& graph, std::span<const Id> roots) {
    return graph::derive_along(graph, roots, [&](Id symbol) {
        const Node node = graph[symbol];
        if (node.bank() == graph::Bank::state) {
            return graph.symbol(graph::Bank::work, node.index());
        }
        return node.bank() == graph::Bank::time ? graph.constant(1) : none;
    });
}

} // namespace odewire::solve
