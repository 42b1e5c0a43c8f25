#include "analysis/accuracy/row_sample.hpp"

#include <algorithm>
#include <cmath>

namespace odewire::analysis {

void RowSample::add(std::span<const double> row) {
    if (!last_.empty() && last_[0] != row[0] && !last_is_avoided_) {
        keep(last_);
    }
    last_.assign(row.begin(), row.end());
    last_is_avoided_ = row[0] == avoided_;
}

void RowSample::avoid(double time) {
    avoided_ = time;
    last_is_avoided_ = !last_.empty() && std::abs(last_[0] - time) <= 1e-12 * std::abs(time);
}

Rows RowSample::take() {
    rows_.push_back(last_);
    return std::move(rows_);
}

void RowSample::keep(const std::vector<double>& row) {
    constexpr std::size_t most_numbers = 1U << 20U;
    if (seen_++ % stride_ == 0) {
        rows_.push_back(row);
    }
    if (rows_.size() > std::max<std::size_t>(256, most_numbers / (row.size() + 4))) {
        for (std::size_t i = 1; 2 * i < rows_.size(); ++i) {
            rows_[i].swap(rows_[2 * i]);
        }
        rows_.resize((rows_.size() + 1) / 2);
        stride_ *= 2;
    }
}

} // namespace odewire::analysis
