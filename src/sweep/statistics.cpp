#include "sweep/statistics.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include <fmt/format.h>

#include "sweep/rows.hpp"

namespace odewire::sweep {
namespace {

/// Shared among the times and columns. About 32 bytes each.
constexpr std::size_t bucket_budget = 2'000'000;
constexpr std::size_t fewest_buckets = 256;
constexpr std::size_t most_sample_paths = 20;
constexpr std::size_t most_numbers_in_paths = 2'000'000;

void erase_column(SweepResult& result, std::size_t column) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < result.values.size(); ++i) {
        if (i % result.names.size() != column) {
            result.values[kept++] = result.values[i];
        }
    }
    result.values.resize(kept);
    result.names.erase(result.names.begin() + static_cast<std::ptrdiff_t>(column));
}

} // namespace

Measures Measures::asked_for(const Sweep::Plan& plan) {
    return {plan.options.summary, plan.options.quantiles, plan.columns()};
}

Statistics::Statistics(const Sweep::Plan& plan, Measures measures)
    : plan_(plan), measures_(std::move(measures)),
      runs_per_point_(plan.options.runs > 0 ? plan.options.runs : plan.design.runs()) {
    if (plan.design.names().empty()) {
        paths_wanted_ = std::min(most_sample_paths,
                                 most_numbers_in_paths / (plan.rows_per_run * plan.names.size()));
    }
}

void Statistics::add(const SweepResult& batch) {
    for_each_run(batch, [&](std::size_t run, std::span<const double> rows,
                            const RunFailure* failure) { add_run(run, rows, failure != nullptr); });
}

void Statistics::add_run(std::size_t run, std::span<const double> rows, bool failed) {
    if (paths_.size() < paths_wanted_ || (!paths_.empty() && run < paths_.rbegin()->first)) {
        paths_[run].assign(rows.begin(), rows.end());
        if (paths_.size() > paths_wanted_) {
            paths_.erase(std::prev(paths_.end()));
        }
    }

    // The last row of a run that failed or was stopped is at the time of that.
    const std::size_t width = plan_.names.size();
    const std::size_t usable = std::min(rows.size() / width - (failed ? 1 : 0), plan_.times.size());
    std::size_t reach = 0;
    values_.clear();
    for (; reach < usable && rows[reach * width + plan_.time_column] == plan_.times[reach];
         ++reach) {
        for (const double value :
             rows.subspan(reach * width + plan_.time_column + 1, measures_.columns)) {
            values_.push_back(value);
        }
    }
    ++runs_;
    ended_early_ += reach < plan_.times.size() ? 1 : 0;

    const std::size_t index = run / runs_per_point_;
    Point& point = open_[index];
    if (point.runs == 0) {
        const std::size_t cells = std::max<std::size_t>(plan_.times.size() * measures_.columns, 1);
        point.runs_by_reach.resize(plan_.times.size() + 1);
        point.quantiles.assign(measures_.quantiles.empty() ? 0 : cells,
                               Quantiles(std::max(bucket_budget / cells, fewest_buckets)));
    }
    ++point.runs_by_reach[reach];
    if (measures_.summary) {
        point.moments.add(run % runs_per_point_, values_);
    }
    for (std::size_t i = 0; i < std::min(values_.size(), point.quantiles.size()); ++i) {
        point.quantiles[i].add(values_[i]);
    }
    if (++point.runs == runs_per_point_) {
        rows_[index] = rows_of(index, point);
        open_.erase(index);
    }
}

std::vector<double> Statistics::rows_of(std::size_t index, Point& point) {
    std::vector<double> varied(plan_.options.runs > 0 ? plan_.design.names().size() : 0);
    if (!varied.empty()) {
        plan_.design.fill(index * runs_per_point_, varied);
    }
    std::vector<Moments::Cell> moments = point.moments.cells();
    moments.resize(plan_.times.size() * measures_.columns,
                   {.centre = std::numeric_limits<double>::quiet_NaN()});
    std::vector<double> rows;
    std::size_t runs = point.runs;
    for (std::size_t i = 0; i < plan_.times.size(); ++i) {
        runs -= point.runs_by_reach[i];
        rows.insert(rows.end(), varied.begin(), varied.end());
        rows.insert(rows.end(), {plan_.times[i], static_cast<double>(runs)});
        for (std::size_t cell = i * measures_.columns; cell < (i + 1) * measures_.columns; ++cell) {
            if (measures_.summary) {
                rows.insert(rows.end(), {moments[cell].mean(), moments[cell].deviation()});
            }
            if (!point.quantiles.empty()) {
                point.quantiles[cell].settle();
                exact_ = exact_ && point.quantiles[cell].exact();
            }
            for (const double fraction : measures_.quantiles) {
                rows.push_back(point.quantiles[cell].at(fraction));
            }
        }
    }
    return rows;
}

std::vector<std::string> Statistics::names() const {
    std::vector<std::string> names;
    std::set<std::string> taken;
    const auto add = [&](std::string name) {
        make_distinct(name, taken);
        names.push_back(std::move(name));
    };
    for (std::size_t j = plan_.options.runs > 0 ? 1 : plan_.time_column; j <= plan_.time_column;
         ++j) {
        add(plan_.names[j]);
    }
    add("runs");
    for (const std::string& name :
         std::span(plan_.names).subspan(plan_.time_column + 1, measures_.columns)) {
        if (measures_.summary) {
            add(name + "_mean");
            add(name + "_sd");
        }
        for (const double fraction : measures_.quantiles) {
            add(fmt::format("{}_q{}", name, fraction));
        }
    }
    return names;
}

void Statistics::write(SweepResult& result) {
    for (auto& [index, point] : open_) {
        rows_[index] = rows_of(index, point);
    }
    result.names = names();
    for (const auto& point : rows_) {
        result.values.insert(result.values.end(), point.second.begin(), point.second.end());
    }
    for (const auto& path : paths_) {
        result.paths.insert(result.paths.end(), path.second.begin(), path.second.end());
    }
    if (plan_.design.names().empty() && measures_.quantiles.empty() &&
        runs_ - ended_early_ == plan_.design.runs()) {
        erase_column(result, 1); // Every row counts all the runs that were asked for.
    }

    if (ended_early_ > 0 && (measures_.summary || plan_.options.runs > 0)) {
        result.warnings.push_back(fmt::format(
            "{} of {} runs failed or were stopped before the last row. From then on the "
            "statistics are of the others alone, and may be biased; the column 'runs' counts those",
            ended_early_, runs_));
    }
    if (!exact_) {
        result.warnings.emplace_back("to bound their memory, these quantiles are interpolated in a "
                                     "fine histogram; fewer times would make them exact");
    }
}

} // namespace odewire::sweep
