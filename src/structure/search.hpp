// A search for values that meet some conditions, as a call in the graph. So a start or an event
// that needs one is an expression like any other, with exact derivatives.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace odewire::structure {

using graph::Id;

/// `value` is in terms of the variables that are sought, and `target` is known before.
struct Demand {
    Id value;
    Id target;
};

/// Why a search has failed. Demands are numbered through the fixed ones, then the constraints.
struct Miss {
    /// If one could not be met: it, then the fixed ones that bear on it.
    std::vector<std::size_t> demands{};
    std::vector<double> targets{};
    double misfit = 0;
    /// Otherwise how many more are needed, and which of `Search::spare` and of the variables are
    /// loose.
    std::size_t freedom = 0;
    std::vector<std::size_t> spare{};
    std::vector<std::size_t> variables{};
};

struct Search {
    std::vector<Id> variables{};
    std::vector<Id> from{}; ///< Where each starts.
    std::vector<Demand> fixed{};
    std::vector<Demand> constraints{};
    std::vector<Demand> wishes{}; ///< Each is met if those before it leave the freedom.
    std::vector<Demand> hints{};  ///< They only say where to begin.
    std::vector<Id> spare{};      ///< What could have been demanded too.
    /// Throws. If it is empty, the search needs no more than to converge.
    std::function<void(const Miss&)> refuse{};
};

/// The variables' values, and one more that is 0. `known` gives the value of each input, of time
/// and of any other variable. An argument that is NaN makes them all NaN.
std::vector<Id> call_search(graph::Graph& graph, Search search, const std::function<Id(Id)>& known);

} // namespace odewire::structure
