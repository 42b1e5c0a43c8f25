#pragma once

#include "run/family.hpp"
#include "solve/driver/integrator.hpp"

namespace odewire::run {

/// The times of a run's rows, one after another, in constant memory.
class RowTimes {
public:
    /// Throws ModelError for options that contradict each other or the span. It keeps a view of
    /// `options.at`.
    RowTimes(const Options& options, const Instance& instance);

    /// NaN after the last, and always if the rows are the steps.
    double next();
    bool each_step() const { return each_step_; }
    /// Tells the driver which rows to report, and takes the first.
    void request(solve::Settings& settings);

private:
    void take_listed(const Options& options);
    void take_logarithmic(const Instance& instance);

    double from_;
    double to_;
    std::span<const double> listed_;
    std::optional<solve::Grid> grid_;
    bool logarithmic_ = false;
    double log_origin_ = 0; // Times are this plus or minus ten to the grid's power.
    std::int64_t count_ = 0;
    std::int64_t position_ = 0;
    bool each_step_ = false;
    bool any_inside_ = false; // Between the span's ends.
};

} // namespace odewire::run
