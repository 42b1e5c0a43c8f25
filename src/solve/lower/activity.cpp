#include "solve/lower/activity.hpp"

#include <algorithm>

#include "graph/activity.hpp"
#include "solve/lower/shape.hpp"

namespace odewire::solve {
namespace {

/// What a node follows, in increasing order of difficulty.
enum class Follows : std::uint8_t { nothing, line, curve, more };

/// For each node that is constant within a step, an expression that tells whether it uses the level
/// of a sliding switch.
std::vector<Id> sliding_nodes(graph::Graph& graph, const Lowered& lowered) {
    const Id no = graph.constant(0);
    std::vector<Id> sliding(graph.size(), no);
    for (const Switch& each : lowered.switches) {
        const Id level = graph.input(each.first_slot);
        sliding[level] = each.may_slide() ? graph.input(each.first_slot + Switch::sliding) : no;
    }
    for (Id id = 0; id < sliding.size(); ++id) {
        const graph::Node node = graph[id];
        for (int k = 0; k < arity(node.op) && !graph.uses(id, graph::moving); ++k) {
            if (const Id part = sliding[node.operand(k)]; part != no && part != sliding[id]) {
                sliding[id] = sliding[id] == no ? part : graph.add(sliding[id], part);
            }
        }
    }
    return sliding;
}

/// Whether each node changes within a step. A variable with the rate 0 does not.
std::vector<bool> changing_nodes(const graph::Graph& graph, std::span<const Id> rates,
                                 std::span<const Id> order) {
    std::vector<bool> changes(graph.size());
    for (const Id id : order) {
        const graph::Node node = graph[id];
        const bool rests = node.op == graph::Op::symbol && node.bank() == graph::Bank::state &&
                           graph.is_constant(rates[node.index()], 0);
        changes[id] = node.op == graph::Op::symbol && graph.uses(id, graph::moving) && !rests;
        for (int k = 0; k < arity(node.op); ++k) {
            changes[id] = changes[id] || changes[node.operand(k)];
        }
    }
    return changes;
}

} // namespace

std::vector<Id> activity(graph::Graph& graph, const Lowered& lowered, std::span<const Id> roots,
                         std::span<const Id> sliding) {
    std::vector<Id> guard_of(graph.size(), graph::none); // A level is younger than its guard.
    for (const Switch& each : lowered.switches) {
        guard_of[graph.input(each.first_slot)] = each.argument;
    }
    const auto takes_both = [&](Id condition) {
        if (graph.uses(condition, graph::moving)) {
            return graph.constant(1);
        }
        return sliding.empty() ? graph.constant(0) : sliding[condition];
    };
    return graph::activity(graph, roots, takes_both, guard_of);
}

void find_forcing(graph::Graph& graph, Lowered& lowered) {
    using graph::Op;
    const std::vector<Id> order = graph.reachable(lowered.rates);
    const std::vector<bool> changes = changing_nodes(graph, lowered.rates, order);
    for (const Id rate : lowered.rates) {
        const bool ticks = !changes[rate] && !graph.is_constant(rate, 0);
        lowered.clocks.push_back(ticks ? rate : graph::none);
    }
    std::vector<Follows> follows(graph.size());
    const auto watch = [&](Id id) {
        const Op op = graph[id].op;
        if (follows[id] == Follows::curve && op != Op::add && op != Op::sub && op != Op::select) {
            lowered.forcing.push_back(id);
        }
    };
    for (const Id id : order) {
        const graph::Node node = graph[id];
        Follows& own = follows[id];
        if (!changes[id]) {
            continue;
        }
        if (node.op == Op::symbol) {
            const bool timed =
                node.bank() == graph::Bank::time || lowered.clocks[node.index()] != graph::none;
            own = timed ? Follows::line : Follows::more;
        } else if (!keeps_affine(graph, node)) {
            own = node.op == Op::call || node.op == Op::past ? Follows::more : Follows::curve;
        }
        for (int k = 0; k < arity(node.op); ++k) {
            own = std::max(own, follows[node.operand(k)]);
        }
        // A product is watched whole, so that a wave stops mattering once it has died away.
        const bool product = node.op == Op::mul || node.op == Op::div || node.op == Op::neg;
        for (int k = 0; k < arity(node.op) && !(product && own == Follows::curve); ++k) {
            watch(node.operand(k));
        }
    }
    std::for_each(lowered.rates.begin(), lowered.rates.end(), watch);
    std::vector<Id>& terms = lowered.forcing;
    std::sort(terms.begin(), terms.end());
    terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
}

void mask_idle_branches(graph::Graph& graph, Lowered& lowered, std::span<const Id> edge_sites,
                        std::span<const SteepSite> steep_sites) {
    if (lowered.switches.empty() && lowered.edges.empty() && lowered.forcing.empty() &&
        steep_sites.empty()) {
        return;
    }
    const std::vector<Id> taken = activity(graph, lowered, lowered.rates);
    const std::vector<Id> for_events = activity(graph, lowered, lowered.conditions);
    // A slide draws on both branches. Only their domains are left out, as it runs along those
    // edges.
    const std::vector<Id> drawn_on =
        activity(graph, lowered, lowered.rates, sliding_nodes(graph, lowered));
    const Id idle = graph.constant(0.5);
    const auto masked = [&](const std::vector<Id>& for_rates, Id site, Id value) {
        const auto when = [&](const std::vector<Id>& active) {
            return active[site] == graph::none ? graph.constant(0) : active[site];
        };
        const Id in_rates = when(for_rates);
        return graph.select(graph.logical_or(when(for_events), in_rates), value, idle);
    };
    for (Switch& each : lowered.switches) {
        const Id symbol = graph.input(each.first_slot);
        each.in_event = for_events[symbol] != graph::none;
        each.guard = masked(drawn_on, symbol, each.argument);
    }
    for (Id& term : lowered.forcing) {
        term = masked(drawn_on, term, term);
    }
    for (std::size_t k = 0; k < edge_sites.size(); ++k) {
        lowered.edges[k].guard = masked(taken, edge_sites[k], lowered.edges[k].guard);
    }
    for (const auto& [site, steep] : steep_sites) {
        const Id operand =
            masked(steep.kind == Steep::pole ? taken : drawn_on, site, steep.operand);
        lowered.steep.push_back({steep.kind, operand, steep.weight, steep.terms});
    }
    keep_telling(graph, lowered.steep);
}

} // namespace odewire::solve
