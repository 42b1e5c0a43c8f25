// A plan's factorisation and solves, written into a graph.
#include <algorithm>
#include <cassert>

#include "linear/elimination.hpp"
#include "linear/safety.hpp"

namespace odewire::linear {
namespace {

using graph::Id;

struct GraphMath {
    using Value = Id;

    Id constant(double value) const { return graph.constant(value); }
    Id abs(Id a) const { return graph.make(graph::Op::abs, a); }
    Id add(Id a, Id b) const { return graph.add(a, b); }
    Id sub(Id a, Id b) const { return graph.sub(a, b); }
    Id mul(Id a, Id b) const { return graph.mul(a, b); }
    Id div(Id a, Id b) const { return graph.div(a, b); }
    Id fma(Id a, Id b, Id c) const { return graph.fma(a, b, c); }
    Id if_less(Id a, Id b, Id then) const {
        return graph.select(graph.make(graph::Op::less, a, b), then, constant(0));
    }

    graph::Graph& graph;
};

bool factors_have_entry(const Fill& fill, Index row, Index column) {
    if (column < row) {
        return fill.lower.find(row, column).has_value();
    }
    const auto first = fill.upper.columns.begin();
    return std::binary_search(first + fill.upper.row_start[row],
                              first + fill.upper.row_start[row + 1], column, std::greater<>());
}

/// Adds NaN to `trouble` if the Jacobian is not finite. An entry with a mirror image in the
/// factors needs no test, as it spoils a pivot.
Id test_finite(GraphMath math, const Plan::Data& plan, std::span<const Id> jacobian, Id trouble) {
    const Fill& fill = plan.fill();
    std::vector<Id> untested;
    for (Index i = 0; i < fill.size(); ++i) {
        const Index* given = &plan.pattern.row_start[fill.order[i]];
        for (Index e = given[0]; e < given[1]; ++e) {
            if (fill.entry_column[e] != i && !factors_have_entry(fill, fill.entry_column[e], i)) {
                untested.push_back(jacobian[e]);
            }
        }
    }
    std::sort(untested.begin(), untested.end());
    untested.erase(std::unique(untested.begin(), untested.end()), untested.end());
    Id sum = math.constant(0);
    for (const Id entry : untested) {
        sum = math.fma(entry, math.constant(0), sum);
    }
    return math.add(trouble, sum);
}

std::vector<Id> symbols(graph::Graph& graph, graph::Bank bank, std::size_t count) {
    std::vector<Id> ids(count);
    for (std::size_t i = 0; i < count; ++i) {
        ids[i] = graph.symbol(bank, i);
    }
    return ids;
}

} // namespace

RecordedLu Plan::record_factor(graph::Graph& graph, std::span<const Id> jacobian, Id shift) const {
    assert(recordable());
    const GraphMath math{graph};
    RecordedLu lu{std::vector<Id>(factor_count(data_->fill()))};
    std::vector<Id> work(data_->fill().size());
    Elimination(math, *data_, lu.factors.data(), work.data())
        .factor_sparse_rows(jacobian.data(), shift);
    const Id safe = pivots_are_safe(math, *data_, lu.factors.data(), jacobian.data(), shift);
    lu.trouble = test_finite(math, *data_, jacobian, math.sub(math.constant(1), safe));
    return lu;
}

std::vector<Id> Plan::record_solve(graph::Graph& graph, const RecordedLu& lu,
                                   std::span<const Id> right_side) const {
    const std::size_t size = data_->pattern.size();
    std::vector<Id> padded(right_side.begin(), right_side.end());
    padded.resize(size, graph.constant(no_term));
    std::vector<Id> work(size);
    std::vector<Id> x(size);
    Elimination elimination(GraphMath{graph}, *data_, lu.factors.data(), work.data());
    elimination.forward(padded.data());
    elimination.backward(x.data());
    x.resize(right_side.size());
    return x;
}

LuKernels compile(const Plan& plan) {
    using graph::Bank;
    const graph::Pattern& pattern = plan.data().pattern;
    graph::Graph graph;
    const RecordedLu lu =
        plan.record_factor(graph, symbols(graph, Bank::input, pattern.entries()), graph.time());
    std::vector<codegen::Store> factors = codegen::stores_to(Bank::work, lu.factors);
    factors.push_back({Bank::result, 0, lu.trouble});
    const RecordedLu stored{symbols(graph, Bank::work, lu.factors.size())};
    const std::vector<Id> x =
        plan.record_solve(graph, stored, symbols(graph, Bank::state, pattern.size()));
    return {{graph, factors}, {graph, codegen::stores_to(Bank::result, x)}};
}

} // namespace odewire::linear
