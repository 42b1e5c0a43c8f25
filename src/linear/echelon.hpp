// Elimination for sparse matrices of any shape and rank, whose rows come in order of precedence.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/pattern.hpp"

namespace odewire::linear {

/// A row is used unless it depends on those before it, or is not finite. Each that is used pivots
/// on the column where its entry times the column's scale is largest. The other columns are free.
class Echelon {
public:
    struct Entry {
        std::uint32_t index;
        double value;
    };

    void factor(const graph::Pattern& pattern, std::span<const double> entries,
                std::span<const double> scales);

    /// Factors other entries on the same pivots. False if one of those changes its sign or
    /// vanishes.
    bool refactor(const graph::Pattern& pattern, std::span<const double> entries);

    /// That of the determinant of the columns that are not free, or 0 if a row was left out.
    int sign() const;
    std::size_t rank() const { return pivots_.size(); }
    bool is_free(std::size_t column) const { return pivot_of_[column] == unused; }

    /// Meets the rows that are used, with zero in the free columns.
    void solve(std::span<const double> right_side, std::span<double> x) const;
    /// The same for a right side of zero, keeping what `x` has in the free columns.
    void complete_null_vector(std::span<double> x) const;
    /// `solve`, for a caller with its own kind of number. Each `step(column, row, pivot, known)`
    /// means x[column] = (right_side[row] - known . x) / pivot. With no row, x[column] stands in.
    template <class Step> void for_each_step(Step step) const {
        const auto part = [&](const std::vector<Entry>& all, auto end, std::size_t k) {
            return std::span(all).first(pivots_[k].*end).subspan(k == 0 ? 0 : pivots_[k - 1].*end);
        };
        for (std::size_t k = 0; k < pivots_.size(); ++k) {
            step(pivots_[k].column, pivots_[k].row, pivots_[k].value,
                 part(lower_, &Pivot::lower_end, k));
        }
        for (std::size_t k = pivots_.size(); k-- > 0;) {
            step(pivots_[k].column, std::nullopt, 1, part(upper_, &Pivot::upper_end, k));
        }
    }

private:
    static constexpr std::uint32_t unused = ~std::uint32_t{0};

    struct Pivot {
        std::uint32_t row, column;
        double value;
        std::size_t lower_end, upper_end;
    };

    void add(std::uint32_t column, double term);
    void reduce();
    bool keep(std::uint32_t row, std::span<const double> scales);

    std::size_t rows_ = 0;
    std::vector<Pivot> pivots_;
    std::vector<Pivot> former_;           // While refactoring.
    std::vector<std::uint32_t> pivot_of_; // For each column.
    std::vector<Entry> lower_;            // Multiples of earlier pivots' rows, by column.
    std::vector<Entry> upper_;            // Over the pivot.
    // The row in hand.
    std::vector<double> values_, sizes_;
    std::vector<std::uint32_t> touched_, pending_;
};

} // namespace odewire::linear
