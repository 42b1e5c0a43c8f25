#include "linear/matching.hpp"

#include <numeric>

#include <btf.h>

namespace odewire::linear {

// BTF reads the rows as columns.
Matching::Matching(const graph::Pattern& pattern, std::size_t columns) : pattern_(pattern) {
    std::vector<int> starts(pattern.row_start.begin(), pattern.row_start.end());
    std::vector<int> entries(pattern.columns.begin(), pattern.columns.end());
    std::vector<int> match(columns);
    std::vector<int> room(5 * pattern.size());
    double work = 0;
    btf_maxtrans(static_cast<int>(columns), static_cast<int>(pattern.size()), starts.data(),
                 entries.data(), 0, &work, match.data(), room.data());
    row_of_.assign(match.begin(), match.end());
}

std::vector<std::uint32_t> Matching::surplus_rows() const {
    std::vector<bool> found(pattern_.size(), true);
    for (const std::uint32_t row : row_of_) {
        if (row != unmatched) {
            found[row] = false;
        }
    }
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < found.size(); ++row) {
        rows.insert(rows.end(), found[row] ? 1 : 0, row);
    }
    for (std::size_t next = 0; next < rows.size(); ++next) {
        for (const std::uint32_t column : pattern_.row(rows[next])) {
            if (const std::uint32_t rival = row_of_[column]; !found[rival]) {
                found[rival] = true;
                rows.push_back(rival);
            }
        }
    }
    std::sort(rows.begin(), rows.end());
    return rows;
}

graph::Pattern transposed(const graph::Pattern& pattern, std::size_t columns) {
    graph::Pattern result{std::vector<std::uint32_t>(columns + 1), pattern.columns};
    for (const std::uint32_t column : pattern.columns) {
        ++result.row_start[column];
    }
    std::partial_sum(result.row_start.begin(), result.row_start.end(), result.row_start.begin());
    for (auto row = static_cast<std::uint32_t>(pattern.size()); row-- > 0;) {
        for (const std::uint32_t column : pattern.row(row)) {
            result.columns[--result.row_start[column]] = row;
        }
    }
    return result;
}

} // namespace odewire::linear
