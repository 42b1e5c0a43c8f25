// Chooses the size and the method of each step with noise, from what is known at its start.
#pragma once

#include "odewire/options.hpp"
#include "solve/lower/pace.hpp"

namespace odewire::solve {

/// What an attempt tells.
struct Report {
    double error = 0; ///< A square, with 1 at the tolerance. NaN if the step has no finite end.
    std::array<double, Pace::slots> pace{}; ///< At its end.
};

class Stride {
public:
    /// `step` is 0 unless it is fixed. `fineness` scales the others. `span` is the run's length.
    Stride(Method asked, double step, double fineness, double span);

    Method method() const { return method_; }
    /// Unless it is fixed.
    double size() const { return size_; }
    /// Whether a time is too soon after the last fresh start for the steps that lead to it.
    bool is_early(double elapsed) const { return elapsed < steps_per_age * first_; }

    /// At a stop. If it is `fresh`, all runs may be in one state there, and their spread is young.
    void restart(const Report& here, bool fresh, bool must_resolve);
    /// Before the first step after a fresh start, with the time that is left until the next stop.
    void foresee_stop(double room);
    /// After a stop at which a noisy switch has changed its level.
    void note_crossing();

    /// Whether the attempt stands.
    bool accepts(const Report& report, double step) const;
    /// Takes an accepted step, if the next may simply be the same. Otherwise `after_acceptance`
    /// must.
    bool holds(const Report& report, double step);
    void after_acceptance(const Report& report, double step);
    void shorten_to(double most) { size_ = std::min(size_, most); }
    void after_refusal(const Report& report, double step);

private:
    /// A spread that is growing from nothing takes this many steps to double its age.
    static constexpr double steps_per_age = 8;

    double smooth_step(const Report& report, Method method) const;
    double heeding_thresholds(const Report& report, double usual) const;
    Method method_for_fixed_step(const Report& report) const;
    void review(const Report& report);
    void turn_explicit();

    Method method_;
    bool automatic_;
    bool must_resolve_ = false;
    double fixed_;
    double fineness_;
    double span_;

    double size_ = 0;
    double usual_ = 0;    // What it would be, away from thresholds.
    double by_error_ = 0; // What the drift's error allows.
    double first_ = 0;
    double age_ = 0;           // The time since the last fresh start.
    double explicit_step_ = 0; // What the explicit method would take.
    double event_share_;
    int steps_to_hold_ = 0;
    int steps_since_crossing_ = 0;
    int patience_;
    int steps_to_trial_;
    bool on_trial_ = false;
    bool starts_silent_ = false;
};

} // namespace odewire::solve
