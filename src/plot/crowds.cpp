#include "plot/crowds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "text/elements.hpp"

namespace odewire::drawing {
namespace {

constexpr std::size_t cells_along = 200; // Each side of a heat map.
constexpr std::size_t most_rows_kept = 4000;
constexpr std::size_t most_ticks_kept = 4000; // In one row of a raster.

/// The order of things by their indices, and the place of each: its index if one alone tells
/// them apart, or else its rank.
struct Ranking {
    explicit Ranking(const std::vector<std::vector<std::ptrdiff_t>>& indices)
        : order(indices.size()) {
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(
            order, {}, [&](std::size_t k) -> const auto& { return indices[k]; });
        const auto differs = [&](std::size_t dimension) {
            return std::ranges::any_of(
                indices, [&](const auto& own) { return own[dimension] != indices[0][dimension]; });
        };
        std::vector<std::size_t> varying;
        by_index = std::ranges::all_of(
            indices, [&](const auto& own) { return own.size() == indices[0].size(); });
        for (std::size_t dimension = 0; by_index && dimension < indices[0].size(); ++dimension) {
            if (differs(dimension)) {
                varying.push_back(dimension);
            }
        }
        by_index = varying.size() == 1;
        for (std::size_t rank = 0; rank < order.size(); ++rank) {
            places.push_back(static_cast<double>(by_index ? indices[order[rank]][varying[0]]
                                                          : static_cast<std::ptrdiff_t>(rank) + 1));
        }
        if (std::ranges::adjacent_find(places) != places.end()) {
            by_index = false;
            std::iota(places.begin(), places.end(), 1);
        }
    }

    std::vector<std::size_t> order;
    std::vector<double> places{};
    bool by_index = false;
};

} // namespace

ArrayMap::ArrayMap(std::span<const std::string> names, const std::vector<std::size_t>& columns,
                   const PlotOptions& options)
    : name_(text::split_indices(names[columns[0]]).family), log_x_(options.log_x),
      log_values_(options.log_y) {
    name_.resize(name_.size() - (name_.ends_with("[]") ? 2 : 0));
    std::vector<std::vector<std::ptrdiff_t>> indices;
    indices.reserve(columns.size());
    for (const std::size_t column : columns) {
        indices.push_back(text::split_indices(names[column]).indices);
    }
    const Ranking ranking(indices);
    axis_ = ranking.by_index ? "index" : "element";
    const std::size_t count = std::min(columns.size(), cells_along);
    for (std::size_t k = 0; k < count; ++k) {
        const std::size_t rank = k * (columns.size() - 1) / (count - 1);
        columns_.push_back(columns[ranking.order[rank]]);
        places_.push_back(ranking.places[rank]);
    }
}

void ArrayMap::add_row(std::span<const double> row) {
    if (log_x_ && row[0] <= 0) {
        return;
    }
    times_.push_back(row[0]);
    for (const std::size_t column : columns_) {
        values_.push_back(row[column]);
    }
    if (times_.size() > most_rows_kept) {
        coarsen(most_rows_kept / 4);
    }
}

/// Of the rows in a bin, each element keeps the value furthest from its mean, so that spikes stay.
void ArrayMap::coarsen(std::size_t bins) {
    const std::size_t width = columns_.size();
    std::vector<double> means(width);
    for (std::size_t k = 0; k < values_.size(); ++k) {
        means[k % width] +=
            std::isfinite(values_[k]) ? values_[k] / static_cast<double>(times_.size()) : 0;
    }
    const auto place = [&](double time) { return log_x_ ? std::log(time) : time; };
    const double start = place(times_.front());
    const double length = place(times_.back()) - start;
    const auto bin_of = [&](double time) {
        return std::fmin(std::floor((place(time) - start) / length * static_cast<double>(bins)),
                         static_cast<double>(bins - 1));
    };
    std::vector<double> times;
    std::vector<double> values;
    for (std::size_t first = 0, end = 0; first < times_.size(); first = end) {
        values.insert(values.end(), &values_[first * width], &values_[first * width] + width);
        double* kept = &values[values.size() - width];
        for (; end < times_.size() && bin_of(times_[end]) == bin_of(times_[first]); ++end) {
            for (std::size_t j = 0; j < width; ++j) {
                const double value = values_[end * width + j];
                kept[j] =
                    std::abs(value - means[j]) > std::abs(kept[j] - means[j]) ? value : kept[j];
            }
        }
        times.push_back(std::midpoint(times_[first], times_[end - 1]));
    }
    times_ = std::move(times);
    values_ = std::move(values);
}

Figure::Panel ArrayMap::panel() const {
    ArrayMap shown = *this;
    if (times_.size() > cells_along) {
        shown.coarsen(cells_along);
    }
    Figure::HeatMap map{{name_, log_values_}, shown.times_, places_};
    for (std::size_t j = 0; j < places_.size(); ++j) {
        for (std::size_t i = 0; i < map.x.size(); ++i) {
            map.values.push_back(shown.values_[i * places_.size() + j]);
        }
    }
    return {.y = {axis_}, .heat = std::move(map)};
}

void Raster::add(double time, const std::string& trigger, const std::string& instance) {
    std::vector<double>& times = firings_[instance][trigger];
    times.push_back(time);
    if (times.size() > most_ticks_kept) {
        const double pixel = 4 * std::abs(time - times[0]) / most_ticks_kept;
        const auto near = [&](double kept, double next) { return std::abs(next - kept) <= pixel; };
        std::size_t count = 1;
        for (const double next : times) {
            if (!near(times[count - 1], next)) {
                times[count++] = next;
            }
        }
        times.resize(count);
    }
}

bool Raster::is_crowded() const {
    return firings_.size() > 2;
}

std::vector<double> Raster::times() const {
    std::vector<double> all;
    for (const auto& [instance, triggers] : firings_) {
        for (const auto& [trigger, times] : triggers) {
            all.insert(all.end(), times.begin(), times.end());
        }
    }
    return all;
}

Figure::Panel Raster::panel() const {
    std::vector<const decltype(firings_)::mapped_type*> rows;
    std::vector<std::vector<std::ptrdiff_t>> indices;
    for (const auto& [instance, triggers] : firings_) {
        std::string bracketed = instance; // So "i = 3" reads as "i[3".
        std::erase(bracketed, ' ');
        std::ranges::replace(bracketed, '=', '[');
        rows.push_back(&triggers);
        indices.push_back(text::split_indices(bracketed).indices);
    }
    const Ranking ranking(indices);
    std::map<std::string, Figure::Curve> curves;
    for (std::size_t rank = 0; rank < rows.size(); ++rank) {
        for (const auto& [trigger, times] : *rows[ranking.order[rank]]) {
            Figure::Curve& curve = curves[trigger];
            curve.x.insert(curve.x.end(), times.begin(), times.end());
            curve.y.resize(curve.x.size(), ranking.places[rank]);
        }
    }
    Figure::Panel panel{.y = {ranking.by_index ? "index" : "instance"}};
    for (auto& [trigger, curve] : curves) {
        panel.curves.push_back(
            {trigger, std::move(curve.x), std::move(curve.y), Figure::Style::ticks});
    }
    return panel;
}

} // namespace odewire::drawing
