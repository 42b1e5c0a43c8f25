#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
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

    /// The position of an entry, if there is one.
    std::optional<std::size_t> find(std::size_t k, std::size_t column) const {
        const std::size_t position = first_from(k, column);
        return position < row_start[k + 1] && columns[position] == column ? std::optional(position)
                                                                          : std::nullopt;
    }
    /// The position of a row's diagonal entry, which must be there.
    std::size_t diagonal(std::size_t k) const { return first_from(k, k); }

private:
    std::size_t first_from(std::size_t k, std::size_t column) const {
        const auto first = columns.begin();
        return static_cast<std::size_t>(
            std::lower_bound(first + row_start[k], first + row_start[k + 1], column) - first);
    }
};

} // namespace odewire::graph
