// From a sweep's rows to a figure.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "sweep/statistics.hpp"

namespace odewire::sweep {

/// Draws batches as they arrive, in bounded memory.
class Plotter {
public:
    /// Keeps a reference to the plan. Throws ModelError.
    Plotter(const Sweep::Plan& plan, const PlotOptions& options);

    /// Batches in run order or, for a sweep with statistics, their table.
    void add(const SweepResult& rows);
    /// After the last `add`.
    Figure figure();

private:
    using Row = std::span<const double>;
    enum class Kind { response, heat, paths, fan };

    void begin_response(const PlotOptions& options);
    void begin_heat(const PlotOptions& options);
    void add_point(Row row);
    template <class Value> void add_cell(Row varied, Value value_of_panel);
    void add_to_path(Row row);
    void add_statistics(const SweepResult& table);

    /// "k=1, m=2" for the varied names that have no axis.
    std::string label(Row row) const;
    double column(Row row, std::size_t panel) const { return row[plan_.time_column + 1 + panel]; }

    const Sweep::Plan& plan_;
    Measures measures_;
    std::optional<Statistics> own_statistics_; // For the fan of an ensemble that gives its rows.
    Kind kind_ = Kind::response;
    Figure figure_;
    std::size_t against_ = 0; // The column of the varied name on the horizontal axis, if any.
    Figure::Style style_ = Figure::Style::points;
    std::array<std::vector<double>, 2> levels_; // Along the sides of a heat map.
    double last_run_ = -1;
};

} // namespace odewire::sweep
