#include "linear/echelon.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace odewire::linear {
namespace {

/// An entry has cancelled if it is under this share of its terms. No unit enters that.
constexpr double cancelled_share = 1e-13;

} // namespace

void Echelon::factor(const graph::Pattern& pattern, std::span<const double> entries,
                     std::span<const double> scales) {
    rows_ = pattern.size();
    pivots_.clear();
    lower_.clear();
    upper_.clear();
    pivot_of_.assign(scales.size(), unused);
    values_.resize(scales.size());
    sizes_.resize(scales.size());
    for (std::uint32_t row = 0; row < pattern.size(); ++row) {
        for (std::size_t e = pattern.row_start[row]; e < pattern.row_start[row + 1]; ++e) {
            add(pattern.columns[e], entries[e]);
        }
        reduce();
        if (!keep(row, scales)) {
            lower_.resize(pivots_.empty() ? 0 : pivots_.back().lower_end);
        }
        for (const std::uint32_t column : touched_) {
            values_[column] = sizes_[column] = 0;
        }
        touched_.clear();
    }
}

bool Echelon::refactor(const graph::Pattern& pattern, std::span<const double> entries) {
    former_.swap(pivots_);
    // The scales are not read, as no pivot is chosen.
    factor(pattern, entries, values_);
    const auto is_alike = [](const Pivot& a, const Pivot& b) {
        return a.row == b.row && (a.value > 0) == (b.value > 0);
    };
    const bool kept = std::ranges::equal(pivots_, former_, is_alike);
    former_.clear();
    return kept;
}

int Echelon::sign() const {
    if (pivots_.size() < rows_) {
        return 0;
    }
    std::vector<std::uint32_t> order; // The pivots, by column.
    std::ranges::copy_if(pivot_of_, std::back_inserter(order),
                         [](std::uint32_t k) { return k != unused; });
    // A cycle of k pivots takes k - 1 exchanges.
    bool negative = false;
    std::vector<bool> seen(pivots_.size());
    for (std::size_t k = 0; k < pivots_.size(); ++k) {
        negative = negative != (pivots_[k].value < 0);
        seen[k] = true;
        for (std::size_t j = order[k]; !seen[j]; j = order[j]) {
            seen[j] = true;
            negative = !negative;
        }
    }
    return negative ? -1 : 1;
}

void Echelon::add(std::uint32_t column, double term) {
    if (sizes_[column] == 0 && term != 0) {
        touched_.push_back(column);
        if (!is_free(column)) {
            pending_.push_back(pivot_of_[column]);
            std::push_heap(pending_.begin(), pending_.end(), std::greater<>());
        }
    }
    values_[column] += term;
    sizes_[column] += std::abs(term);
}

/// A pivot's row holds only columns of later pivots, so the earliest goes first.
void Echelon::reduce() {
    while (!pending_.empty()) {
        std::pop_heap(pending_.begin(), pending_.end(), std::greater<>());
        const std::uint32_t k = pending_.back();
        pending_.pop_back();
        const std::uint32_t column = pivots_[k].column;
        const double multiple = values_[column];
        if (std::abs(multiple) < cancelled_share * sizes_[column]) {
            continue;
        }
        lower_.push_back({column, multiple});
        for (std::size_t e = k == 0 ? 0 : pivots_[k - 1].upper_end; e < pivots_[k].upper_end; ++e) {
            add(upper_[e].index, -multiple * upper_[e].value);
        }
    }
}

bool Echelon::keep(std::uint32_t row, std::span<const double> scales) {
    const auto counts = [&](std::uint32_t column) {
        return is_free(column) && std::abs(values_[column]) > cancelled_share * sizes_[column];
    };
    std::uint32_t best = unused;
    double largest = -1;
    const auto is_allowed = [&](std::uint32_t column) {
        return former_.empty() ||
               (pivots_.size() < former_.size() && former_[pivots_.size()].column == column);
    };
    for (const std::uint32_t column : touched_) {
        if (!std::isfinite(sizes_[column])) {
            return false;
        }
        if (const double weight = former_.empty() ? std::abs(values_[column]) * scales[column] : 0;
            counts(column) && is_allowed(column) && weight > largest) {
            largest = weight;
            best = column;
        }
    }
    if (best == unused) {
        return false;
    }
    for (const std::uint32_t column : touched_) {
        if (column != best && counts(column)) {
            upper_.push_back({column, values_[column] / values_[best]});
        }
    }
    pivot_of_[best] = static_cast<std::uint32_t>(pivots_.size());
    pivots_.push_back({row, best, values_[best], lower_.size(), upper_.size()});
    return true;
}

void Echelon::solve(std::span<const double> right_side, std::span<double> x) const {
    std::fill(x.begin(), x.end(), 0);
    std::size_t e = 0;
    for (const Pivot& pivot : pivots_) {
        double sum = right_side[pivot.row];
        for (; e < pivot.lower_end; ++e) {
            sum -= lower_[e].value * x[lower_[e].index];
        }
        x[pivot.column] = sum / pivot.value;
    }
    complete_null_vector(x);
}

/// The columns of pivots start from zero, or in `solve` from what the forward pass left.
void Echelon::complete_null_vector(std::span<double> x) const {
    for (std::size_t k = pivots_.size(); k-- > 0;) {
        for (std::size_t e = k == 0 ? 0 : pivots_[k - 1].upper_end; e < pivots_[k].upper_end; ++e) {
            x[pivots_[k].column] -= upper_[e].value * x[upper_[e].index];
        }
    }
}

} // namespace odewire::linear
