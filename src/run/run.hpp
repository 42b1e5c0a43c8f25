// One run: from options to rows.
#pragma once

#include "odewire/result.hpp"
#include "run/rows.hpp"
#include "run/trajectory.hpp"

namespace odewire::run {

/// Fills a row at a point of a run. Returns the message for a column that is undefined, or nothing.
std::string fill_row(const model::System& system, const Columns& columns,
                     solve::Integrator& integrator, double t, const double* y,
                     std::span<double> row);

/// Turns what the driver reports into what an observer expects.
class Simulation : private solve::Listener {
public:
    /// Throws ModelError for a bad option. It keeps a view of the options and the observer.
    Simulation(const Instance& instance, const Options& options, const Observer& observer,
               std::shared_ptr<const Columns> columns = nullptr);

    /// Throws SolveError, after a last row at the time of failure.
    void run();

    const std::shared_ptr<const Columns>& columns() const { return columns_; }
    Stats stats();
    /// Null without `Options::dense`.
    const std::shared_ptr<Trajectory>& trajectory() const { return trajectory_; }

private:
    solve::Settings reporting_settings(const Instance& instance);
    void write_row(double t, const double* y, bool checked);

    void finish(bool early);

    double sample(double t, const double* y) override;
    void step(double t, const double* y) override;
    void segment(const solve::Segment& segment) override;
    void event(std::size_t index, double t, const double* y) override;
    void pile_up(std::size_t index, double t) override;
    bool should_go_on(double t) override;

    Stopwatch stopwatch_;
    std::shared_ptr<const Compiled> compiled_;
    const Options& options_;
    const Observer& observer_;
    RowTimes times_;
    std::shared_ptr<const Columns> columns_;
    std::shared_ptr<Trajectory> trajectory_;
    solve::Integrator integrator_;
    std::vector<double> row_;
    std::size_t numbers_since_poll_ = 0;
    bool piled_up_ = false;
};

/// A run that keeps what it finds may hold this many numbers.
constexpr std::size_t most_numbers_kept = 250'000'000;

} // namespace odewire::run
