#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <utility>
#include <vector>

namespace odewire::sweep {

/// The mean and the deviation of each column at each time, over runs that come in any order.
///
/// Runs are joined in pairs, pairs of pairs and so on (Chan, Golub and LeVeque, 1983). Their
/// numbers fix that tree, so the bits depend only on which runs were added. Consecutive runs leave
/// at most two subtrees of each height.
class Moments {
public:
    struct Cell {
        double mean() const { return spread == 0 ? centre : sum / count; }
        /// With the divisor count - 1.
        double deviation() const;

        double count = 0;
        double sum = 0;    ///< Exact for whole numbers.
        double centre = 0; ///< The mean again, exact for equal values.
        double spread = 0; ///< The root of the sum of squares about it.
    };

    /// A run that ended early has only the first cells.
    void add(std::size_t run, std::span<const double> values);
    /// As many cells as the longest run had.
    std::vector<Cell> cells() const;

private:
    /// Each subtree by its first run and the number of its runs.
    std::map<std::pair<std::size_t, std::size_t>, std::vector<Cell>> subtrees_;
};

} // namespace odewire::sweep
