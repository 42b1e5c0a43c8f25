#include "solve/lower/blocks.hpp"

#include <numeric>

namespace odewire::solve {

// Disjoint sets of variables, joined wherever an operation or a rate has two in it.
Blocks::Blocks(const graph::Graph& graph, std::span<const Id> rates)
    : of(rates.size()), read_count(rates.size()) {
    std::iota(of.begin(), of.end(), 0);
    const auto find = [&](Id i) {
        while (of[i] != i) {
            i = of[i] = of[of[i]];
        }
        return i;
    };
    const auto join = [&](Id a, Id b) {
        if (a != graph::none && b != graph::none) {
            of[find(b)] = find(a);
        }
        return a == graph::none ? b : a;
    };
    std::vector<Id> beneath(graph.size(), graph::none); // Any one variable.
    std::vector<Id> read;
    for (const Id id : graph.reachable(rates)) {
        const graph::Node node = graph[id];
        if (node.op == graph::Op::symbol && node.bank() == graph::Bank::state) {
            read.push_back(beneath[id] = node.index());
        }
        for (int k = 0; k < arity(node.op); ++k) {
            beneath[id] = join(beneath[id], beneath[node.operand(k)]);
        }
    }
    for (Id i = 0; i < rates.size(); ++i) {
        join(beneath[rates[i]], i);
    }
    for (Id i = 0; i < rates.size(); ++i) {
        of[i] = find(i);
    }
    for (const Id i : read) {
        ++read_count[of[i]];
    }
}

} // namespace odewire::solve
