// Sparse elimination by rows, written once for numbers and for graph nodes so that both round
// alike.
//
// It works on A = J - shift*I = -W, which needs no negations. With r[k] = -1 / (pivot k), it keeps
// both triangles scaled by r, so that each link in a solve's chain is a single multiply-add.
#pragma once

#include <cstddef>

#include "linear/plan_data.hpp"

namespace odewire::linear {

inline std::size_t factor_count(const Fill& fill) {
    return fill.size() + fill.lower.entries() + fill.upper.entries();
}

/// `Math` supplies `Value` and the operations on it. `Stored` is `Value`, const or not.
template <class Math, class Stored> class Elimination {
public:
    using Value = typename Math::Value;

    /// `factors` has `factor_count` values and `work` one for each variable.
    Elimination(Math math, const Plan::Data& plan, Stored* factors, Value* work)
        : math_(math), plan_(plan), fill_(plan.fill()), reciprocals_(factors),
          lower_(factors + fill_.size()), upper_(lower_ + fill_.lower.entries()), work_(work) {}

    /// Leaves in `work` what remains of row i after the sparse pivots above it.
    [[gnu::always_inline]] void reduce_row(std::size_t i, const Value* jacobian, Value shift) {
        const Value nothing = math_.constant(no_term);
        for (const graph::Pattern* factor : {&fill_.lower, &fill_.upper}) {
            for (Index e = factor->row_start[i]; e < factor->row_start[i + 1]; ++e) {
                work_[factor->columns[e]] = nothing;
            }
        }
        const Index* given = &plan_.pattern.row_start[fill_.order[i]];
        for (Index e = given[0]; e < given[1]; ++e) {
            work_[fill_.entry_column[e]] = jacobian[e];
        }
        if (plan_.is_shifted(fill_.order[i])) {
            work_[i] = math_.sub(work_[i], shift);
        }

        const Index* columns = fill_.upper.columns.data();
        for (Index e = fill_.lower.row_start[i]; e < fill_.lower.row_start[i + 1]; ++e) {
            const Index k = fill_.lower.columns[e];
            const Value entry = work_[k];
            lower_[e] = math_.mul(entry, reciprocals_[k]);
            const std::size_t end = fill_.upper.row_start[k + 1];
#pragma GCC unroll 4
            for (std::size_t u = fill_.upper.row_start[k]; u < end; ++u) {
                work_[columns[u]] = math_.fma(entry, upper_[u], work_[columns[u]]);
            }
        }
    }

    [[gnu::always_inline]] void factor_sparse_rows(const Value* jacobian, Value shift) {
        for (std::size_t i = 0; i < fill_.sparse_size; ++i) {
            reduce_row(i, jacobian, shift);
            const Value reciprocal = math_.div(math_.constant(-1), work_[i]);
            reciprocals_[i] = reciprocal;
            for (Index e = fill_.upper.row_start[i]; e < fill_.upper.row_start[i + 1]; ++e) {
                upper_[e] = math_.mul(work_[fill_.upper.columns[e]], reciprocal);
            }
        }
    }

    /// Solves with L, into `work`. The dense block's own solve comes next.
    [[gnu::always_inline]] void forward(const Value* right_side) {
        for (std::size_t i = 0; i < fill_.size(); ++i) {
            work_[i] = add_row(right_side[fill_.order[i]], fill_.lower, lower_, i);
        }
    }

    [[gnu::always_inline]] void backward(Value* x) {
        for (std::size_t i = fill_.sparse_size; i < fill_.size(); ++i) {
            x[fill_.order[i]] = work_[i];
        }
        for (std::size_t i = fill_.sparse_size; i-- > 0;) {
            work_[i] = add_row(math_.mul(work_[i], reciprocals_[i]), fill_.upper, upper_, i);
            x[fill_.order[i]] = work_[i];
        }
    }

private:
    /// sum + (row i) . work. A long row is added up in four chains at once, but for its last terms,
    /// which are the last to be ready.
    [[gnu::always_inline]] Value add_row(Value sum, const graph::Pattern& factor,
                                         const Value* values, std::size_t i) {
        const Index* columns = factor.columns.data();
        std::size_t e = factor.row_start[i];
        const std::size_t end = factor.row_start[i + 1];
        if (end - e > 8) {
            Value b = math_.mul(values[e], work_[columns[e]]);
            Value c = math_.mul(values[e + 1], work_[columns[e + 1]]);
            Value d = math_.mul(values[e + 2], work_[columns[e + 2]]);
            for (e += 3; e + 4 < end; e += 4) {
                sum = math_.fma(values[e], work_[columns[e]], sum);
                b = math_.fma(values[e + 1], work_[columns[e + 1]], b);
                c = math_.fma(values[e + 2], work_[columns[e + 2]], c);
                d = math_.fma(values[e + 3], work_[columns[e + 3]], d);
            }
            sum = math_.add(math_.add(sum, b), math_.add(c, d));
        }
        for (; e < end; ++e) {
            sum = math_.fma(values[e], work_[columns[e]], sum);
        }
        return sum;
    }

    Math math_;
    const Plan::Data& plan_;
    const Fill& fill_;
    Stored* reciprocals_;
    Stored* lower_;
    Stored* upper_;
    Value* work_;
};

} // namespace odewire::linear
