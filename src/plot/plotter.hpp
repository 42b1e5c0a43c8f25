// From a run's rows to a figure.
#pragma once

#include <span>

#include "plot/crowds.hpp"

namespace odewire::drawing {

/// Adds a point. In steps, a whole number is held right up to the next whole number.
void extend(Figure::Curve& curve, double x, double y, bool in_steps);

/// Draws rows as they arrive, in bounded memory. Thinning keeps every peak and trough that the
/// picture could show.
class Plotter {
public:
    /// `names` are time and then the columns. Throws ModelError if `against` is none of them.
    explicit Plotter(std::span<const std::string> names, const PlotOptions& options = {});

    /// A value for each name.
    void add_row(std::span<const double> row);
    void add_event(double time, const std::string& trigger = "", const std::string& instance = "");
    Figure figure() const;

private:
    void map_arrays(std::span<const std::string> names, std::vector<std::size_t>& columns);

    PlotOptions options_;
    std::string x_name_;
    std::size_t x_column_ = 0;
    std::vector<std::size_t> columns_; // One for each curve.
    std::vector<Figure::Curve> curves_;
    std::vector<ArrayMap> maps_;
    Raster raster_;
    std::size_t total_ = 0; // Of the columns to draw.
    std::size_t left_out_ = 0;
    std::size_t unthinned_ = 0;
    std::vector<double> events_;
};

} // namespace odewire::drawing
