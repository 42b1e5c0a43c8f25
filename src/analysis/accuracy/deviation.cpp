#include "analysis/accuracy/deviation.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/eigen/rounding.hpp"

namespace odewire::analysis {
namespace {

double distance_between(double a, double b) {
    if (a == b || (std::isnan(a) && std::isnan(b))) {
        return 0;
    }
    return std::isfinite(a - b) ? std::abs(a - b) : infinity;
}

} // namespace

double Deviation::at(std::size_t row, std::size_t column) const {
    double furthest = missing;
    for (const Reference& reference : references_) {
        if (row < reference.rows.size()) {
            furthest = std::fmax(furthest,
                                 distance_between(rows_[row][column], reference.rows[row][column]));
        } else if (reference.finished) {
            return infinity; // An event stopped it, and should have stopped the run.
        }
    }
    return std::fmin(furthest, infinity);
}

double Deviation::largest(std::size_t column) const {
    double largest = 0;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
        largest = std::max(largest, at(row, column));
    }
    return largest;
}

double Deviation::size(std::size_t column) const {
    double size = 0;
    for (const Reference& reference : references_) {
        for (const std::vector<double>& row : reference.rows) {
            size = std::isfinite(row[column]) ? std::max(size, std::abs(row[column])) : size;
        }
    }
    return size;
}

std::optional<double> Deviation::time_beyond(double share, std::size_t column) const {
    const double limit = share * size(column);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
        if (at(row, column) > limit) {
            return rows_[row][0];
        }
    }
    return {};
}

} // namespace odewire::analysis
