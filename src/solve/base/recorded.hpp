// A number that records what is done to it in a graph, so that one formula serves arrays and
// kernels.
#pragma once

#include "graph/graph.hpp"

namespace odewire::solve {

struct Recorded {
    graph::Graph* graph;
    graph::Id id;

    Recorded operator+(Recorded other) const { return {graph, graph->add(id, other.id)}; }
    Recorded operator-(Recorded other) const { return {graph, graph->sub(id, other.id)}; }
    Recorded operator*(Recorded other) const { return {graph, graph->mul(id, other.id)}; }
    Recorded operator/(Recorded other) const { return {graph, graph->div(id, other.id)}; }

    friend Recorded fma(Recorded a, Recorded b, Recorded c) {
        return {a.graph, a.graph->fma(a.id, b.id, c.id)};
    }
    friend Recorded abs(Recorded a) { return a.under(graph::Op::abs); }
    friend Recorded sqrt(Recorded a) { return a.under(graph::Op::sqrt); }
    friend Recorded rough_log2(Recorded a) { return a.under(graph::Op::rough_log2); }
    friend Recorded rough_exp2(Recorded a) { return a.under(graph::Op::rough_exp2); }
    friend Recorded if_less(Recorded a, Recorded b, Recorded then, Recorded otherwise) {
        const graph::Id less = a.graph->make(graph::Op::less, a.id, b.id);
        return {a.graph, a.graph->select(less, then.id, otherwise.id)};
    }

    Recorded under(graph::Op op) const { return {graph, graph->make(op, id)}; }
};

inline double if_less(double a, double b, double then, double otherwise) {
    return a < b ? then : otherwise;
}

// Each is one instruction, and gives `b` if either is NaN.
template <class Scalar> Scalar lesser(Scalar a, Scalar b) {
    return if_less(a, b, a, b);
}
template <class Scalar> Scalar greater(Scalar a, Scalar b) {
    return if_less(b, a, a, b);
}

} // namespace odewire::solve
