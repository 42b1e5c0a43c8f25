#include "solve/lower/hold.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "graph/normal_form.hpp"
#include "graph/removable.hpp"
#include "graph/rewrite.hpp"
#include "solve/lower/powers.hpp"
#include "solve/lower/shape.hpp"
#include "solve/lower/timers.hpp"

namespace odewire::solve {
namespace {

using graph::Bank;
using graph::Graph;
using graph::moving;
using graph::Node;
using graph::none;
using graph::NormalForm;
using graph::Op;

/// One switch serves every way of writing a threshold, or a slide would see two surfaces.
class Thresholds {
public:
    /// The switch whose argument has the same zeros, and whether the two have opposite signs.
    std::optional<std::pair<std::size_t, bool>> find(const NormalForm& form) const {
        const double position = form.position();
        const auto last = known_.upper_bound({form.shape(), position * (1 + NormalForm::slack)});
        for (auto entry = known_.lower_bound({form.shape(), position * (1 - NormalForm::slack)});
             entry != last; ++entry) {
            if (const auto& [other, index] = entry->second; form.matches(other)) {
                return std::pair(index, (form.scale() < 0) != (other.scale() < 0));
            }
        }
        return std::nullopt;
    }
    void add(const NormalForm& form, std::size_t index) {
        known_.emplace(std::pair(form.shape(), form.position()), std::pair(form, index));
    }

private:
    std::multimap<std::pair<std::size_t, double>, std::pair<NormalForm, std::size_t>> known_;
};

class Holder {
public:
    Holder(Graph& graph, std::vector<bool> changes, std::vector<bool> in_conditions,
           Lowered& lowered)
        : graph_(graph), out_(lowered), changes_(std::move(changes)),
          in_conditions_(std::move(in_conditions)), held_(graph.size()) {}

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
            out_.edges.push_back({edge_guard(graph_, node)});
            edge_sites.push_back(clamp_at_edge(graph_, rebuilt));
            return edge_sites.back();
        }
        if (held_[original] && is_root_of_state(graph_, node)) {
            return clamp_at_edge(graph_, rebuilt); // As sqrt(abs(v)) needs, while v's sign is held.
        }
        if (const Timer timer = as_timer(graph_, original, changes_);
            timer.time != none && !in_conditions_[original]) {
            return gate(original, timer);
        }
        Uses uses;
        const Id held = hold(rebuilt, uses);
        for (const auto& [j, orientation] : uses) {
            held_[original] = true;
            out_.switches[j].decides.emplace_back(original, held);
        }
        if (is_comparison(node.op) || node.op == Op::select) {
            note_test(node.op == Op::select ? Op::not_equal : node.op, held, uses);
        }
        return held;
    }

    /// A switch jumps unless the rates meet it only in choices whose sides meet.
    void find_jumps(std::span<const Id> rates) {
        std::vector<Id> argument_of(graph_.size(), none);
        std::vector<bool> counts(graph_.size());
        for (const Switch& each : out_.switches) {
            argument_of[graph_.input(each.first_slot)] = each.argument;
        }
        for (const Id rate : rates) {
            counts[rate] = true;
        }
        // A level's symbol is younger than its argument, so one sweep down serves.
        for (auto id = static_cast<Id>(counts.size()); id-- > 0;) {
            const Node node = graph_[id];
            if (!counts[id]) {
                continue;
            }
            for (int k = node.op == Op::select && is_kink(id) ? 1 : 0; k < arity(node.op); ++k) {
                counts[node.operand(k)] = true;
            }
            if (argument_of[id] != none) {
                counts[argument_of[id]] = true;
            }
        }
        for (Switch& each : out_.switches) {
            each.jumps =
                counts[graph_.input(each.first_slot)] && (!each.knots || each.knots->is_open());
        }
    }

    std::vector<Id> edge_sites;

private:
    /// The switches behind a sign, each with 1 or -1 as the sign rises or falls with its level, or
    /// 0 if it does neither.
    using Uses = std::vector<std::pair<std::size_t, int>>;

    Id gate(Id original, const Timer& timer) {
        const auto [entry, fresh] = gates_.try_emplace(timer.time, out_.input_slots);
        if (fresh) {
            out_.gates.push_back({timer.time, out_.input_slots++});
        }
        held_[original] = true;
        out_.gated.push_back(original);
        const Id level = graph_.input(entry->second);
        const Id zero = graph_.constant(0);
        return graph_.make(graph_[original].op, timer.after ? zero : level,
                           timer.after ? level : zero);
    }

    Id hold(Id id, Uses& uses) {
        const Node node = graph_[id];
        const Id zero = graph_.constant(0);
        const auto test = [&](Op op, Id difference) {
            return graph_.make(op, sign_of(difference, 1, uses), zero);
        };
        const auto kink = [&](Id difference, Id if_negative, Id otherwise) {
            return *kinks_.insert(graph_.select(test(Op::less, difference), if_negative, otherwise))
                        .first;
        };
        if (is_comparison(node.op)) {
            return test(node.op, graph_.sub(node.a, node.b));
        }
        switch (node.op) {
        case Op::select:
            return graph_.uses(node.a, moving)
                       ? graph_.select(test(Op::not_equal, node.a), node.b, node.c)
                       : id;
        case Op::sign:
            return sign_of(node.a, 1, uses);
        case Op::abs:
            return kink(node.a, graph_.neg(node.a), node.a);
        case Op::min:
            return kink(graph_.sub(node.a, node.b), node.a, node.b);
        case Op::max:
            return kink(graph_.sub(node.a, node.b), node.b, node.a);
        case Op::floor:
        case Op::search:
            return stepped(node.op, node.a, node.b, uses);
        case Op::ceil:
            return graph_.neg(stepped(Op::floor, graph_.neg(node.a), 0, uses));
        case Op::mod:
            return graph_.sub(
                node.a,
                graph_.mul(node.b, stepped(Op::floor, graph_.div(node.a, node.b), 0, uses)));
        default:
            return cheapen_power(graph_, id);
        }
    }

    /// The sign of a product with a fixed factor, of a square or of a held choice follows from
    /// those of its parts. Anything else is a threshold.
    Id sign_of(Id id, int orientation, Uses& uses, int depth = 6) {
        const Node node = graph_[id];
        const auto part = [&](Id operand, int its_orientation) {
            return sign_of(operand, its_orientation, uses, depth - 1);
        };
        if (!graph_.uses(id, moving)) {
            return graph_.make(Op::sign, id);
        }
        if (depth > 0 && node.op == Op::neg) {
            return graph_.neg(part(node.a, -orientation));
        }
        if (depth > 0 && (node.op == Op::mul || node.op == Op::div) &&
            (keeps_affine(graph_, node) || node.a == node.b)) {
            const auto is_negative = [&](Id factor) {
                return graph_.is_constant(factor) && graph_[factor].value() < 0;
            };
            const int turned =
                is_negative(node.a) || is_negative(node.b) ? -orientation : orientation;
            const Id first = part(node.a, node.a == node.b ? 0 : turned);
            return graph_.mul(first, node.a == node.b ? first : part(node.b, turned));
        }
        if (depth > 0 && node.op == Op::select && keeps_affine(graph_, node)) {
            const Id then = sign_of(node.b, 0, uses, depth / 2);
            return graph_.select(node.a, then, sign_of(node.c, 0, uses, depth / 2));
        }
        const NormalForm form(graph_, id);
        const auto [j, opposite] =
            thresholds_.find(form).value_or(std::pair(out_.switches.size(), false));
        if (j == out_.switches.size()) {
            thresholds_.add(form, j);
            add_switch(Op::sign, id, 0);
        }
        uses.emplace_back(j, opposite ? -orientation : orientation);
        return opposite ? graph_.neg(level_of(j)) : level_of(j);
    }

    Id stepped(Op kind, Id argument, Id series, Uses& uses) {
        const auto [entry, fresh] =
            staircases_.try_emplace({kind, argument, series}, out_.switches.size());
        if (fresh) {
            add_switch(kind, argument, series);
        }
        uses.emplace_back(entry->second, 1);
        return level_of(entry->second);
    }

    void add_switch(Op kind, Id argument, Id series) {
        out_.switches.push_back({.kind = kind,
                                 .series = series,
                                 .knots = kind == Op::search ? graph_.series(series) : nullptr,
                                 .argument = argument,
                                 .first_slot = out_.input_slots,
                                 .follows_state = graph_.uses(argument, bit(Bank::state))});
        out_.input_slots += Switch::slots;
        zero_counts_as_.push_back(0);
    }
    Id level_of(std::size_t j) { return graph_.input(out_.switches[j].first_slot + Switch::level); }

    void note_test(Op op, Id held, const Uses& uses) {
        for (const auto& [j, orientation] : uses) {
            const int side =
                op == Op::less ? orientation : (op == Op::less_equal ? -orientation : 0);
            const int before = std::exchange(zero_counts_as_[j], side);
            out_.switches[j].tests_equality |= side == 0 || side == -before;
        }
        if (uses.size() == 1) {
            tested_.emplace(held, uses[0].first);
        }
    }

    bool is_kink(Id choice) {
        if (kinks_.contains(choice)) {
            return true;
        }
        const Node node = graph_[choice];
        Id test = node.a;
        while (!tested_.contains(test) && is_comparison(graph_[test].op) &&
               graph_.is_constant(graph_[test].b)) {
            test = graph_[test].a; // Through a `not`.
        }
        const auto found = tested_.find(test);
        return found != tested_.end() &&
               graph::vanishes_with(graph_, graph_.sub(node.b, node.c),
                                    out_.switches[found->second].argument);
    }

    Graph& graph_;
    Lowered& out_;
    std::vector<bool> changes_; // These two are of the user's nodes.
    std::vector<bool> in_conditions_;
    std::unordered_map<Id, std::size_t> gates_; // The slot for each time.
    Thresholds thresholds_;
    std::map<std::tuple<Op, Id, Id>, std::size_t> staircases_;
    std::vector<bool> held_; // Whether each of the user's nodes has a switch beneath it.
    std::unordered_set<Id> kinks_;
    std::unordered_map<Id, std::size_t> tested_; // Held comparisons that have one switch.
    std::vector<int> zero_counts_as_;            // The side, in each switch's last comparison.
};

} // namespace

Held hold(Graph& graph, std::span<const Id> roots, std::size_t rates,
          std::span<const graph::Event> events, Lowered& lowered) {
    std::vector<bool> in_conditions(graph.size());
    for (const Id id : graph.reachable(roots.subspan(rates))) {
        in_conditions[id] = true;
    }
    Holder holder(graph, changing_in_run(graph, roots, events), std::move(in_conditions), lowered);
    Held held{graph::rewrite(graph, roots, std::ref(holder)), std::move(holder.edge_sites)};
    if (!lowered.switches.empty()) {
        holder.find_jumps(std::span(held.roots).first(rates));
    }
    if (!lowered.edges.empty()) {
        const Shapes shapes(graph, graph.reachable(guards_of(lowered.edges)));
        for (Edge& edge : lowered.edges) {
            edge.variable = shapes.sole_variable[edge.guard];
        }
    }
    return held;
}

} // namespace odewire::solve
