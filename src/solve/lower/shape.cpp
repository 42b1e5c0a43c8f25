#include "solve/lower/shape.hpp"

namespace odewire::solve {

using graph::Graph;
using graph::moving;
using graph::Node;
using graph::none;
using graph::Op;

std::vector<graph::Interval> ranges_of(const Graph& graph, std::span<const Id> roots) {
    const graph::Tape tape(graph, roots);
    std::vector<graph::Interval> bounds;
    graph::bound(
        tape, [](const Node&) { return graph::Interval::everything(); }, bounds);
    std::vector<graph::Interval> ranges(roots.size());
    std::transform(tape.roots.begin(), tape.roots.end(), ranges.begin(),
                   [&](Id root) { return bounds[root]; });
    return ranges;
}

bool keeps_affine(const Graph& graph, const Node& node) {
    switch (node.op) {
    case Op::symbol:
    case Op::neg:
    case Op::add:
    case Op::sub:
        return true;
    case Op::mul:
        return !graph.uses(node.a, moving) || !graph.uses(node.b, moving);
    case Op::div:
        return !graph.uses(node.b, moving);
    case Op::select:
        return !graph.uses(node.a, moving);
    default:
        return (node.banks & moving) == 0;
    }
}

Shapes::Shapes(const Graph& graph, std::span<const Id> order)
    : affine(graph.size()), opaque(graph.size()), sole_variable(graph.size(), none) {
    for (const Id id : order) {
        const Node node = graph[id];
        affine[id] = keeps_affine(graph, node);
        opaque[id] = node.op == Op::call;
        bool first = true;
        for (int k = 0; k < arity(node.op); ++k) {
            const Id operand = node.operand(k);
            affine[id] = affine[id] && affine[operand];
            opaque[id] = opaque[id] || opaque[operand];
            if (graph.uses(operand, moving)) {
                const bool agrees = first || sole_variable[id] == sole_variable[operand];
                sole_variable[id] = agrees ? sole_variable[operand] : none;
                first = false;
            }
        }
        if (node.op == Op::symbol && node.bank() == graph::Bank::state) {
            sole_variable[id] = node.index();
        }
    }
}

} // namespace odewire::solve
