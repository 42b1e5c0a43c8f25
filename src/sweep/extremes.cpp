#include "sweep/extremes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "solve/base/bracket.hpp"

namespace odewire::sweep {
namespace {

constexpr double samples_per_step = 4;
/// Steps follow the variables alone, and an output may change faster than they do.
constexpr double samples_per_run = 1000;
/// A sample this close to each end gives the slope there, and so brackets a peak next to it.
constexpr double end_gap = 1e-5;
/// Enough to place a corner within 1e-9 of its bracket.
constexpr int golden_sections = 44;

} // namespace

void Extremes::restart(std::size_t columns, double span) {
    span_ = std::abs(span);
    values_.assign(2 * columns, std::numeric_limits<double>::quiet_NaN());
}

void Extremes::include(std::span<const double> columns) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
        if (!std::isnan(columns[j])) {
            // In this order, they replace the NaN of the start.
            values_[2 * j] = std::min(columns[j], values_[2 * j]);
            values_[2 * j + 1] = std::max(columns[j], values_[2 * j + 1]);
        }
    }
}

void Extremes::search(double from, double to, const Evaluate& evaluate) {
    const double length = to - from;
    const double parts =
        std::ceil(std::max(samples_per_step, samples_per_run * std::abs(length) / span_));
    times_ = {from, from + end_gap * length / parts};
    for (int k = 1; k < parts; ++k) {
        times_.push_back(from + k * length / parts);
    }
    times_.insert(times_.end(), {to - end_gap * length / parts, to});

    samples_.clear();
    for (const double time : times_) {
        const std::span<const double> columns = evaluate(time);
        samples_.insert(samples_.end(), columns.begin(), columns.end());
        include(columns);
    }

    const std::size_t width = values_.size() / 2;
    for (std::size_t k = 1; k + 1 < times_.size(); ++k) {
        for (std::size_t j = 0; j < width; ++j) {
            const double here = samples_[k * width + j];
            const double rise = here - samples_[(k - 1) * width + j];
            const double fall = here - samples_[(k + 1) * width + j];
            const double sign = rise + fall > 0 ? 1 : -1;
            if (!(sign * rise >= 0 && sign * fall >= 0 && rise + fall != 0)) {
                continue;
            }
            // A concave peak stays below the line through the samples on either side of it.
            const double ratio = (times_[k + 1] - times_[k]) / (times_[k] - times_[k - 1]);
            const double reach = 2 * std::max(sign * rise * ratio, sign * fall / ratio);
            if (sign * here + reach > sign * values_[2 * j + (sign > 0 ? 1 : 0)]) {
                climb(j, sign, times_[k - 1], times_[k + 1], evaluate);
            }
        }
    }
}

/// To the greatest of sign * column.
void Extremes::climb(std::size_t column, double sign, double from, double to,
                     const Evaluate& evaluate) {
    const auto height = [&](double time) { return sign * evaluate(time)[column]; };
    include(evaluate(solve::climb(from, to, golden_sections, height).at));
}

} // namespace odewire::sweep
