#include <algorithm>

#include "graph/rewrite.hpp"
#include "solve/base/failure.hpp"
#include "solve/compiled/problem.hpp"
#include "solve/lower/reciprocals.hpp"
#include "solve/lower/shape.hpp"

namespace odewire::solve {
namespace {

/// The nodes with a property that are roots, or operands of a node without it.
template <class Has>
std::vector<Id> outermost(const graph::Graph& graph, std::span<const Id> roots, Has has) {
    std::vector<Id> found;
    std::copy_if(roots.begin(), roots.end(), std::back_inserter(found), has);
    for (const Id id : graph.reachable(roots)) {
        const graph::Node node = graph[id];
        for (int k = 0; k < arity(node.op) && graph.uses(id, ~bit(Bank::input)) && !has(id); ++k) {
            if (has(node.operand(k))) {
                found.push_back(node.operand(k));
            }
        }
    }
    std::sort(found.begin(), found.end());
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
}

/// The roots with parts[k] replaced by the symbol bank[first + k*stride].
std::vector<Id> with_symbols(graph::Graph& graph, std::span<const Id> roots,
                             const std::vector<Id>& parts, Bank bank, std::size_t first,
                             std::size_t stride) {
    if (parts.empty()) {
        return {roots.begin(), roots.end()};
    }
    return graph::rewrite(graph, roots, [&](Id original, Id rebuilt) {
        const auto found = std::lower_bound(parts.begin(), parts.end(), original);
        const auto k = static_cast<std::size_t>(found - parts.begin());
        return found != parts.end() && *found == original ? graph.symbol(bank, first + k * stride)
                                                          : rebuilt;
    });
}

/// A rate falls back on its free form where held - held is not 0, which no bound can rule out.
/// Up to the first crossing it never does.
std::vector<Id> without_fallbacks(graph::Graph& graph, std::span<const Id> roots) {
    return graph::rewrite(graph, roots, [&](Id original, Id rebuilt) {
        const graph::Node test = graph[original];
        const bool is_fallback = test.op == graph::Op::equal &&
                                 graph[test.a].op == graph::Op::sub &&
                                 graph[test.a].a == graph[test.a].b;
        return is_fallback ? graph.constant(1) : rebuilt;
    });
}

} // namespace

Mode::Mode(Workshop& workshop, const Lowered& lowered, Slide slide, const Blocks* blocks)
    : workshop_(&workshop), lowered_(&lowered), slide_(std::move(slide)),
      guard_ids_(guards_of(lowered.switches)) {
    graph::Graph& graph = workshop.graph;
    for (const Slide::Member& member : slide_.members) {
        sliding_.push_back(member.index);
        if (member.leader == member.index) {
            leaders_.push_back(member.index);
        }
    }
    const std::vector<Id> rates =
        sliding_.empty() ? lowered.rates : hold_exactly(find_shares(*blocks));
    guard_ids_.insert(guard_ids_.end(), shares_.begin(), shares_.end());
    guards_.emplace(workshop, guard_ids_);

    const bool is_call = sole_external(graph, rates) != graph::none; // It has no parts to move.
    std::vector<Id> roots = is_call ? rates : share_reciprocals(graph, rates);
    const std::size_t variables = roots.size();
    const Margins margins = margins_of(graph, lowered, !sliding_.empty());
    if (margins.edge != graph::none) {
        roots.insert(roots.end(), {margins.edge, margins.leap, margins.switches});
    }
    hoisted_ = outermost(graph, is_call ? std::span<Id>() : roots, [&](Id id) {
        const graph::Op op = graph[id].op;
        return !graph.uses(id, ~bit(Bank::input)) && arity(op) > 0 && op != graph::Op::pair;
    });
    input_slots_ = lowered.input_slots + hoisted_.size();
    prepare_.emplace(workshop, hoisted_, Routine::usual_patience, Bank::input, lowered.input_slots);
    roots = with_symbols(graph, roots, hoisted_, Bank::input, lowered.input_slots, 1);
    roots.resize(variables + margins.all().size(), graph::none);
    dynamics_.emplace(
        workshop, std::vector(roots.begin(), roots.begin() + std::ssize(lowered.rates)),
        Margins{roots[variables], roots[variables + 1], roots[variables + 2]}, &lowered);
}

/// The roots with every sliding switch on its lower side, but for some leaders, given by their
/// positions, and their followers.
std::vector<Id> Mode::on_side(std::span<const Id> roots, std::span<const std::size_t> upper) const {
    graph::Graph& graph = workshop_->graph;
    std::vector<bool> is_upper(lowered_->switches.size());
    for (const std::size_t k : upper) {
        is_upper[leaders_[k]] = true;
    }
    graph::Definitions sides(graph);
    std::size_t k = 0;
    for (std::size_t j = sliding_.front(); j < lowered_->switches.size(); ++j) {
        const Switch& each = lowered_->switches[j];
        const Id level = graph.input(each.first_slot + Switch::level);
        if (k < sliding_.size() && sliding_[k] == j) {
            const Switch::Slot side =
                is_upper[slide_.members[k++].leader] ? Switch::above : Switch::below;
            sides.define(level, graph.input(each.first_slot + side));
        } else if (const Id argument = sides.expand(each.argument); argument != each.argument) {
            // One level cannot serve two sides, so this switch follows its argument freely.
            sides.define(level, graph.make(each.kind, argument, each.series));
        }
    }
    std::vector<Id> results(roots.size());
    std::transform(roots.begin(), roots.end(), results.begin(),
                   [&](Id root) { return sides.expand(root); });
    return results;
}

// Filippov's sliding motion (Differential Equations with Discontinuous Righthand Sides, 1988):
// each switch takes that share of its upper side which keeps all their guards still. Returns the
// rates of that motion.
std::vector<Id> Mode::find_shares(const Blocks& blocks) {
    graph::Graph& graph = workshop_->graph;
    const std::size_t count = leaders_.size();
    const auto slopes_of = [&](std::span<const Id> guards, Id time_slope,
                               std::span<const Id> rates) {
        return graph::derive_along(graph, guards, [&](Id symbol) {
            const graph::Node node = graph[symbol];
            if (node.bank() == Bank::state) {
                return rates[node.index()];
            }
            return node.bank() == Bank::time ? time_slope : graph::none;
        });
    };
    const std::vector<Id> lower = on_side(lowered_->rates);
    std::vector<Id> guards;
    std::vector<bool> lags;
    for (const Slide::Member& member : slide_.members) {
        if (member.leader == member.index) {
            guards.push_back(guard_ids_[member.index]);
            lags.push_back(member.lags);
        }
    }
    const std::vector<Blocks::Round> rounds = blocks.rounds(leaders_);
    std::vector<std::vector<Id>> kicks; // What each round's upper sides add to the rates.
    for (const Blocks::Round& round : rounds) {
        std::vector<Id>& kick = kicks.emplace_back(on_side(lowered_->rates, round.members));
        for (std::size_t i = 0; i < kick.size(); ++i) {
            kick[i] = kick[i] == lower[i] ? graph::none : graph.sub(kick[i], lower[i]);
        }
        if (std::any_of(round.members.begin(), round.members.end(),
                        [&](std::size_t k) { return lags[k]; })) {
            std::vector<Id> halfway = lower;
            for (std::size_t i = 0; i < kick.size(); ++i) {
                halfway[i] = kick[i] == graph::none
                                 ? lower[i]
                                 : graph.fma(graph.constant(0.5), kick[i], lower[i]);
            }
            const std::vector<Id> slopes = slopes_of(guards, graph.constant(1), halfway);
            for (const std::size_t k : round.members) {
                guards[k] = lags[k] ? slopes[k] : guards[k];
            }
        }
    }
    refuse_algebraic_slide(guards, kicks);
    std::vector<std::vector<Id>> effects(kicks.size());
    std::transform(kicks.begin(), kicks.end(), effects.begin(), [&](const std::vector<Id>& kick) {
        return slopes_of(guards, graph::none, kick);
    });
    graph::Jacobian matrix;
    for (std::uint32_t row = 0; row < count; ++row) {
        for (std::size_t r = 0; r < rounds.size(); ++r) {
            const Id column = rounds[r].by_block[blocks.of_switch[leaders_[row]]];
            if (row == column ||
                (column != graph::none && !graph.is_constant(effects[r][row], 0))) {
                matrix.pattern.columns.push_back(column);
                matrix.entries.push_back(effects[r][row]);
            }
        }
        matrix.pattern.end_row();
    }
    solve_for_shares(std::move(matrix), slopes_of(guards, graph.constant(1), lower));

    std::vector<Id> rates = lower;
    for (std::size_t r = 0; r < rounds.size(); ++r) {
        for (std::size_t i = 0; i < rates.size(); ++i) {
            if (kicks[r][i] != graph::none) {
                rates[i] =
                    graph.fma(shares_[rounds[r].by_block[blocks.of[i]]], kicks[r][i], rates[i]);
            }
        }
    }
    return rates;
}

/// The shares are formulas of the rates, and an algebraic variable has none.
void Mode::refuse_algebraic_slide(std::span<const Id> guards,
                                  std::span<const std::vector<Id>> kicks) const {
    graph::Graph& graph = workshop_->graph;
    const std::vector<Id> read =
        lowered_->algebraic.empty() ? std::vector<Id>() : graph.reachable(guards);
    for (const Id i : lowered_->algebraic) {
        if (std::binary_search(read.begin(), read.end(), graph.state(i)) ||
            std::any_of(kicks.begin(), kicks.end(),
                        [&](const std::vector<Id>& kick) { return kick[i] != graph::none; })) {
            throw Failure(Failure::algebraic_slide, leaders_[0]);
        }
    }
}

/// Redundant thresholds leave some shares free, though not the rates. Tikhonov's iteration then
/// finds the shares nearest to those that the slide began with.
void Mode::solve_for_shares(graph::Jacobian effects, std::span<const Id> drift) {
    constexpr double damping = 1e-5;
    constexpr int iterations = 3; // Each leaves that share of the error.
    graph::Graph& graph = workshop_->graph;
    const graph::Pattern& pattern = effects.pattern;
    const linear::Plan plan(pattern);
    std::vector<Id> extra(leaders_.size(), graph.constant(0)); // On the diagonal.
    for (std::size_t k = 0; k < leaders_.size() && slide_.redundant; ++k) {
        Id& diagonal = effects.entries[pattern.diagonal(k)];
        extra[k] = graph.mul(graph.constant(damping), diagonal);
        diagonal = graph.add(diagonal, extra[k]);
        shares_.push_back(graph.input(lowered_->switches[leaders_[k]].first_slot + Switch::share));
    }
    const linear::RecordedLu factors =
        plan.record_factor(graph, effects.entries, graph.constant(0));
    for (int iteration = 0; iteration < (slide_.redundant ? iterations : 1); ++iteration) {
        std::vector<Id> right_side(drift.begin(), drift.end());
        for (std::size_t k = 0; k < shares_.size(); ++k) {
            right_side[k] = graph.sub(drift[k], graph.mul(extra[k], shares_[k]));
        }
        shares_ = plan.record_solve(graph, factors, right_side);
    }
}

std::vector<Id> Mode::blend(std::span<const Id> roots) const {
    if (sliding_.empty() || roots.empty()) {
        return {roots.begin(), roots.end()};
    }
    graph::Graph& graph = workshop_->graph;
    const std::vector<Id> lower = on_side(roots);
    std::vector<Id> blended = lower;
    for (std::size_t k = 0; k < leaders_.size(); ++k) {
        const std::vector<Id> upper = on_side(roots, {&k, 1});
        for (std::size_t i = 0; i < blended.size(); ++i) {
            if (upper[i] != lower[i]) {
                blended[i] = graph.fma(shares_[k], graph.sub(upper[i], lower[i]), blended[i]);
            }
        }
    }
    return blended;
}

/// Blended rates keep a guard still only to rounding, which a long slide would gather. So where
/// a guard follows one variable alone, that is held exactly.
std::vector<Id> Mode::hold_exactly(std::vector<Id> rates) {
    graph::Graph& graph = workshop_->graph;
    std::vector<Id> arguments;
    for (const std::uint32_t j : sliding_) {
        arguments.push_back(lowered_->switches[j].argument);
    }
    const Shapes shapes(graph, graph.reachable(arguments));
    for (const std::uint32_t j : sliding_) {
        const Switch& each = lowered_->switches[j];
        const Id variable = shapes.sole_variable[each.argument];
        if (variable == graph::none) {
            continue;
        }
        rates[variable] = graph.constant(0);
        if (each.kind == graph::Op::sign && each.argument == graph.state(variable)) {
            held_at_zero_.push_back(variable);
        }
    }
    return rates;
}

std::vector<Id> Mode::observed(std::span<const Id> expressions) const {
    return blend(lower_freely(workshop_->graph, *lowered_, expressions, sliding_));
}

const GuardForms& Mode::guard_forms() const {
    return guard_forms_.get(*workshop_, [&] {
        graph::Graph& graph = workshop_->graph;
        const std::vector<Id> guards = without_fallbacks(graph, guard_ids_);
        const Shapes shapes(graph, graph.reachable(guards));
        const std::vector<Id> forms = outermost(graph, guards, [&](Id id) {
            return shapes.affine[id] && graph.uses(id, graph::moving);
        });
        const std::vector<Id> form_slopes = graph::derive_along(graph, forms, [&](Id symbol) {
            const graph::Node node = graph[symbol];
            const std::size_t position = node.bank() == Bank::time ? 0 : 1 + node.index();
            return node.bank() == Bank::input ? graph::none : graph.symbol(Bank::work, position);
        });

        std::vector<Id> roots = with_symbols(graph, guards, forms, Bank::work, 0, 2);
        const std::vector<Id> slopes = graph::derive_along(graph, roots, [&](Id symbol) {
            const graph::Node node = graph[symbol];
            return node.bank() == Bank::work ? graph.symbol(Bank::work, node.index() + 1)
                                             : graph::none;
        });
        roots.insert(roots.end(), slopes.begin(), slopes.end());
        std::vector<bool> opaque;
        opaque.reserve(guards.size());
        for (const Id guard : guards) {
            opaque.push_back(shapes.opaque[guard]);
        }
        graph::Tape tape(graph, roots);
        std::vector<Id> angles;
        for (Id id = 0; id < tape.nodes.size(); ++id) {
            if (tape.nodes[id].op == graph::Op::atan2) {
                angles.push_back(id);
            }
        }
        return GuardForms{Routine(*workshop_, forms), Routine(*workshop_, form_slopes),
                          std::move(tape), std::move(opaque), std::move(angles)};
    });
}

} // namespace odewire::solve
