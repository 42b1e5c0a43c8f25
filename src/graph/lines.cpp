#include "graph/lines.hpp"

namespace odewire::graph {
namespace {

template <class Combine>
std::optional<Line> combined(std::optional<Line> a, std::optional<Line> b, Combine combine) {
    return a && b ? std::optional(Line{combine(a->slope, b->slope), combine(a->rest, b->rest)})
                  : std::nullopt;
}

} // namespace

Lines::Lines(Graph& graph, std::span<const Id> nodes, const std::function<bool(Id)>& is_unknown)
    : graph_(graph), zero_(graph.constant(0)) {
    for (const Id id : nodes) {
        const Node node = graph[id];
        bool holds = node.op == Op::symbol && is_unknown(id);
        for (int k = 0; k < arity(node.op); ++k) {
            holds = holds || holds_unknown(node.operand(k));
        }
        if (holds) {
            lines_.emplace(id, split(node));
        }
    }
}

std::optional<Line> Lines::of(Id id) const {
    const auto found = lines_.find(id);
    return found == lines_.end() ? Line{zero_, id} : found->second;
}

std::optional<Line> Lines::scaled(Op op, std::optional<Line> line, Id factor) {
    if (!line || holds_unknown(factor)) {
        return std::nullopt;
    }
    return Line{graph_.make(op, line->slope, factor),
                line->rest == zero_ ? zero_ : graph_.make(op, line->rest, factor)};
}

std::optional<Line> Lines::split(Node node) {
    switch (node.op) {
    case Op::symbol:
        return Line{graph_.constant(1), zero_};
    case Op::neg:
        return scaled(Op::mul, of(node.a), graph_.constant(-1));
    case Op::add:
    case Op::sub:
        return combined(of(node.a), of(node.b),
                        [&](Id a, Id b) { return graph_.make(node.op, a, b); });
    case Op::mul:
        return holds_unknown(node.a) ? scaled(Op::mul, of(node.a), node.b)
                                     : scaled(Op::mul, of(node.b), node.a);
    case Op::div:
        return scaled(Op::div, of(node.a), node.b);
    case Op::select:
        return holds_unknown(node.a) ? std::nullopt
                                     : combined(of(node.b), of(node.c), [&](Id b, Id c) {
                                           return graph_.select(node.a, b, c);
                                       });
    default:
        return std::nullopt;
    }
}

} // namespace odewire::graph
