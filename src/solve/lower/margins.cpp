#include "solve/lower/margins.hpp"

#include "graph/derive.hpp"
#include "graph/rewrite.hpp"
#include "graph/spread.hpp"
#include "solve/base/grid.hpp"
#include "solve/base/layout.hpp"
#include "solve/base/recorded.hpp"

namespace odewire::solve {
namespace {

/// A result that moves by no more e-folds than this is in plain view of a step's stages.
constexpr double visible_folds = 2;
/// An operand whose slopes at both ends are within this share of its change runs straight.
constexpr double straightness = 0.5;
/// In radians. Within this a sine turns at most once, which its slopes then show.
constexpr double widest_turn = 2.5;
/// Of an algebraic variable in one step.
constexpr double most_growth = 100;

/// An operand at the two ends of a step, and how far its tangent there would take it.
struct Passage {
    Recorded from, to, first_slope, last_slope;
    Recorded rounding;
};

Recorded margin_of(Steep::Kind kind, Recorded weight, const Passage& u) {
    const auto number = [&](double value) {
        return Recorded{weight.graph, weight.graph->constant(value)};
    };
    if (kind == Steep::pole) {
        return u.from * u.to;
    }
    const Recorded change = u.to - u.from;
    if (kind == Steep::phase) {
        return number(widest_turn) -
               greater(abs(change), greater(abs(u.first_slope), abs(u.last_slope)));
    }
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
    return greater(number(straightness) * abs(change), allowed) + u.rounding - bend;
}

/// Bounds the guards about the middle of the step. One that has no bound or no value fails.
Id switch_margin(graph::Graph& graph, const Lowered& lowered) {
    using graph::Bank;
    const auto number = [&](double value) { return Recorded{&graph, graph.constant(value)}; };
    const Id half_step = graph.mul(graph.constant(0.5), graph.symbol(Bank::time, Clock::step));
    const std::vector<Id> guards = guards_of(lowered.switches);
    std::vector<Id> roots = graph::spreads(graph, guards, [&](Id symbol) {
        const graph::Node node = graph[symbol];
        if (node.bank() == Bank::state) {
            return graph.symbol(Bank::work, Outcome::reach(lowered.rates.size()) + node.index());
        }
        // A step's end may be a rounding beyond its start and length.
        const Id rounding =
            graph.mul(graph.constant(resolution(1)), graph.make(graph::Op::abs, symbol));
        return node.bank() == Bank::time
                   ? graph.add(graph.make(graph::Op::abs, half_step), rounding)
                   : graph::none;
    });
    roots.insert(roots.end(), guards.begin(), guards.end());
    roots = graph::rewrite(graph, roots, [&](Id original, Id rebuilt) {
        const graph::Node node = graph[original];
        if (node.op == graph::Op::symbol && node.bank() == Bank::state) {
            return graph.mul(graph.constant(0.5),
                             graph.add(original, graph.symbol(Bank::result, node.index())));
        }
        return original == graph.time() ? graph.add(original, half_step) : rebuilt;
    });
    Recorded margin = number(0);
    for (std::size_t j = 0; j < guards.size(); ++j) {
        if (lowered.switches[j].noisy) {
            continue;
        }
        const std::size_t first = lowered.switches[j].first_slot;
        const Recorded middle{&graph, roots[guards.size() + j]};
        const Recorded room = lesser(middle - Recorded{&graph, graph.input(first + Switch::low)},
                                     Recorded{&graph, graph.input(first + Switch::high)} - middle);
        // The factor covers the rounding of the guard, which a bound this loose hardly needs.
        margin = if_less(Recorded{&graph, roots[j]} * number(1.001), room, margin, number(-1));
    }
    return margin.id;
}

/// An equation for an angle has a root in every turn, so no step may slip by one.
std::vector<Steep> with_algebraic_phases(graph::Graph& graph, const Lowered& lowered) {
    using graph::Op;
    std::vector<Steep> steep = lowered.steep;
    for (const Id id : graph.reachable(residuals_of(lowered))) {
        const graph::Node node = graph[id];
        if ((node.op == Op::sin || node.op == Op::cos || node.op == Op::tan) &&
            graph.uses(id, bit(graph::Bank::state))) {
            Steep& phase = steep.emplace_back();
            phase.kind = Steep::phase;
            phase.operand = node.a;
            phase.weight = graph.constant(1);
        }
    }
    return steep;
}

} // namespace

Margins margins_of(graph::Graph& graph, const Lowered& lowered, bool slides) {
    using graph::Bank;
    const std::vector<Steep> steep = with_algebraic_phases(graph, lowered);
    const std::size_t variables = lowered.rates.size();
    if (lowered.edges.empty() && steep.empty() && lowered.switches.empty() &&
        lowered.algebraic.empty()) {
        return {};
    }
    if (!lowered.noise.empty()) { // Its `Pace` sees to the rest.
        const Id zero = graph.constant(0);
        return {zero, zero, slides ? graph.constant(-1) : switch_margin(graph, lowered)};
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
    for (const Id guard : at_end(guards_of(lowered.edges))) {
        edge = lesser(recorded(guard), edge);
    }
    Recorded leap = recorded(graph.constant(0));
    for (std::size_t k = 0; k < steep.size(); ++k) {
        const Id terms = steep[k].terms;
        const Id rounding = terms == graph::none ? graph.constant(0)
                                                 : graph.mul(graph.constant(resolution(1)), terms);
        const Passage passage{recorded(operands[k]), recorded(ends[k]), recorded(slopes[k]),
                              recorded(end_slopes[k]), recorded(rounding)};
        leap = lesser(margin_of(steep[k].kind, recorded(steep[k].weight), passage), leap);
    }
    // An error is weighed by the value at the step's end, so it cannot vouch for one that soars.
    for (const Id i : lowered.algebraic) {
        const Recorded most = abs(recorded(graph.state(i))) * recorded(graph.constant(most_growth));
        const Recorded end = abs(recorded(graph.symbol(Bank::result, i)));
        leap = recorded(graph.select(graph.make(graph::Op::less_equal, end.id, most.id), leap.id,
                                     graph.constant(-1)));
    }
    return {edge.id, leap.id, slides ? graph.constant(-1) : switch_margin(graph, lowered)};
}

} // namespace odewire::solve
