// Pairs rows with columns, and finds the parts that cannot be (Dulmage and Mendelsohn, Canadian
// J. Math. 10, 1958).
#pragma once

#include "graph/pattern.hpp"

namespace odewire::linear {

class Matching {
public:
    static constexpr std::uint32_t unmatched = ~std::uint32_t{0};

    /// A largest one. The pattern need not be square, and must outlive this.
    Matching(const graph::Pattern& pattern, std::size_t columns);

    std::uint32_t row_of(std::size_t column) const { return row_of_[column]; }
    /// The rows that compete for too few columns, in increasing order.
    std::vector<std::uint32_t> surplus_rows() const;

private:
    const graph::Pattern& pattern_;
    std::vector<std::uint32_t> row_of_;
};

/// The same entries by columns.
graph::Pattern transposed(const graph::Pattern& pattern, std::size_t columns);

} // namespace odewire::linear
