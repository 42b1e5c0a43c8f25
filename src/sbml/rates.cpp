#include "sbml/rates.hpp"

#include <algorithm>
#include <numeric>

#include "graph/derive.hpp"

namespace odewire::sbml {

std::vector<Id> rate_symbols(const graph::Graph& graph, std::vector<Id> nodes) {
    std::erase_if(nodes, [&](Id id) {
        const graph::Node node = graph[id];
        return node.op != graph::Op::symbol || node.bank() != graph::Bank::name || !is_rate(node);
    });
    return nodes;
}

std::vector<Id> rate_symbols(const graph::Graph& graph) {
    std::vector<Id> nodes(graph.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    return rate_symbols(graph, std::move(nodes));
}

graph::Definitions RatesOf::during_run(std::span<const Id> symbols) {
    return define(symbols, [this](Id symbol) { return rate_during_run(symbol); });
}

graph::Definitions RatesOf::at_any_time(std::span<const Id> symbols) {
    return define(symbols, [this](Id symbol) { return rate_at_any_time(symbol); });
}

graph::Definitions RatesOf::define(std::span<const Id> symbols,
                                   const std::function<Id(Id)>& rate_of_held) {
    std::vector<Id> subjects;
    for (const Id symbol : symbols) {
        subjects.push_back(values_.expand(value_of(graph_, item_of(graph_[symbol]))));
    }
    const std::vector<Id> rates = graph::derive_along(graph_, subjects, rate_of_held);
    graph::Definitions definitions(graph_);
    for (std::size_t i = 0; i < symbols.size(); ++i) {
        definitions.define(symbols[i], rates[i]);
    }
    return definitions;
}

Id RatesOf::rate_during_run(Id symbol) {
    const graph::Node node = graph_[symbol];
    if (node.bank() == graph::Bank::time) {
        return graph_.constant(1);
    }
    check_(symbol);
    if (node.bank() != graph::Bank::state) {
        return none;
    }
    system_.variables[node.index()].rate_is_read = true;
    const Id rate = system_.variables[node.index()].rate;
    return rate != none ? rate : graph_.symbol(model::slope_bank, node.index());
}

Id RatesOf::rate_at_any_time(Id symbol) {
    const Id rate = rate_during_run(symbol);
    const auto history = std::ranges::find(system_.histories, symbol, &model::History::subject);
    const bool has_history = history != system_.histories.end();
    if (symbol == graph_.time() || (rate == none && !has_history)) {
        return rate;
    }
    if (start_ == none) {
        start_ = graph_.input(system_.inputs.size());
        system_.inputs.push_back({"time.start", graph_.time(), true});
    }
    const Id zero = graph_.constant(0);
    const Id before = has_history ? slope_of_history(history->value) : zero;
    return graph_.select(graph_.make(graph::Op::less, graph_.time(), start_), before,
                         rate != none ? rate : zero);
}

Id RatesOf::slope_of_history(Id value) {
    graph::Definitions histories(graph_);
    for (const auto& [subject, formula] : system_.histories) {
        histories.define(subject, formula);
    }
    value = histories.expand(value);
    return graph::derive(graph_, {&value, 1}, graph_.time())[0];
}

} // namespace odewire::sbml
