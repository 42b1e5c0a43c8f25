#pragma once

#include <optional>

#include "plot/plotter.hpp"
#include "present.hpp"
#include "progress.hpp"
#include "run/rows.hpp"

namespace odewire::cli {

/// The picture of `run --plot`, drawn from the rows on their way to the output.
class RunPlot {
public:
    static OptionGroup options();

    /// Asks the run for the columns and the extra rows that the picture needs.
    RunPlot(const Arguments& arguments, const Model& model, Options& shared);

    /// Whether the picture takes the place of the rows on standard output.
    bool replaces_rows() const { return replaces_rows_; }
    ReportFile* page() const { return target_.page(); }
    /// An observer that hands on to `next` all that the user asked for.
    Observer before(Observer next);
    /// Hands on the run's last row, if that is still held back.
    void end_rows();
    void draw(Progress& progress);

private:
    Observer observer();
    void row(std::span<const double> values);

    const Model& model_;
    PlotTarget target_;
    PlotOptions style_;
    bool replaces_rows_;
    std::optional<Options> own_run_;    // If the picture is not drawn from the run of the rows.
    std::optional<run::RowTimes> grid_; // Of the finer rows, if the picture has asked for them.
    double grid_time_ = 0;
    std::size_t grid_rows_ = 0;
    double handed_time_ = solve::never;
    std::vector<double> held_; // The latest row, in case it is the last.
    Observer next_;
    std::optional<drawing::Plotter> plotter_;
};

} // namespace odewire::cli
