#include "graph/derive.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/chain_rule.hpp"

namespace odewire::graph {
namespace {

// In this file `none` is a derivative that is zero by structure.
Id plus(Graph& graph, Id a, Id b) {
    if (a == none || b == none) {
        return a == none ? b : a;
    }
    return graph.add(a, b);
}

Id or_zero(Graph& graph, Id derivative) {
    return derivative == none ? graph.constant(0) : derivative;
}

Id choose(Graph& graph, Id condition, Id then, Id otherwise) {
    const Id first = or_zero(graph, then);
    return graph.select(condition, first, or_zero(graph, otherwise));
}

/// The arguments of calls and the slopes of their results, found once for each call.
class CallSlopes {
public:
    /// Calls `visit(argument, slope)` for each argument of a `result` node that `varies`.
    template <class Varies, class Visit>
    void for_each(Graph& graph, Id result, Varies varies, Visit visit) {
        const Node node = graph[result];
        auto [entry, fresh] = calls_.try_emplace(node.a);
        Call& call = entry->second;
        if (fresh) {
            call.arguments = graph.arguments(node.a);
        }
        const Pattern& pattern = graph.external(graph[node.a].b)->pattern;
        const bool dense = pattern.size() == 0;
        const std::size_t first =
            dense ? node.b * call.arguments.size() : pattern.row_start[node.b];
        const std::size_t end =
            dense ? first + call.arguments.size() : pattern.row_start[node.b + 1];
        for (std::size_t k = first; k < end; ++k) {
            const std::size_t j = dense ? k - first : pattern.columns[k];
            if (!varies(call.arguments[j])) {
                continue;
            }
            if (call.slopes.empty()) {
                call.slopes = graph.call(graph.jacobian_of(graph[node.a].b), call.arguments);
            }
            visit(call.arguments[j], call.slopes[k]);
        }
    }

private:
    struct Call {
        std::vector<Id> arguments;
        std::vector<Id> slopes;
    };
    std::map<Id, Call> calls_;
};

/// Finds the nodes that are worth a place in the border. One with n terms in its gradient and m
/// readers among the roots makes n + m entries there, and n * m otherwise.
class SharedSums {
public:
    SharedSums() = default; ///< Finds none.
    SharedSums(const Graph& graph, std::span<const Id> order, std::span<const Id> roots)
        : readers_(graph.size()), users_(graph.size()) {
        for (const Id root : roots) {
            add_user(root, 1);
        }
        for (std::size_t place = order.size(); place-- > 0;) {
            const Node node = graph[order[place]];
            for (int k = 0; k < arity(node.op); ++k) {
                add_user(node.operand(k), readers_[order[place]]);
            }
        }
    }

    bool includes(Id id, std::size_t terms) const {
        return terms >= many && !users_.empty() && users_[id] > 1 && readers_[id] == many;
    }

private:
    /// A smaller dense block is as quick to factor as the border that would replace it.
    static constexpr int many = 16;

    void add_user(Id id, int readers) {
        readers_[id] = static_cast<std::uint8_t>(std::min(readers_[id] + readers, many));
        users_[id] = static_cast<std::uint8_t>(std::min(users_[id] + 1, many));
    }

    std::vector<std::uint8_t> readers_; // Paths to a root. Both counts stop at `many`.
    std::vector<std::uint8_t> users_;
};

/// Sparse gradients. Within a tree of nodes that have one user each, factors flow from the top
/// down (reverse mode); gradients are stored only where trees meet (forward mode).
class Gradients {
public:
    struct Term {
        std::uint32_t column;
        Id value;
    };

    /// By the variables, whose indices are the columns; or by the symbols that count, by their ids.
    Gradients(Graph& graph, std::span<const Id> roots, bool bordered,
              const std::function<bool(Id symbol)>& counts = {})
        : graph_(graph), stored_(graph.size()), range_(graph.size()) {
        const std::vector<Id> order = graph.reachable(roots);
        if (counts) {
            mark_varying(order, counts);
        }
        const SharedSums sums = bordered ? SharedSums(graph, order, roots) : SharedSums();
        mark_meeting_points(order, roots);
        for (const Id id : order) {
            if (stored_[id] && varies(id)) {
                store_gradient(id);
                if (sums.includes(id, range_[id].second)) {
                    move_to_border(id, static_cast<std::uint32_t>(roots.size() + border_.size()));
                }
            }
        }
    }

    /// By increasing column. Valid until the next gradient is stored.
    std::span<const Term> operator[](Id id) const { return terms_in(range_[id]); }
    std::size_t border_size() const { return border_.size(); }
    std::span<const Term> border_row(std::size_t k) const { return terms_in(border_[k]); }

private:
    using Range = std::pair<std::uint32_t, std::uint32_t>; // Start and length in `terms_`.

    std::span<const Term> terms_in(Range range) const {
        return {terms_.data() + range.first, range.second};
    }

    /// For the node whose gradient was stored last.
    void move_to_border(Id id, std::uint32_t column) {
        terms_.push_back({column, graph_.constant(-1)});
        border_.emplace_back(range_[id].first, range_[id].second + 1);
        range_[id] = {terms_.size(), 1};
        terms_.push_back({column, graph_.constant(1)});
    }

    bool varies(Id id) const {
        return varying_.empty() ? graph_.uses(id, bit(Bank::state)) : varying_[id];
    }

    void mark_varying(const std::vector<Id>& order, const std::function<bool(Id)>& counts) {
        varying_.resize(graph_.size());
        for (const Id id : order) {
            const Node node = graph_[id];
            varying_[id] = node.op == Op::symbol && counts(id);
            for (int k = 0; k < arity(node.op) && !is_flat(node.op); ++k) {
                varying_[id] = varying_[id] || varying_[node.operand(k)];
            }
        }
    }

    void mark_meeting_points(const std::vector<Id>& order, std::span<const Id> roots) {
        std::vector<bool> used(graph_.size());
        for (const Id id : order) {
            const Node node = graph_[id];
            const bool whole = is_choice(node.op) || node.op == Op::pair;
            stored_[id] = is_choice(node.op) || node.op == Op::symbol;
            for (int k = 0; k < arity(node.op) && node.op != Op::result; ++k) {
                const Id operand = node.operand(k);
                const bool is_list = graph_[operand].op == Op::pair;
                stored_[operand] = !is_list && (stored_[operand] || used[operand] || whole);
                used[operand] = true;
            }
        }
        for (const Id root : roots) {
            stored_[root] = true;
        }
    }

    void store_gradient(Id id) {
        const Node node = graph_[id];
        pending_.clear();
        if (node.op == Op::symbol) {
            pending_.push_back({varying_.empty() ? node.index() : id, graph_.constant(1)});
        } else if (is_choice(node.op)) {
            merge_branches(as_choice(graph_, id));
        } else {
            descend(id);
        }
        const std::size_t first = terms_.size();
        for (const Term& term : pending_) {
            if (terms_.size() > first && terms_.back().column == term.column) {
                terms_.back().value = graph_.add(terms_.back().value, term.value);
            } else {
                terms_.push_back(term);
            }
        }
        range_[id] = {first, terms_.size() - first};
    }

    void merge_branches(const Choice& choice) {
        std::span<const Term> a = (*this)[choice.then];
        std::span<const Term> b = (*this)[choice.otherwise];
        while (!a.empty() || !b.empty()) {
            const auto column =
                std::min(a.empty() ? none : a[0].column, b.empty() ? none : b[0].column);
            const auto take = [column](std::span<const Term>& terms) {
                if (terms.empty() || terms[0].column != column) {
                    return none;
                }
                return std::exchange(terms, terms.subspan(1))[0].value;
            };
            const Id then = take(a);
            pending_.push_back({column, choose(graph_, choice.condition, then, take(b))});
        }
    }

    void descend(Id top) {
        const auto push = [&](Id operand, Id factor) {
            if (factor != none) {
                stack_.emplace_back(operand, factor);
            }
        };
        push(top, graph_.constant(1));
        while (!stack_.empty()) {
            const Id id = stack_.back().first;
            const Id factor = stack_.back().second;
            const Node node = graph_[id];
            stack_.pop_back();
            if (id != top && stored_[id]) {
                for (const Term& term : (*this)[id]) {
                    pending_.push_back({term.column, graph_.mul(factor, term.value)});
                }
            } else if (node.op == Op::result) {
                calls_.for_each(
                    graph_, id, [&](Id argument) { return varies(argument); },
                    [&](Id argument, Id slope) { push(argument, graph_.mul(factor, slope)); });
            } else {
                for (int k = arity(node.op); k-- > 0;) {
                    if (varies(node.operand(k))) {
                        push(node.operand(k), chain(graph_, id, k, factor));
                    }
                }
            }
        }
        std::sort(pending_.begin(), pending_.end(), [](const Term& a, const Term& b) {
            return std::pair(a.column, a.value) < std::pair(b.column, b.value);
        });
    }

    Graph& graph_;
    std::vector<bool> varying_; // Empty if the variables are what counts.
    std::vector<bool> stored_;
    std::vector<Range> range_;
    std::vector<Range> border_;
    std::vector<Term> terms_;
    std::vector<Term> pending_;
    std::vector<std::pair<Id, Id>> stack_; // A node, and the factor that reaches it.
    CallSlopes calls_;
};

Jacobian assemble_jacobian(Graph& graph, std::span<const Id> roots, bool bordered) {
    const Gradients gradients(graph, roots, bordered);
    Jacobian result;
    const auto append = [&](std::uint32_t column, Id value) {
        result.pattern.columns.push_back(column);
        result.entries.push_back(value);
    };
    const Id zero = graph.constant(0);
    for (std::uint32_t row = 0; row < roots.size() + gradients.border_size(); ++row) {
        const auto terms =
            row < roots.size() ? gradients[roots[row]] : gradients.border_row(row - roots.size());
        bool needs_diagonal = true;
        for (const auto& [column, value] : terms) {
            if (needs_diagonal && column > row) {
                append(row, zero);
            }
            needs_diagonal = needs_diagonal && column < row;
            if (column == row || !graph.is_constant(value, 0)) {
                append(column, value);
            }
        }
        if (needs_diagonal) {
            append(row, zero);
        }
        result.pattern.end_row();
    }
    return result;
}

} // namespace

std::vector<Id> derive_along(Graph& graph, std::span<const Id> roots,
                             const std::function<Id(Id symbol)>& seed) {
    std::vector<Id> slope(graph.size(), none);
    const auto varies = [&](Id id) { return slope[id] != none; };
    CallSlopes calls;
    for (const Id id : graph.reachable(roots)) {
        const Node node = graph[id];
        Id sum = none;
        if (node.op == Op::symbol) {
            sum = seed(id);
        } else if (is_choice(node.op)) {
            const Choice choice = as_choice(graph, id);
            sum = choose(graph, choice.condition, slope[choice.then], slope[choice.otherwise]);
        } else if (node.op == Op::result) {
            calls.for_each(graph, id, varies, [&](Id argument, Id partial) {
                sum = plus(graph, sum, graph.mul(slope[argument], partial));
            });
        } else if (node.op != Op::pair && node.op != Op::call) {
            for (int k = 0; k < arity(node.op); ++k) {
                if (varies(node.operand(k))) {
                    sum = plus(graph, sum, chain(graph, id, k, slope[node.operand(k)]));
                }
            }
        }
        slope[id] = sum != none && graph.is_constant(sum, 0) ? none : sum;
    }
    std::vector<Id> results;
    results.reserve(roots.size());
    for (const Id root : roots) {
        results.push_back(or_zero(graph, slope[root]));
    }
    return results;
}

std::vector<Id> derive(Graph& graph, std::span<const Id> roots, Id symbol) {
    const Id one = graph.constant(1);
    return derive_along(graph, roots, [=](Id other) { return other == symbol ? one : none; });
}

Jacobian jacobian(Graph& graph, std::span<const Id> roots) {
    return assemble_jacobian(graph, roots, false);
}

Jacobian bordered_jacobian(Graph& graph, std::span<const Id> roots) {
    return assemble_jacobian(graph, roots, true);
}

Jacobian gradients(Graph& graph, std::span<const Id> roots,
                   const std::function<bool(Id symbol)>& counts) {
    const Gradients found(graph, roots, false, counts);
    Jacobian result;
    for (const Id root : roots) {
        for (const auto& [symbol, value] : found[root]) {
            if (!graph.is_constant(value, 0)) {
                result.pattern.columns.push_back(symbol);
                result.entries.push_back(value);
            }
        }
        result.pattern.end_row();
    }
    return result;
}

double forecast_entries(const Graph& graph, std::span<const Id> roots) {
    const std::vector<Id> order = graph.reachable(roots);
    const SharedSums sums(graph, order, roots);
    std::vector<std::size_t> terms(graph.size());
    std::size_t entries = 0;
    for (const Id id : order) {
        const Node node = graph[id];
        std::size_t count = node.op == Op::symbol && node.bank() == Bank::state ? 1 : 0;
        for (int k = 0; k < arity(node.op); ++k) {
            count += terms[node.operand(k)];
        }
        if (node.op == Op::result) {
            const Pattern& pattern = graph.external(graph[node.a].b)->pattern;
            count = pattern.size() > 0 ? pattern.row(node.b).size() : count;
        }
        terms[id] = std::min(count, roots.size());
        if (node.op != Op::call && node.op != Op::pair && sums.includes(id, terms[id])) {
            entries += std::exchange(terms[id], 1);
        }
    }
    for (const Id root : roots) {
        entries += terms[root];
    }
    return static_cast<double>(entries);
}

} // namespace odewire::graph
