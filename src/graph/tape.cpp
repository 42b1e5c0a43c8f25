#include "graph/tape.hpp"

#include <algorithm>

namespace odewire::graph {
namespace {

template <class Item> Id position_in(std::vector<Item>& items, const Item& item) {
    // From the back, since a table's nodes stand together.
    const auto found = std::find(items.rbegin(), items.rend(), item);
    if (found != items.rend()) {
        return static_cast<Id>(items.rend() - found - 1);
    }
    items.push_back(item);
    return static_cast<Id>(items.size() - 1);
}

/// A call keeps its results, then its arguments, from slot `c` on.
void run_call(const Tape& tape, const Node& call, double* values) {
    const External& external = *tape.externals[call.b];
    double* results = values + call.c;
    double* arguments = results + external.results;
    Id list = call.a;
    for (std::size_t k = external.arguments; k-- > 0; list = tape.nodes[list].a) {
        arguments[k] = values[tape.nodes[list].b];
    }
    external.evaluate({arguments, external.arguments}, {results, external.results});
}

} // namespace

Tape::Tape(const Graph& graph, std::span<const Id> graph_roots) {
    const std::vector<Id> order = graph.reachable(graph_roots);
    std::vector<Id> position(order.empty() ? 0 : order.back() + 1);
    nodes.reserve(order.size());
    slots = order.size();
    for (const Id id : order) {
        Node node = graph[id];
        const int count = arity(node.op);
        node.a = count > 0 ? position[node.a] : node.a;
        node.b = count > 1 ? position[node.b] : node.b;
        node.c = count > 2 ? position[node.c] : node.c;
        if (node.op == Op::search || node.op == Op::lookup) {
            node.b = position_in(series, graph.series(node.b));
        } else if (node.op == Op::call) {
            node.b = position_in(externals, graph.external(node.b));
            node.c = static_cast<Id>(slots);
            slots += externals[node.b]->results + externals[node.b]->arguments;
        }
        position[id] = static_cast<Id>(nodes.size());
        nodes.push_back(node);
    }
    roots.reserve(graph_roots.size());
    for (const Id root : graph_roots) {
        roots.push_back(position[root]);
    }
}

void Tape::evaluate(const Memory& memory, std::vector<double>& values) const {
    if (values.size() < slots) {
        values.resize(slots);
    }
    const std::array banks{memory.time, memory.state, memory.input, memory.work, memory.result};
    double* const v = values.data();
    double* out = v;
    for (const Node& node : nodes) {
        // clang-format off
        switch (node.op) {
        case Op::constant: *out = node.value(); break;
        case Op::symbol: *out = banks[node.a][node.index()]; break;
        case Op::add: *out = v[node.a] + v[node.b]; break;
        case Op::sub: *out = v[node.a] - v[node.b]; break;
        case Op::mul: *out = v[node.a] * v[node.b]; break;
        case Op::search: *out = series[node.b]->search(v[node.a]); break;
        case Op::lookup: *out = series[node.b]->lookup(v[node.a]); break;
        case Op::call: run_call(*this, node, v); break;
        case Op::result: *out = v[nodes[node.a].c + node.b]; break;
        case Op::delayed: *out = apply(node.op, v[node.a]); break;
        case Op::pair: break;
        default: *out = apply(node.op, v[node.a], v[node.b], v[node.c]);
        }
        // clang-format on
        ++out;
    }
}

std::vector<double> evaluate(const Graph& graph, std::span<const Id> roots, const Memory& memory) {
    const Tape tape(graph, roots);
    std::vector<double> values;
    tape.evaluate(memory, values);
    std::vector<double> results;
    results.reserve(roots.size());
    for (const Id root : tape.roots) {
        results.push_back(values[root]);
    }
    return results;
}

} // namespace odewire::graph
