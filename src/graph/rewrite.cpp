#include "graph/rewrite.hpp"

#include <algorithm>

namespace odewire::graph {
namespace {

/// The node on new operands. Its other fields are numbers, which stay.
Node with_operands(Node node, const std::vector<Id>& replacement) {
    const int count = arity(node.op);
    node.a = count > 0 ? replacement[node.a] : node.a;
    node.b = count > 1 ? replacement[node.b] : node.b;
    node.c = count > 2 ? replacement[node.c] : node.c;
    return node;
}

Id rebuild(Graph& graph, Id id, const std::vector<Id>& replacement) {
    const Node old = graph[id];
    const Node node = with_operands(old, replacement);
    const bool same = node.a == old.a && node.b == old.b && node.c == old.c;
    return same ? id : graph.make(node.op, node.a, node.b, node.c);
}

template <class Replace>
std::vector<Id> replace_all(const Graph& graph, std::span<const Id> roots, Replace replace) {
    const std::vector<Id> order = graph.reachable(roots);
    std::vector<Id> replacement(order.empty() ? 0 : order.back() + 1);
    for (const Id id : order) {
        replacement[id] = replace(id, replacement);
    }
    std::vector<Id> results(roots.size());
    std::transform(roots.begin(), roots.end(), results.begin(),
                   [&](Id root) { return root == none ? none : replacement[root]; });
    return results;
}

/// The number of a series or external in the other graph, which gets it on first use.
template <class Add> Id carried_over(std::vector<Id>& numbers, Id number, Add add) {
    numbers.resize(std::max<std::size_t>(numbers.size(), number + 1), none);
    if (numbers[number] == none) {
        numbers[number] = add();
    }
    return numbers[number];
}

} // namespace

std::vector<Id> rewrite(Graph& graph, std::span<const Id> roots, const Rule& rule) {
    return replace_all(graph, roots, [&](Id id, const std::vector<Id>& replacement) {
        return rule(id, rebuild(graph, id, replacement));
    });
}

void rewrite_in_place(Graph& graph, std::span<Id* const> places, const Rule& rule) {
    std::vector<Id> roots(places.size());
    std::ranges::transform(places, roots.begin(), [](const Id* place) { return *place; });
    roots = rewrite(graph, roots, rule);
    for (std::size_t k = 0; k < roots.size(); ++k) {
        *places[k] = roots[k];
    }
}

std::vector<Id> copy(const Graph& from, std::span<const Id> roots, Graph& to) {
    std::vector<Id> series;
    std::vector<Id> externals;
    return replace_all(from, roots, [&](Id id, const std::vector<Id>& replacement) {
        Node node = with_operands(from[id], replacement);
        if (node.op == Op::constant) {
            return to.constant(node.value());
        }
        if (node.op == Op::symbol) {
            return to.symbol(node.bank(), node.index());
        }
        if (node.op == Op::search || node.op == Op::lookup) {
            node.b = carried_over(series, node.b,
                                  [&] { return to.add_series(from.series(node.b)->values); });
        } else if (node.op == Op::call) {
            node.b = carried_over(externals, node.b,
                                  [&] { return to.add_external(*from.external(node.b)); });
        }
        return to.make(node.op, node.a, node.b, node.c);
    });
}

void Definitions::define(Id symbol, Id value) {
    if (value_.size() <= symbol) {
        value_.resize(symbol + 1, none);
    }
    value_[symbol] = value;
}

Id Definitions::expand(Id root) {
    constexpr Id open = none - 1;
    if (expanded_.size() < graph_->size()) {
        expanded_.resize(graph_->size(), none);
    }
    const auto value_of = [&](Id id) { return id < value_.size() ? value_[id] : none; };
    const auto first_unexpanded = [&](Id id) {
        if (const Id value = value_of(id); value != none) {
            return expanded_[value] >= open ? value : none;
        }
        const Node node = (*graph_)[id];
        for (int k = 0; k < arity(node.op); ++k) {
            if (expanded_[node.operand(k)] >= open) {
                return node.operand(k);
            }
        }
        return none;
    };

    std::vector<Id> path;
    if (expanded_[root] == none) {
        path.push_back(root);
    }
    while (!path.empty()) {
        const Id id = path.back();
        expanded_[id] = open;
        const Id next = first_unexpanded(id);
        if (next == none) {
            expanded_[id] =
                value_of(id) != none ? expanded_[value_of(id)] : rebuild(*graph_, id, expanded_);
            path.pop_back();
        } else if (expanded_[next] == none) {
            path.push_back(next);
        } else {
            Cycle cycle;
            std::copy_if(std::find(path.begin(), path.end(), next), path.end(),
                         std::back_inserter(cycle.symbols),
                         [&](Id step) { return value_of(step) != none; });
            for (const Id step : path) {
                expanded_[step] = none;
            }
            throw cycle;
        }
    }
    return expanded_[root];
}

} // namespace odewire::graph
