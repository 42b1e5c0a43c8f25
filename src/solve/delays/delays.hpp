// A run's delays, as the driver sees them, after Bellen and Zennaro, Numerical Methods for Delay
// Differential Equations (2003). A model without any has no Delays.
#pragma once

#include <memory>

#include "solve/delays/history.hpp"
#include "solve/jumps/jumps.hpp"

namespace odewire::solve {

/// Keeps the history, stops the run wherever a lag meets a jump in it, and keeps a step from
/// leaping what once took many. A stop goes: `turn`, the events, `note_stop`.
class Delays final : public Safeguard {
public:
    struct Needs {
        bool adaptive;
        bool keeps_all; ///< The past will be read after the run, so none of it may be forgotten.
    };

    /// Before anything evaluates the model.
    Delays(const Scene& scene, Needs needs);
    /// Null if the model has none.
    void work_with(Jumps* jumps) { jumps_ = jumps; }

    std::shared_ptr<const History> history() const { return history_; }

    void restart(std::span<double> rates) override;
    double prepare(double size) override;
    Allowance allowance() const override { return {.steps = 0, .retries = 0}; }
    /// Cuts the step where a varying lag leaves its epoch.
    Refusal inspect(Step& step) override;

    /// A multistep method reads its own prediction, which is of its order, and so does not iterate.
    void set_iterating(bool iterates) { iterates_ = iterates; }
    /// Whether the latest attempt has read from its own stretch of time.
    bool overlaps() const;
    /// Makes such an attempt again, each time on its last course, until that no longer changes.
    /// False if it will not settle.
    bool settle(const std::function<void(Polynomial&)>& interpolate,
                const std::function<void()>& attempt);
    /// Adds a step that stands. It may yet cut it, with a failure.
    void record(Step& step);

    /// The next time at which a fixed lag meets a jump, or `target` if that is as soon.
    double next_stop(double target) const;
    /// Moves the lags on at a stop. Returns whether the steppers must start afresh.
    bool turn(bool discontinuous);
    /// Notes the jump, if there is one here.
    void note_stop(bool discontinuous);

private:
    struct Course {
        double delay = never; ///< NaN if it varies.
        double time = 0;      ///< Where it reads at the start of the present step.
        double speed = 1;     ///< Of that time, over the last step.

        bool varies() const { return std::isnan(delay); }
    };
    struct Jump {
        static constexpr int smooth = 1000;

        int order = smooth;
        int generation = smooth;
    };

    double value_of(std::size_t column, const double* y) const;
    void read_times(double t, const double* y);
    void read_times(const Segment& segment, double t);
    void guess(const Polynomial& polynomial);
    void guess_line(const double* rates);
    void set_near(std::size_t lag, bool near);

    double change_of_guess();

    bool is_tracked(Jump jump) const;
    Jump seat_lags();
    double mending_of(std::size_t column) const;
    void follow_jump(bool discontinuous);
    double limit_of(std::size_t lag) const;
    bool stay_in_epochs() const;
    double first_exit(const Segment& segment);
    std::optional<std::size_t> first_ahead(double t, const double* y);
    void forget(double from);

    const Recollection& compiled_;
    const Lags& lags_;
    Needs needs_;
    Jumps* jumps_ = nullptr;
    std::vector<double> last_values_; // Of the columns, as the history has them now.
    std::shared_ptr<History> history_;
    std::span<History::Window> windows_;
    std::vector<Course> courses_;
    int generations_ = 0;
    Jump pending_; // What the lags have brought back at this stop.
    double own_cut_ = never;
    int crossings_in_place_ = 0;
    bool iterates_ = true;
    std::size_t next_forgetting_ = 0;
    Polynomial polynomial_;
    std::vector<double> y_, times_, leads_, samples_;
};

} // namespace odewire::solve
