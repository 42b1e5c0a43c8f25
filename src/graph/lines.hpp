// Expressions as straight lines in one unknown.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>

#include "graph/graph.hpp"

namespace odewire::graph {

/// slope*unknown + rest.
struct Line {
    Id slope;
    Id rest;
};

class Lines {
public:
    /// `nodes` has operands first, and lacks none that holds the unknown. Every symbol that
    /// `is_unknown` counts as the same one.
    Lines(Graph& graph, std::span<const Id> nodes, const std::function<bool(Id)>& is_unknown);

    /// Nothing if the expression is not linear in the unknown.
    std::optional<Line> of(Id id) const;
    bool holds_unknown(Id id) const { return lines_.contains(id); }

private:
    std::optional<Line> scaled(Op op, std::optional<Line> line, Id factor);
    std::optional<Line> split(Node node);

    Graph& graph_;
    Id zero_;
    std::unordered_map<Id, std::optional<Line>> lines_;
};

} // namespace odewire::graph
