// Means, deviations and quantiles, in place of the runs' rows.
#pragma once

#include <map>

#include "sweep/moments.hpp"
#include "sweep/plan.hpp"
#include "sweep/quantiles.hpp"

namespace odewire::sweep {

/// What is worked out for each of the first `columns` columns, in this order.
struct Measures {
    static Measures asked_for(const Sweep::Plan& plan);

    /// Their number for one column.
    std::size_t count() const { return (summary ? 2 : 0) + quantiles.size(); }
    /// It is the middle quantile, if their number is odd, or else the mean.
    bool has_middle() const { return summary || quantiles.size() % 2 == 1; }

    bool summary = false;
    std::vector<double> quantiles{};
    std::size_t columns = 0;
};

/// Takes batches in any order, and keeps no rows but those of a few paths. A run counts at each of
/// the plan's times that it reached. Each point of an ensemble has rows of its own, and any other
/// sweep is one point.
class Statistics {
public:
    /// Keeps a reference to the plan.
    Statistics(const Sweep::Plan& plan, Measures measures);

    void add(const SweepResult& batch);
    std::size_t runs() const { return runs_; }
    /// Sets the names, the values and the paths, and adds warnings.
    void write(SweepResult& result);

private:
    struct Point {
        std::size_t runs = 0;
        std::vector<std::size_t> runs_by_reach; // How many have each number of the times.
        Moments moments;
        std::vector<Quantiles> quantiles;
    };

    void add_run(std::size_t run, std::span<const double> rows, bool failed);
    std::vector<double> rows_of(std::size_t index, Point& point);
    std::vector<std::string> names() const;

    const Sweep::Plan& plan_;
    Measures measures_;
    std::size_t runs_per_point_;
    std::size_t paths_wanted_ = 0;

    std::map<std::size_t, Point> open_;
    std::map<std::size_t, std::vector<double>> rows_;  // By point.
    std::map<std::size_t, std::vector<double>> paths_; // By run.
    std::size_t runs_ = 0;
    std::size_t ended_early_ = 0;
    bool exact_ = true;
    std::vector<double> values_; // Of one run.
};

} // namespace odewire::sweep
