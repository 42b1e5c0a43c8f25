#include "solve/lower/lower.hpp"

namespace odewire::solve {

Id sole_external(const graph::Graph& graph, std::span<const Id> rates) {
    if (rates.empty() || graph[rates[0]].op != graph::Op::result) {
        return graph::none;
    }
    const Id call = graph[rates[0]].a;
    const std::vector<Id> arguments = graph.arguments(call);
    const auto is_symbol = [&](Id id, graph::Bank bank, std::size_t index) {
        const graph::Node node = graph[id];
        return node.op == graph::Op::symbol && node.bank() == bank && node.index() == index;
    };
    bool sole = graph.external(graph[call].b)->results == rates.size() &&
                arguments.size() == 1 + rates.size() &&
                is_symbol(arguments[0], graph::Bank::time, 0);
    for (std::size_t i = 0; sole && i < rates.size(); ++i) {
        const graph::Node rate = graph[rates[i]];
        sole = rate.op == graph::Op::result && rate.a == call && rate.b == i &&
               is_symbol(arguments[1 + i], graph::Bank::state, i);
    }
    return sole ? graph[call].b : graph::none;
}

} // namespace odewire::solve
