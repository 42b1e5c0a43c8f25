#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace odewire::graph {

/// Where a square sparse matrix has entries, by rows. Columns increase within a row.
struct Pattern {
    std::vector<std::uint32_t> row_start{0};
    std::vector<std::uint32_t> columns{};

    std::size_t size() const { return row_start.size() - 1; }
    std::size_t entries() const { return columns.size(); }

    std::span<const std::uint32_t> row(std::size_t k) const {
        return std::span(columns).subspan(row_start[k], row_start[k + 1] - row_start[k]);
    }
    /// Makes a row of the columns that have been added since the last.
    void end_row() { row_start.push_back(static_cast<std::uint32_t>(columns.size())); }

    /// The position of a row's diagonal entry, which must be there.
    std::size_t diagonal(std::size_t row) const {
        std::size_t position = row_start[row];
        while (columns[position] != row) {
            ++position;
        }
        return position;
    }
};

} // namespace odewire::graph
