// One run, alone or in a sweep: from an instance to rows, events and warnings.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "odewire/result.hpp"
#include "run/compiled.hpp"
#include "run/rows.hpp"

namespace odewire::solve {
class Saltation;
class Tangents;
} // namespace odewire::solve

namespace odewire::run {

/// A run that keeps what it finds may hold this many numbers.
constexpr std::size_t most_numbers_kept = 250'000'000;

/// What a record counts for towards that.
inline std::size_t numbers_in(const EventRecord& event) {
    return event.state.size() + 2 * event.after.size() + 20;
}

/// "cell[3]", "i = 3", or nothing for an event that is the only one of its kind.
std::string instance_name(const model::Event& event);

/// Throws ModelError if the system's runs can give a sink no segments.
void require_segments(const model::System& system);

/// Receives what a run finds. Throwing SolveError ends the run.
class Sink {
public:
    virtual ~Sink() = default;

    /// Time, then the columns.
    virtual void row(std::span<const double> values) = 0;
    virtual bool wants_segments() const = 0;
    virtual void segment(const solve::Segment& segment) = 0;
    virtual void event(std::size_t index, double t, const double* y) = 0;
    /// Whether `event` will ask for `Run::event_record`.
    virtual bool wants_event_records() const { return false; }
    /// Once a run for each topic. A topic is the same in all runs, so a sweep can count by it.
    virtual void warning(std::string_view topic, const std::string& text) = 0;
    /// Asked every millisecond or so.
    virtual bool should_go_on(double t) = 0;
};

/// A run is `reset`, `start`, attempts until its integrator is finished, and `finish`. One that
/// cannot go on throws SolveError, after a last row at the time of failure.
class Run final : private solve::Listener {
public:
    /// It keeps a view of both.
    Run(const Options& options, Sink& sink) : options_(options), sink_(sink) {}

    /// Prepares another run, under the options as they now are. Throws ModelError for a bad one.
    /// A follower observes each row. Columns that have derivatives bring their own.
    void reset(Instance instance, const std::shared_ptr<const Columns>& columns,
               solve::Saltation* follower = nullptr);

    /// All of `start` and the attempts.
    void integrate() {
        explaining([&] { integrator_->run(); });
    }
    void start() {
        explaining([&] { integrator_->start(); });
    }
    void begin_attempt() {
        explaining([&] { integrator_->begin_attempt(); });
    }
    /// Makes the attempt and finishes it.
    void attempt() {
        explaining([&] {
            integrator_->attempt();
            integrator_->finish_attempt();
        });
    }
    /// The two halves of finishing an attempt that was made in lanes.
    solve::Verdict judge() {
        solve::Verdict verdict;
        explaining([&] { verdict = integrator_->judge(); });
        return verdict;
    }
    void finish_attempt(solve::Verdict verdict) {
        explaining([&] { integrator_->finish_attempt(verdict); });
    }
    /// Adds a last row if an event has stopped the run. Says so if a column is undefined there.
    std::string finish();

    /// The columns after time, at a point of the present step. They last until the next row.
    std::span<const double> columns_at(double t, const double* y);

    /// The event that the sink is being told of.
    EventRecord event_record(std::size_t index, double t, const double* y);
    /// Adds a row at a point of the present step, unless the last row is there.
    void step(double t, const double* y) override;

    solve::Integrator& integrator() { return *integrator_; }
    const std::shared_ptr<const Compiled>& compiled() const { return compiled_; }

private:
    template <class Action> void explaining(Action action) {
        try {
            action();
        } catch (const solve::Failure& failure) {
            fail(failure);
        }
    }
    [[noreturn]] void fail(const solve::Failure& failure);

    // These return the message for a column that is undefined, or nothing.
    std::vector<double> written_state(double t, const double* y);
    std::string fill_row(double t, const double* y);
    std::string fill_values(double t, const double*& y);
    std::string write_row(double t, const double* y);
    std::string write_last_row();
    bool fill_in_limits();
    void fill_derivatives(double t);

    /// Every warning that arises during a run passes here.
    void warn(std::string_view topic, const std::string& text);

    double sample(double t, const double* y) override;
    void segment(const solve::Segment& segment) override { sink_.segment(segment); }
    void before_event(double t, const double* y) override;
    void event(std::size_t index, double t, const double* y) override { sink_.event(index, t, y); }
    void pile_up(std::size_t index, double t) override;
    void doubt(const solve::Doubt& doubt) override;
    bool should_go_on(double t) override;

    const Options& options_;
    Sink& sink_;
    std::shared_ptr<const Compiled> compiled_;
    std::shared_ptr<const Columns> columns_;
    std::optional<RowTimes> times_;
    std::shared_ptr<solve::Tangents> tangents_;
    solve::Saltation* follower_ = nullptr;
    std::optional<solve::Integrator> integrator_;
    std::vector<double> row_;
    std::vector<double> before_event_; // The columns after time.
    std::vector<double> lifted_;
    double last_row_time_ = solve::never;
    std::size_t numbers_since_poll_ = 0;
    std::vector<std::string> topics_warned_of_;
};

} // namespace odewire::run
