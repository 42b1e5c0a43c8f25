// Rebuilding expressions with some of their nodes replaced.
#pragma once

#include <exception>
#include <functional>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace odewire::graph {

/// Given a node and its copy on rewritten operands, returns what takes its place.
using Rule = std::function<Id(Id original, Id rebuilt)>;

/// Applies the rule once to each node beneath the roots, operands first. `none` stays `none`.
std::vector<Id> rewrite(Graph& graph, std::span<const Id> roots, const Rule& rule);

/// The same, putting each result where its root was.
void rewrite_in_place(Graph& graph, std::span<Id* const> places, const Rule& rule);

/// Copies the roots into another graph, with the series and externals that they use.
std::vector<Id> copy(const Graph& from, std::span<const Id> roots, Graph& to);

/// Definitions that may refer to each other in any order, inlined in linear time.
class Definitions {
public:
    /// Each of `symbols` is defined by the next, and the last by the first.
    struct Cycle : std::exception {
        std::vector<Id> symbols;
    };

    explicit Definitions(Graph& graph) : graph_(&graph) {}

    /// Define a symbol before expanding anything that uses it.
    void define(Id symbol, Id value);
    /// The expression with no defined symbol left in it. Throws Cycle.
    Id expand(Id root);

private:
    Graph* graph_;
    std::vector<Id> value_;
    std::vector<Id> expanded_;
};

} // namespace odewire::graph
