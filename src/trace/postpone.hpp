// Compiling array code costs a microsecond for each number that it computes, and calling it a
// nanosecond. So such a function is first sketched, with one number standing for each large array.
// If the sketch holds nothing that a step could pass over, the function is called for as long as
// that promises to be the quicker way. Costs are counts, so the choice is the same every time.
#pragma once

#include <exception>
#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace odewire::trace {

/// What a sketch has left out.
struct Skipped {
    double arrays = 0;     ///< Operations on whole arrays,
    double arithmetic = 0; ///< and what they do to single numbers.
    double functions = 0;
};

struct Postponement {
    double calls = 0; ///< That cost as much more than compiled evaluations as compiling does.
    std::vector<double> stops{}; ///< Just before and just after each jump in time.
};

/// For the sketch that was made from node `first` on. Empty if the function must be compiled now.
std::optional<Postponement> postponement(const graph::Graph& graph, graph::Id first,
                                         const Skipped& skipped);

/// Thrown by a postponed function once the rest of the run would repay compiling it.
struct WorthCompiling : std::exception {};

/// The function of time and state, made to watch the progress of a run towards its end.
graph::External::Function until_worth_compiling(graph::External::Function function, double calls,
                                                double from, double to);

} // namespace odewire::trace
