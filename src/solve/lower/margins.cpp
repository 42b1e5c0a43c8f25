#include "solve/lower/margins.hpp"

#include "graph/derive.hpp"
#include "graph/rewrite.hpp"
#include "solve/base/layout.hpp"
#include "solve/base/recorded.hpp"

namespace odewire::solve {
namespace {

/// A result that moves by no more e-folds than this is in plain view of a step's stages.
constexpr double visible_folds = 2;
/// An operand whose slopes at both ends are within this share of its change runs straight.
constexpr double straightness = 0.5;

/// An operand at the two ends of a step, and how far its tangent there would take it.
struct Passage {
    Recorded from, to, first_slope, last_slope;
};

Recorded margin_of(Steep::Kind kind, Recorded weight, const Passage& u) {
    const auto number = [&](double value) {
        return Recorded{weight.graph, weight.graph->constant(value)};
    };
    if (kind == Steep::pole) {
        return u.from * u.to;
    }
    const Recorded change = u.to - u.from;
    const Recorded bend = greater(abs(u.first_slope - change), abs(u.last_slope - change));
    const Recorded room = number(visible_folds) / weight;
    const auto unbent = [&](Recorded allowed) {
        return greater(allowed, number(straightness) * abs(change)) - bend;
    };
    if (kind == Steep::front) {
        return lesser(unbent(room), greater(u.from * u.to, room - abs(change)));
    }
    const Recorded first = abs(u.from);
    const Recorded last = abs(u.to);
    // A weight of 0 leaves infinite room, or NaN, and neither is below zero.
    const Recorded allowed =
        room * (kind == Steep::valley ? lesser(first, last) : greater(first, last));
    return greater(number(straightness) * abs(change), allowed) - bend;
}

} // namespace

Margins margins_of(graph::Graph& graph, std::size_t variables, std::span<const Id> edge_guards,
                   std::span<const Steep> steep) {
    using graph::Bank;
    if (edge_guards.empty() && steep.empty()) {
        return {};
    }
    const Id step = graph.symbol(Bank::time, Clock::step);
    const auto first_slope = [&](Id i) {
        return graph.symbol(Bank::work, Outcome::slope(0, variables) + i);
    };
    const auto at_end = [&](std::span<const Id> roots) {
        return graph::rewrite(graph, roots, [&](Id original, Id rebuilt) {
            const graph::Node node = graph[original];
            if (node.op != graph::Op::symbol || node.bank() == Bank::input || original == step) {
                return rebuilt;
            }
            if (node.bank() == Bank::time) {
                return graph.add(original, step);
            }
            return node.bank() == Bank::state ? graph.symbol(Bank::result, node.index())
                                              : graph.symbol(Bank::work, node.index() + variables);
        });
    };
    std::vector<Id> operands;
    std::vector<Id> curving; // A pole needs no slope.
    for (const Steep& each : steep) {
        operands.push_back(each.operand);
        curving.push_back(each.kind == Steep::pole ? graph.constant(0) : each.operand);
    }
    const std::vector<Id> slopes = graph::derive_along(graph, curving, [&](Id symbol) {
        const graph::Node node = graph[symbol];
        if (node.bank() == Bank::state) {
            return first_slope(node.index());
        }
        return node.bank() == Bank::time ? step : graph::none;
    });
    const std::vector<Id> ends = at_end(operands);
    const std::vector<Id> end_slopes = at_end(slopes);

    const auto recorded = [&](Id id) { return Recorded{&graph, id}; };
    // In this order `lesser` passes over a NaN, which error control sees to.
    Recorded edge = recorded(graph.constant(0));
    for (const Id guard : at_end(edge_guards)) {
        edge = lesser(recorded(guard), edge);
    }
    Recorded leap = recorded(graph.constant(0));
    for (std::size_t k = 0; k < steep.size(); ++k) {
        const Passage passage{recorded(operands[k]), recorded(ends[k]), recorded(slopes[k]),
                              recorded(end_slopes[k])};
        leap = lesser(margin_of(steep[k].kind, recorded(steep[k].weight), passage), leap);
    }
    return {edge.id, leap.id};
}

} // namespace odewire::solve
