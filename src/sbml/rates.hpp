// What rateOf stands for, by the chain rule.
#pragma once

#include <functional>

#include "graph/rewrite.hpp"
#include "sbml/network.hpp"

namespace odewire::sbml {

/// The rateOf symbols among some nodes, or in the whole graph.
std::vector<Id> rate_symbols(const graph::Graph& graph, std::vector<Id> nodes);
std::vector<Id> rate_symbols(const graph::Graph& graph);

/// For a system whose identifiers have been replaced by their `values`, but for those in rateOf.
class RatesOf {
public:
    /// Given a state, an input or a rateOf, throws if its rate cannot be known.
    using Check = std::function<void(Id symbol)>;

    RatesOf(model::System& system, graph::Definitions& values, Check check)
        : system_(system), graph_(system.graph), values_(values), check_(std::move(check)) {}

    graph::Definitions during_run(std::span<const Id> symbols);
    /// For delayed values. Before the start no rate rule or reaction acts.
    graph::Definitions at_any_time(std::span<const Id> symbols);

private:
    graph::Definitions define(std::span<const Id> symbols,
                              const std::function<Id(Id)>& rate_of_held);
    Id rate_during_run(Id symbol);
    Id rate_at_any_time(Id symbol);
    Id slope_of_history(Id value);

    model::System& system_;
    graph::Graph& graph_;
    graph::Definitions& values_;
    Check check_;
    Id start_ = none;
};

} // namespace odewire::sbml
