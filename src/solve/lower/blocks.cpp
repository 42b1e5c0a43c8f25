#include "solve/lower/blocks.hpp"

#include "graph/disjoint_sets.hpp"

namespace odewire::solve {

// Disjoint sets of variables, joined wherever an operation or a rate has two in it.
Blocks::Blocks(const graph::Graph& graph, const Lowered& lowered)
    : read_count(lowered.rates.size()) {
    const std::vector<Id>& rates = lowered.held_rates;
    std::vector<Id> roots = rates;
    std::vector<Id> argument_of(lowered.input_slots, graph::none);
    for (const Switch& each : lowered.switches) {
        roots.push_back(argument_of[each.first_slot + Switch::level] = each.argument);
    }
    graph::DisjointSets blocks(read_count.size());
    const auto join = [&](Id a, Id b) {
        if (a != graph::none && b != graph::none) {
            blocks.join(a, b);
        }
        return a == graph::none ? b : a;
    };
    std::vector<Id> beneath(graph.size(), graph::none); // Any one variable.
    std::vector<Id> read;
    for (const Id id : graph.reachable(roots)) {
        const graph::Node node = graph[id];
        if (node.op == graph::Op::symbol && node.bank() == graph::Bank::state) {
            read.push_back(beneath[id] = node.index());
        } else if (node.op == graph::Op::symbol && node.bank() == graph::Bank::input &&
                   argument_of[node.index()] != graph::none) {
            beneath[id] = beneath[argument_of[node.index()]];
        }
        for (int k = 0; k < arity(node.op); ++k) {
            beneath[id] = join(beneath[id], beneath[node.operand(k)]);
        }
    }
    for (Id i = 0; i < rates.size(); ++i) {
        join(beneath[rates[i]], i);
    }
    of = std::move(blocks).leaders();
    for (const Id i : read) {
        ++read_count[of[i]];
    }
    for (const Switch& each : lowered.switches) {
        const Id variable = beneath[each.argument];
        of_switch.push_back(variable == graph::none ? variable : of[variable]);
    }
}

std::vector<Blocks::Round> Blocks::rounds(std::span<const std::uint32_t> switches) const {
    std::vector<Round> dealt;
    std::vector<std::uint32_t> taken(of.size());
    for (Id k = 0; k < switches.size(); ++k) {
        const Id block = of_switch[switches[k]];
        if (taken[block] == dealt.size()) {
            dealt.push_back({{}, std::vector<Id>(of.size(), graph::none)});
        }
        Round& round = dealt[taken[block]++];
        round.members.push_back(k);
        round.by_block[block] = k;
    }
    return dealt;
}

} // namespace odewire::solve
