#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "sweep/plan.hpp"
#include "sweep/quantiles.hpp"
#include "sweep/tally.hpp"

namespace odewire {
namespace sweep {
namespace {

/// Shared among the times and columns. About 32 bytes each.
constexpr std::size_t bucket_budget = 2'000'000;
constexpr std::size_t fewest_buckets = 256;

/// The distribution of each column at each time.
class Bands {
public:
    explicit Bands(const Sweep::Plan& plan)
        : plan_(plan), columns_(plan.names.size() - plan.time_column - 1),
          runs_at_(plan.times.size()) {
        const std::size_t cells = std::max<std::size_t>(plan.times.size() * columns_, 1);
        cells_.assign(cells, Quantiles(std::max(bucket_budget / cells, fewest_buckets)));
    }

    void add(const SweepResult& batch) {
        auto failure = batch.failures.begin();
        double run = -1;
        std::size_t next = 0; // Among the times.
        for (std::size_t r = 0; r < batch.rows(); ++r) {
            const double* row = &batch.values[r * batch.names.size()];
            next = std::exchange(run, row[0]) == row[0] ? next : 0;
            if (failure != batch.failures.end() && static_cast<double>(failure->run) == run) {
                ++failure;
            } else if (next < plan_.times.size() && row[plan_.time_column] == plan_.times[next]) {
                // Any other row is the last of a run that an event has stopped.
                add_row(next++, row + plan_.time_column + 1);
            }
        }
    }

    void write(SweepResult& result) {
        result.names = {plan_.names[plan_.time_column], "runs"};
        for (std::size_t j = 0; j < columns_; ++j) {
            for (const double fraction : plan_.options.quantiles) {
                result.names.push_back(
                    fmt::format("{}_q{}", plan_.names[plan_.time_column + 1 + j], fraction));
            }
        }
        bool exact = true;
        for (std::size_t i = 0; i < plan_.times.size(); ++i) {
            result.values.push_back(plan_.times[i]);
            result.values.push_back(static_cast<double>(runs_at_[i]));
            for (Quantiles& cell : std::span(cells_).subspan(i * columns_, columns_)) {
                cell.settle();
                exact = exact && cell.exact();
                for (const double fraction : plan_.options.quantiles) {
                    result.values.push_back(cell.at(fraction));
                }
            }
        }
        if (!exact) {
            result.warnings.emplace_back("to bound their memory, these quantiles are interpolated "
                                         "in a fine histogram; fewer times would make them exact");
        }
    }

private:
    void add_row(std::size_t time, const double* values) {
        ++runs_at_[time];
        for (std::size_t j = 0; j < columns_; ++j) {
            cells_[time * columns_ + j].add(values[j]);
        }
    }

    const Sweep::Plan& plan_;
    std::size_t columns_;
    std::vector<std::size_t> runs_at_;
    std::vector<Quantiles> cells_;
};

} // namespace
} // namespace sweep

struct SweepCollector::State {
    Sweep sweep;
    std::optional<sweep::Bands> bands;
    std::map<std::size_t, SweepResult> stretches; // Of consecutive runs, by the first.
};

SweepCollector::SweepCollector(const Sweep& sweep) : state_(new State{sweep, {}, {}}) {
    if (!sweep.options().quantiles.empty()) {
        state_->bands.emplace(sweep.plan());
    }
}

SweepCollector::SweepCollector(SweepCollector&&) noexcept = default;
SweepCollector& SweepCollector::operator=(SweepCollector&&) noexcept = default;
SweepCollector::~SweepCollector() = default;

void SweepCollector::add(const SweepResult& batch) {
    if (batch.names != state_->sweep.names() || batch.runs.first > batch.runs.last ||
        batch.runs.last > state_->sweep.runs().last) {
        throw ModelError("this batch of runs belongs to another sweep");
    }
    if (batch.runs.size() == 0) {
        return;
    }
    auto& stretches = state_->stretches;
    const auto after = stretches.lower_bound(batch.runs.last);
    SweepResult* before = after == stretches.begin() ? nullptr : &std::prev(after)->second;
    if (before != nullptr && before->runs.last > batch.runs.first) {
        throw ModelError(
            fmt::format("run {} was added twice", std::max(batch.runs.first, before->runs.first)));
    }
    if (before == nullptr || before->runs.last < batch.runs.first) {
        before = &stretches[batch.runs.first];
        before->runs = {batch.runs.first, batch.runs.first};
    }
    if (state_->bands) {
        state_->bands->add(batch);
        sweep::append_notes(*before, batch);
    } else {
        sweep::append(*before, batch);
    }
}

SweepResult SweepCollector::result() const {
    SweepResult whole{.names = state_->sweep.names()};
    if (!state_->stretches.empty()) {
        whole.runs.first = whole.runs.last = state_->stretches.begin()->first;
    }
    for (const auto& [first, stretch] : state_->stretches) {
        if (first != whole.runs.last) {
            throw ModelError(fmt::format("runs {} to {} are missing", whole.runs.last, first - 1));
        }
        sweep::append(whole, stretch);
    }
    sweep::summarise(whole);
    if (state_->bands) {
        state_->bands->write(whole);
    }
    return whole;
}

} // namespace odewire
