// Solves equations such as m*x'' + k*x = 0 for their highest derivative.
#include <optional>

#include <fmt/format.h>

#include "graph/lines.hpp"
#include "model/passes.hpp"

namespace odewire::model {

graph::Definitions pending_definitions(Draft& draft) {
    graph::Definitions pending(draft.graph);
    for (const Symbol& symbol : draft.symbols) {
        if (symbol.kind == Symbol::Kind::pending) {
            pending.define(symbol.node, symbol.value);
        }
    }
    return pending;
}

void solve_for_derivatives(Draft& draft) {
    using graph::Line;
    graph::Graph& graph = draft.graph;
    graph::Definitions pending = pending_definitions(draft);
    std::vector<Id> sides;
    for (Term& term : draft.terms) {
        if (term.left != none) {
            sides.push_back(term.left = pending.expand(term.left));
            sides.push_back(term.right = pending.expand(term.right));
        }
    }
    const graph::Lines lines(graph, graph.reachable(sides),
                             [&](Id symbol) { return graph[symbol].bank() == unknown_bank; });
    for (Term& term : draft.terms) {
        if (term.left == none) {
            continue;
        }
        const language::Expr& name = term.syntax->name;
        const std::optional<Line> left = lines.of(term.left);
        const std::optional<Line> right = lines.of(term.right);
        const Id slope = left && right ? graph.sub(left->slope, right->slope) : none;
        if (slope == none || graph.is_constant(slope, 0)) {
            const std::string derivative = primed(term.variable->name, name.primes);
            language::fail(
                name.at,
                slope == none
                    ? fmt::format("this equation is not linear in its highest derivative; "
                                  "rearrange it as {} = ...",
                                  derivative)
                    : fmt::format("{} drops out of this equation, so it cannot be solved for",
                                  derivative));
        }
        term.right = graph.div(graph.sub(right->rest, left->rest), slope);
        term.left = none;
    }
}

} // namespace odewire::model
