// One run of a sweep: from its number to its rows.
#pragma once

#include <optional>

#include "run/compiled.hpp"
#include "run/rows.hpp"
#include "solve/driver/integrator.hpp"
#include "sweep/extremes.hpp"
#include "sweep/plan.hpp"

namespace odewire::sweep {

/// What a run leaves behind.
struct Record {
    std::vector<double> rows;
    std::string failure; ///< Empty if there was none.
};

/// Serves one run after another. A failure ends the run, and becomes its record.
class Member final : private solve::Listener {
public:
    explicit Member(const Sweep::Plan& plan);

    void start(std::size_t number, Record& record, Stats& stats);
    /// False if the run is over, and then `end` is due.
    bool begin_attempt() {
        if (!failed_ && !integrator_->finished()) {
            guarded([&] { integrator_->begin_attempt(); });
            return !failed_;
        }
        return false;
    }
    void finish_attempt(solve::Verdict verdict) {
        guarded([&] { integrator_->finish_attempt(verdict); });
    }
    void attempt_alone() {
        guarded([&] {
            integrator_->attempt();
            integrator_->finish_attempt();
        });
    }
    void end();

    solve::Integrator& integrator() { return *integrator_; }
    const std::shared_ptr<const run::Compiled>& compiled() const { return compiled_; }
    /// Whether a millisecond or so of work has passed since the last `rest`.
    bool has_worked_long() const { return worked_long_; }
    void rest() { worked_long_ = false; }

private:
    template <class Action> void guarded(Action action) {
        try {
            action();
        } catch (...) {
            note_exception();
        }
    }
    void note_exception();
    void set_up();
    void finish();
    void fail(std::string reason);
    void fill_columns(double t, const double* y);
    void add_row(double t, const double* y);

    double sample(double t, const double* y) override;
    void step(double t, const double* y) override;
    void segment(const solve::Segment& segment) override;
    void event(std::size_t index, double t, const double* y) override;
    bool should_go_on(double t) override;

    const Sweep::Plan& plan_;
    Options options_;
    std::vector<double*> settings_; // Into `options_`, in the design's order.
    std::shared_ptr<const run::Compiled> compiled_;
    std::shared_ptr<const run::Columns> columns_;

    Record* record_ = nullptr;
    Stats* stats_ = nullptr;
    std::optional<run::RowTimes> times_;
    std::optional<solve::Integrator> integrator_;
    std::vector<double> row_; // As long as the plan's names.
    std::vector<double> state_;
    Extremes extremes_;
    double last_row_time_ = 0;
    double first_event_ = 0;
    bool failed_ = false;
    bool worked_long_ = false;
};

} // namespace odewire::sweep
