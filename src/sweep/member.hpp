// A run's place in a sweep: its values, and the record that it leaves.
#pragma once

#include "run/run.hpp"
#include "sweep/extremes.hpp"
#include "sweep/plan.hpp"

namespace odewire::sweep {

/// What a run leaves behind.
struct Record {
    std::vector<double> rows;
    std::string failure; ///< Empty if there was none.
    std::vector<RunWarning> warnings;
    std::vector<RunEvent> events;
};

/// Serves one run after another. A failure ends the run, and becomes its record.
class Member final : private run::Sink {
public:
    /// It asks `go_on` after each millisecond or so of work, which may be in the middle of a step.
    Member(const Sweep::Plan& plan, std::function<bool()> go_on);

    void start(std::size_t number, Record& record, Stats& stats);
    /// False if the run is over, and then `end` is due.
    bool begin_attempt() {
        if (!failed_ && !integrator().finished()) {
            guarded([&] { run_.begin_attempt(); });
            return !failed_;
        }
        return false;
    }
    /// The two halves of the end of an attempt that was made in lanes.
    void judge() {
        guarded([&] { verdict_ = run_.judge(); });
    }
    void finish_attempt() {
        if (!failed_) {
            guarded([&] { run_.finish_attempt(verdict_); });
        }
    }
    void attempt_alone() {
        guarded([&] { run_.attempt(); });
    }
    void end();

    solve::Integrator& integrator() { return run_.integrator(); }
    const std::shared_ptr<const run::Compiled>& compiled() const { return run_.compiled(); }

private:
    template <class Action> void guarded(Action action) {
        try {
            action();
        } catch (...) {
            note_exception();
        }
    }
    void note_exception();
    /// Whether a time is past the transient.
    bool counts(double t);
    run::Instance instantiate();
    void set_up();
    void finish();
    void fail(std::string reason, double time);

    void row(std::span<const double> values) override;
    bool wants_segments() const override { return plan_.options.extremes; }
    void segment(const solve::Segment& segment) override;
    void event(std::size_t index, double t, const double* y) override;
    bool wants_event_records() const override { return plan_.options.events; }
    void warning(std::string_view topic, const std::string& text) override;
    bool should_go_on(double /*t*/) override { return go_on_(); }

    const Sweep::Plan& plan_;
    std::function<bool()> go_on_;
    Options options_;
    std::vector<double*> settings_; // Into `options_`, in the design's order.
    run::Instance instance_;
    std::optional<std::size_t> point_; // Of that instance, which all its runs share.
    std::shared_ptr<const run::Compiled> owner_of_columns_;
    std::shared_ptr<const run::Columns> columns_;
    run::Run run_;
    solve::Verdict verdict_;

    std::size_t number_ = 0;
    Record* record_ = nullptr;
    Stats* stats_ = nullptr;  // Null until the run is set up.
    std::vector<double> row_; // As long as the plan's names.
    std::vector<double> state_;
    Extremes extremes_;
    double first_event_ = 0;
    bool failed_ = false;
};

} // namespace odewire::sweep
