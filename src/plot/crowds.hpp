// Panels for more elements or instances than curves could tell apart. Both take bounded memory.
#pragma once

#include <map>
#include <span>

#include "odewire/plot.hpp"

namespace odewire::drawing {

/// The elements of one array over time, as a heat map.
class ArrayMap {
public:
    /// `columns` are the elements' positions among `names`.
    ArrayMap(std::span<const std::string> names, const std::vector<std::size_t>& columns,
             const PlotOptions& options);

    void add_row(std::span<const double> row);
    Figure::Panel panel() const;

private:
    void coarsen(std::size_t bins);

    std::string name_;
    std::string axis_;
    bool log_x_;
    bool log_values_;
    std::vector<std::size_t> columns_;
    std::vector<double> places_; // Along the vertical axis.
    std::vector<double> times_;
    std::vector<double> values_; // For each time, those of all columns.
};

/// The firings of events, with a row for each instance.
class Raster {
public:
    void add(double time, const std::string& trigger, const std::string& instance);
    /// Whether there are enough instances for a panel of their own.
    bool is_crowded() const;
    std::vector<double> times() const;
    Figure::Panel panel() const;

private:
    std::map<std::string, std::map<std::string, std::vector<double>>> firings_; // By instance.
};

} // namespace odewire::drawing
