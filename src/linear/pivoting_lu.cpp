// The fallback for matrices whose diagonal pivots are unsafe. Choosing a pivot means comparing
// entries in different units, so the matrix is balanced first, and each solution is refined once
// (Skeel 1980).
#include <algorithm>
#include <cmath>
#include <new>
#include <optional>

#include <klu.h>

#include "linear/by_columns.hpp"
#include "linear/dense.hpp"
#include "linear/lu.hpp"
#include "linear/safety.hpp"

namespace odewire::linear {
namespace {

/// A dense LU beats KLU while it has fewer than this many entries for each of the sparse factors'.
constexpr double klu_overhead = 10;
constexpr int most_balancing_sweeps = 50;
constexpr int exponent_of_zero = -(1 << 24);

int exponent(double value) {
    return value == 0 ? exponent_of_zero : std::ilogb(value);
}

/// Davis and Palamadai Natarajan 2010.
class Klu {
public:
    explicit Klu(ByColumns& columns)
        : size_(static_cast<int>(columns.start.size() - 1)), columns_(columns),
          values_(columns.rows.size()) {
        klu_defaults(&common_);
        common_.tol = pivot_threshold;
        common_.scale = 0;
        symbolic_ = klu_analyze(size_, columns_.start.data(), columns_.rows.data(), &common_);
        if (symbolic_ == nullptr) {
            throw std::bad_alloc();
        }
    }
    Klu(const Klu&) = delete;
    Klu& operator=(const Klu&) = delete;
    ~Klu() {
        klu_free_numeric(&numeric_, &common_);
        klu_free_symbolic(&symbolic_, &common_);
    }

    bool factor(const std::vector<double>& entries) {
        for (std::size_t at = 0; at < values_.size(); ++at) {
            values_[at] = entries[columns_.entries[at]];
        }
        klu_free_numeric(&numeric_, &common_);
        numeric_ = klu_factor(columns_.start.data(), columns_.rows.data(), values_.data(),
                              symbolic_, &common_);
        if (common_.status < KLU_OK) {
            throw std::bad_alloc();
        }
        return common_.status == KLU_OK;
    }

    void solve(double* x) { klu_solve(symbolic_, numeric_, size_, 1, x, &common_); }

private:
    int size_;
    ByColumns& columns_;
    std::vector<double> values_;
    klu_common common_{};
    klu_symbolic* symbolic_ = nullptr;
    klu_numeric* numeric_ = nullptr;
};

class PivotingLu final : public Lu {
public:
    explicit PivotingLu(const Plan::Data& plan)
        : plan_(plan), pattern_(plan.pattern), columns_(pattern_), entries_(pattern_.entries()),
          sizes_(pattern_.entries()), row_exponents_(pattern_.size()),
          column_exponents_(pattern_.size()), residual_(pattern_.size()) {
        const auto size = static_cast<double>(pattern_.size());
        if (size * size > klu_overhead * plan.solve_cost) {
            klu_.emplace(columns_);
        }
    }

    bool factor(std::span<const double> jacobian, double shift) override;
    void solve(const double* right_side, double* x) override;

private:
    void balance();
    void scale();
    bool factor_dense();
    void solve_scaled(double* x);

    const Plan::Data& plan_;
    const graph::Pattern& pattern_;
    ByColumns columns_;
    std::vector<double> entries_; // Of W, scaled by powers of two.
    std::vector<int> sizes_;      // Their exponents before that.
    std::vector<int> row_exponents_, column_exponents_;
    std::vector<double> residual_;
    DenseLu dense_;
    std::optional<Klu> klu_;
};

bool PivotingLu::factor(std::span<const double> jacobian, double shift) {
    for (Index i = 0; i < pattern_.size(); ++i) {
        for (Index e = pattern_.row_start[i]; e < pattern_.row_start[i + 1]; ++e) {
            entries_[e] =
                (pattern_.columns[e] == i && plan_.is_shifted(i) ? shift : 0) - jacobian[e];
        }
    }
    if (!all_finite(entries_)) {
        return false;
    }
    balance();
    scale();
    return klu_ ? klu_->factor(entries_) : factor_dense();
}

// Finds units in which each variable's row and column have equally large entries (Osborne 1960).
// Counting the diagonal in both stops it where the diagonal would be the pivot anyway. It starts
// afresh each time, so that the factors depend on this matrix alone.
void PivotingLu::balance() {
    std::transform(entries_.begin(), entries_.end(), sizes_.begin(), exponent);
    std::vector<int>& units = column_exponents_;
    std::fill(units.begin(), units.end(), 0);
    bool changed = true;
    for (int sweep = 0; changed && sweep < most_balancing_sweeps; ++sweep) {
        changed = false;
        for (Index i = 0; i < pattern_.size(); ++i) {
            int in_row = exponent_of_zero;
            for (Index e = pattern_.row_start[i]; e < pattern_.row_start[i + 1]; ++e) {
                in_row = std::max(in_row, sizes_[e] + units[pattern_.columns[e]] - units[i]);
            }
            int in_column = exponent_of_zero;
            for (int at = columns_.start[i]; at < columns_.start[i + 1]; ++at) {
                const int size = sizes_[columns_.entries[at]];
                in_column = std::max(in_column, size + units[i] - units[columns_.rows[at]]);
            }
            const int change = (in_row - in_column) / 2;
            if (change != 0 && std::min(in_row, in_column) > exponent_of_zero / 2) {
                units[i] += change;
                changed = true;
            }
        }
    }
}

// Applies the units, and brings the largest entry of each row near 1.
void PivotingLu::scale() {
    for (Index i = 0; i < pattern_.size(); ++i) {
        int largest = exponent_of_zero;
        for (Index e = pattern_.row_start[i]; e < pattern_.row_start[i + 1]; ++e) {
            largest = std::max(largest, sizes_[e] + column_exponents_[pattern_.columns[e]]);
        }
        row_exponents_[i] = -largest;
        for (Index e = pattern_.row_start[i]; e < pattern_.row_start[i + 1]; ++e) {
            entries_[e] = std::ldexp(entries_[e], column_exponents_[pattern_.columns[e]] - largest);
        }
    }
}

bool PivotingLu::factor_dense() {
    dense_.reset(pattern_.size());
    for (Index i = 0; i < pattern_.size(); ++i) {
        for (Index e = pattern_.row_start[i]; e < pattern_.row_start[i + 1]; ++e) {
            dense_.row(i)[pattern_.columns[e]] = -entries_[e];
        }
    }
    dense_.eliminate_with_pivoting();
    for (Index i = 0; i < pattern_.size(); ++i) {
        if (!std::isfinite(dense_.row(i)[i])) {
            return false;
        }
    }
    return true;
}

void PivotingLu::solve_scaled(double* x) {
    if (klu_) {
        klu_->solve(x);
    } else {
        dense_.solve(x);
    }
}

void PivotingLu::solve(const double* right_side, double* x) {
    for (Index i = 0; i < pattern_.size(); ++i) {
        x[i] = residual_[i] = std::ldexp(right_side[i], row_exponents_[i]);
    }
    solve_scaled(x);
    for (Index i = 0; i < pattern_.size(); ++i) {
        for (Index e = pattern_.row_start[i]; e < pattern_.row_start[i + 1]; ++e) {
            residual_[i] -= entries_[e] * x[pattern_.columns[e]];
        }
    }
    solve_scaled(residual_.data());
    for (Index i = 0; i < pattern_.size(); ++i) {
        x[i] = std::ldexp(x[i] + residual_[i], column_exponents_[i]);
    }
}

} // namespace

std::unique_ptr<Lu> make_pivoting_lu(const Plan& plan) {
    return std::make_unique<PivotingLu>(plan.data());
}

} // namespace odewire::linear
