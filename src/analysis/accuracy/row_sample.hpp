#pragma once

#include <optional>
#include <span>
#include <vector>

namespace odewire::analysis {

/// Each is a time, then the columns.
using Rows = std::vector<std::vector<double>>;

/// Evenly spaced rows of a run and its last one, in bounded memory.
class RowSample {
public:
    void add(std::span<const double> row);
    /// Leaves out the rows just before and at the present time, unless they are the last.
    void avoid(double time);
    Rows take();

private:
    void keep(const std::vector<double>& row);

    Rows rows_;
    std::vector<double> last_;
    std::optional<double> avoided_;
    bool last_is_avoided_ = false;
    std::size_t seen_ = 0;
    std::size_t stride_ = 1;
};

} // namespace odewire::analysis
