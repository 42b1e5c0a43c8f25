#include "run/collect.hpp"

#include <algorithm>

#include "odewire/error.hpp"
#include "run/fill_in.hpp"
#include "run/result_data.hpp"
#include "run/run.hpp"
#include "run/trajectory.hpp"

namespace odewire::run {
namespace {

/// A lone run, which reports to an observer. It keeps a view of the options and the observer.
class Observed final : private Sink {
public:
    Observed(const Instance& instance, const Options& options, const Observer& observer,
             std::shared_ptr<const Columns> columns = nullptr, bool fills_in = false)
        : options_(options), observer_(observer), fills_in_(fills_in),
          columns_(columns ? std::move(columns) : instance.compiled->columns_for(options)),
          trajectory_(options.dense ? std::make_shared<Trajectory>(instance.compiled, columns_)
                                    : nullptr),
          run_(options, *this) {
        run_.reset(instance, columns_);
    }

    void run() {
        if (observer_.warning) {
            for (const std::string& text : run_.compiled()->warnings()) {
                observer_.warning(text);
            }
        }
        if (observer_.header) {
            observer_.header(columns_->names());
        }
        run_.integrate();
        run_.finish();
    }

    const std::shared_ptr<const Columns>& columns() const { return columns_; }

    // These two are for after the run, however it ended.
    Stats take_stats() {
        Stats stats = std::move(run_.integrator().workspace().stats);
        stats.solve_seconds = stopwatch_.seconds();
        stats.build_seconds = run_.compiled()->build_seconds();
        stats.backend = run_.compiled()->backend();
        return stats;
    }

    /// Null without `Options::dense`.
    std::shared_ptr<const Trajectory> take_trajectory() {
        if (trajectory_) {
            trajectory_->close(run_.integrator());
        }
        return std::move(trajectory_);
    }

private:
    void row(std::span<const double> values) override {
        if (observer_.row) {
            observer_.row(values);
        }
    }

    bool wants_segments() const override { return options_.dense || fills_in_; }

    /// A step whose size was given stays whole.
    void fill_in(const solve::Segment& segment) {
        const solve::Workspace& w = run_.integrator().workspace();
        const double size = std::abs(segment.step);
        if (size == options_.limits.first || size >= options_.limits.largest * (1 - 1e-9)) {
            return;
        }
        const std::size_t pieces = pieces_to_draw(segment, w);
        state_.resize(w.size);
        const double piece = (segment.to - segment.from) / static_cast<double>(pieces);
        for (std::size_t k = 1; k < pieces; ++k) {
            const double t = segment.from + static_cast<double>(k) * piece;
            if (t != segment.from && t != segment.to) {
                segment.evaluate(t, state_.data());
                run_.step(t, state_.data());
            }
        }
    }

    void segment(const solve::Segment& segment) override {
        if (fills_in_) {
            fill_in(segment);
        }
        if (!trajectory_) {
            return;
        }
        trajectory_->add(segment, run_.integrator());
        if (trajectory_->numbers() > most_numbers_kept) {
            throw SolveError("the dense solution has outgrown 2 GB; ask for rows instead",
                             segment.from);
        }
    }

    void event(std::size_t index, double t, const double* y) override {
        if (observer_.event) {
            observer_.event(run_.event_record(index, t, y));
        }
    }

    bool wants_event_records() const override { return static_cast<bool>(observer_.event); }

    void warning(std::string_view /*topic*/, const std::string& text) override {
        if (observer_.warning) {
            observer_.warning(text);
        }
    }

    bool should_go_on(double t) override {
        const solve::Settings& settings = run_.integrator().settings();
        const double length = settings.to - settings.from;
        return !options_.progress ||
               options_.progress(length == 0 ? 1 : (t - settings.from) / length);
    }

    Stopwatch stopwatch_;
    const Options& options_;
    const Observer& observer_;
    bool fills_in_;
    std::vector<double> state_;
    std::shared_ptr<const Columns> columns_;
    std::shared_ptr<Trajectory> trajectory_;
    Run run_;
};

/// Keeps a run for a Result, up to a limit on its size.
class Collector {
public:
    explicit Collector(std::vector<std::string> warnings) { data_->warnings = std::move(warnings); }

    Observer observer() {
        return {.row =
                    [this](std::span<const double> row) {
                        count(row.size(), row[0]);
                        data_->values.insert(data_->values.end(), row.begin(), row.end());
                    },
                .event =
                    [this](const EventRecord& event) {
                        count(numbers_in(event), event.time);
                        data_->events.push_back(event);
                    },
                .warning = [this](const std::string& text) { data_->warnings.push_back(text); }};
    }

    void reserve(std::size_t numbers) {
        data_->values.reserve(std::min(numbers, most_numbers_kept));
    }

    Result result(Observed& observed) {
        data_->names = {observed.columns(), &observed.columns()->names()};
        data_->stats = observed.take_stats();
        if (const auto trajectory = observed.take_trajectory()) {
            data_->dense = [trajectory](double time) { return (*trajectory)(time); };
        }
        return Result(data_);
    }

private:
    void count(std::size_t numbers, double time) {
        numbers_ += numbers;
        if (numbers_ > most_numbers_kept) {
            numbers_ = 0;
            throw SolveError("the result has outgrown 2 GB; ask for fewer rows or columns, or "
                             "stream them",
                             time);
        }
    }

    std::shared_ptr<Result::Data> data_ = std::make_shared<Result::Data>();
    std::size_t numbers_ = 0;
};

} // namespace

Result collect(const Instance& instance, const Options& options, std::vector<std::string> warnings,
               bool fills_in) {
    Collector collector(std::move(warnings));
    const Observer observer = collector.observer();
    Observed observed(instance, options, observer, nullptr, fills_in);
    collector.reserve(options.at.size() * observed.columns()->names().size());
    const auto partial = [&] { return std::make_shared<Result>(collector.result(observed)); };
    try {
        observed.run();
    } catch (const Interrupted& error) {
        throw Interrupted(error.what(), error.time(), partial());
    } catch (const SolveError& error) {
        throw SolveError(error.what(), error.time(), partial());
    }
    return collector.result(observed);
}

Stats stream(const Instance& instance, const Options& options, const Observer& observer,
             std::shared_ptr<const Columns> columns) {
    Observed observed(instance, options, observer, std::move(columns));
    observed.run();
    return observed.take_stats();
}

} // namespace odewire::run
