#include "solve/lower/flows.hpp"

#include <algorithm>

#include "solve/lower/shape.hpp"

namespace odewire::solve {

using graph::Bank;
using graph::Interval;

Flows::Flows(graph::Graph& graph, const Lowered& lowered, std::span<const graph::Event> events)
    : rates(graph::expand(graph, lowered.held_rates)) {
    // A source and a drain that never end leave nothing to be proved of an algebraic variable.
    for (const Id i : lowered.algebraic) {
        rates[i].insert(rates[i].end(), {{1}, {-1}});
    }
    std::vector<bool> changes(lowered.input_slots);
    for (const Switch& each : lowered.switches) {
        level_slots.push_back(each.first_slot + Switch::level);
        changes[level_slots.back()] = true;
    }
    for (const Gate& gate : lowered.gates) {
        level_slots.push_back(gate.slot);
        changes[gate.slot] = true;
    }
    for (const Lag& lag : lowered.lags.all) {
        level_slots.push_back(lag.nearness);
        changes[lag.nearness] = true;
    }
    std::vector<Id> bases;
    for (const graph::Event& event : events) {
        for (const auto& [target, value, scale] : event.assignments) {
            bases.push_back(scale == graph::none ? value : graph.mul(value, scale));
            assignments.push_back({graph[target], bases.back()});
            if (graph[target].bank() == Bank::input) {
                changes[graph[target].index()] = true;
            }
        }
    }
    const auto for_each_factor = [&](auto visit) {
        for (graph::Polynomial& rate : rates) {
            for (graph::Term& flow : rate) {
                std::for_each(flow.factors.begin(), flow.factors.end(), visit);
            }
        }
    };
    for_each_factor([&](const graph::Factor& factor) { bases.push_back(factor.base); });
    std::sort(bases.begin(), bases.end());
    bases.erase(std::unique(bases.begin(), bases.end()), bases.end());
    const auto first_moving = std::stable_partition(
        bases.begin(), bases.end(), [&](Id id) { return !graph.uses(id, graph::moving); });
    still_parts.assign(bases.begin(), first_moving);
    tape = graph::Tape(graph, bases);

    const std::vector<Id> order = graph.reachable(bases);
    const std::vector<graph::Vanishing> vanishing = graph::vanishing(graph, order);
    const Shapes shapes(graph, order);
    std::vector<bool> jumps(graph.size());
    for (const Id id : order) {
        const graph::Node node = graph[id];
        jumps[id] =
            node.op == graph::Op::symbol && node.bank() == Bank::input && changes[node.index()];
        for (int k = 0; k < arity(node.op); ++k) {
            jumps[id] = jumps[id] || jumps[node.operand(k)];
        }
    }
    std::vector<Id> number(graph.size());
    for (const Id id : bases) {
        number[id] = static_cast<Id>(parts.size());
        parts.push_back({vanishing[id], !jumps[id] && !graph.uses(id, graph::moving),
                         !jumps[id] && shapes.sole_variable[id] != graph::none});
    }
    for_each_factor([&](graph::Factor& factor) { factor.base = number[factor.base]; });
    for (Assignment& each : assignments) {
        each.value = number[each.value];
    }
}

// It starts from the hope that nothing turns negative, and gives up what that does not prove.
Signs::Signs(const Flows& flows, Start start)
    : start_(std::move(start)), state_(start_.state), inputs_(start_.inputs) {
    // Doubt that takes longer to settle is spreading through a mesh, and would reach all of it.
    constexpr int most_passes = 12;
    const auto hope = [](Sign& sign) {
        sign = sign <= Sign::positive ? Sign::positive : Sign::either;
    };
    std::for_each(state_.begin(), state_.end(), hope);
    for (const Flows::Assignment& each : flows.assignments) {
        if (each.target.bank() == Bank::input) {
            hope(inputs_[each.target.index()]);
        }
    }
    for (const std::size_t slot : flows.level_slots) {
        inputs_[slot] = Sign::either;
    }
    bound_parts(flows);
    for (int pass = 0; drop_unproved(flows); ++pass) {
        if (pass == most_passes) {
            std::fill(state_.begin(), state_.end(), Sign::either);
        }
        bound_parts(flows);
    }
}

void Signs::bound_parts(const Flows& flows) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const auto leaf = [&](const graph::Node& symbol) {
        const Sign sign = symbol.bank() == Bank::time
                              ? start_.time
                              : (symbol.bank() == Bank::state ? state_ : inputs_)[symbol.index()];
        return Interval{sign >= Sign::negative ? -infinity : 0,
                        sign == Sign::positive || sign == Sign::either ? infinity : 0};
    };
    std::vector<Interval> bounds;
    graph::bound(flows.tape, leaf, bounds);
    parts_.resize(flows.parts.size());
    for (std::size_t k = 0; k < parts_.size(); ++k) {
        parts_[k] =
            flows.parts[k].steady ? start_.still_parts[k] : sign_of(bounds[flows.tape.roots[k]]);
    }
}

/// A variable stays at or above zero if all that drains it vanishes with it.
bool Signs::drop_unproved(const Flows& flows) {
    bool dropped = false;
    const auto drop = [&](Sign& sign) {
        dropped = dropped || sign != Sign::either;
        sign = Sign::either;
    };
    for (Id i = 0; i < state_.size(); ++i) {
        const auto is_own = [&](graph::Factor factor) { return flows.variable_of(factor) == i; };
        const auto is_safe = [&](const graph::Term& flow) {
            return of(flow) <= Sign::positive ||
                   std::any_of(flow.factors.begin(), flow.factors.end(), is_own);
        };
        if (!std::all_of(flows.rates[i].begin(), flows.rates[i].end(), is_safe)) {
            drop(state_[i]);
        }
    }
    for (const auto& [target, value] : flows.assignments) {
        if (parts_[value] > Sign::positive) {
            drop((target.bank() == Bank::state ? state_ : inputs_)[target.index()]);
        }
    }
    return dropped;
}

Sign Signs::of(const graph::Term& flow) const {
    bool negative = (flow.coefficient < 0) != start_.backward;
    bool unknown = false;
    for (const auto& [part, power] : flow.factors) {
        if (parts_[part] == Sign::zero && power > 0) {
            return Sign::zero;
        }
        unknown = unknown || (power % 2 != 0 && parts_[part] == Sign::either);
        negative = negative != (power % 2 != 0 && parts_[part] == Sign::negative);
    }
    return unknown ? Sign::either : (negative ? Sign::negative : Sign::positive);
}

} // namespace odewire::solve
