// The picture of a sweep's statistics: curves through their middle, in bands.
#pragma once

#include <optional>

#include "sweep/statistics.hpp"

namespace odewire::sweep {

/// Reads a table that `Statistics` wrote. It keeps a reference to all that it is given.
class Fan {
public:
    /// Throws ModelError if the table is of something else.
    Fan(const Sweep::Plan& plan, const Measures& measures, const SweepResult& table);

    /// Both are for measures that have a middle.
    double middle(std::size_t row, std::size_t column) const {
        return measure(row, column, middle_);
    }
    const std::string& name_of_middle(std::size_t column) const {
        return table_.names[place_of(column, middle_)];
    }
    /// Fills the figure's panels, against time or against one of the varied names.
    void draw(Figure& figure, std::optional<std::size_t> against) const;
    /// What the curves and bands stand for.
    std::string title() const;

private:
    /// The rows that make one curve.
    struct Series {
        std::string name;
        std::vector<std::size_t> rows;
    };

    double cell(std::size_t row, std::size_t place) const {
        return table_.values[row * table_.names.size() + place];
    }
    std::size_t place_of(std::size_t column, std::size_t which) const {
        return first_measure_ + column * measures_.count() + which;
    }
    double measure(std::size_t row, std::size_t column, std::size_t which) const {
        return cell(row, place_of(column, which));
    }
    /// Counted from the outermost.
    std::pair<double, double> band(std::size_t row, std::size_t column, std::size_t depth) const;
    std::size_t band_count() const;

    std::vector<Series> series_along(std::size_t axis) const;
    void draw_series(Figure::Panel& panel, std::size_t column, const Series& series,
                     std::size_t axis, std::size_t bands) const;
    void draw_paths(Figure::Panel& panel, std::size_t column) const;

    const Sweep::Plan& plan_;
    const Measures& measures_;
    const SweepResult& table_;
    std::size_t time_place_;
    std::size_t first_measure_;
    std::vector<std::size_t> quantiles_; // Among a column's measures, from the lowest up.
    std::size_t middle_ = 0;
};

} // namespace odewire::sweep
