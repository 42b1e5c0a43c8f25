// The default absolute tolerance, under which units never matter.
#pragma once

#include "solve/compiled/workspace.hpp"
#include "solve/lower/self_driven.hpp"
#include "solve/safeguards/trough.hpp"

namespace odewire::solve {

/// Each variable's absolute tolerance is rtol times this share of its largest size so far.
constexpr double peak_share = 1e-6;

/// The steps themselves follow each variable's largest size. This adds what they cannot know: an
/// allowance for a variable that has only just left zero, and for rounding in its rate.
class DefaultTolerance {
public:
    DefaultTolerance(Workspace& workspace, const SelfDriven& self_driven);

    /// After a restart, with the rates there, and with the state before any events in `next`.
    void restart(std::span<const double> rates);

    /// Whether an accepted step needs nothing from it.
    bool is_idle() const { return young_.empty() && self_driven_.others.empty(); }
    /// How many steps may be refused before it must hear of one, and how many then were.
    std::size_t quiet_rejections() const { return rejections_to_check_ - 1; }
    void count_quiet_rejections(std::size_t count) { rejections_to_check_ -= count; }
    /// How many steps may be accepted before the next that it surveys.
    std::size_t quiet_steps() const {
        return self_driven_.groups_may_regrow
                   ? steps_between_surveys - 1 - w_.stats.steps % steps_between_surveys
                   : std::numeric_limits<std::size_t>::max();
    }

    void before_attempt() {
        if (!young_.empty()) {
            grant_allowances();
        }
    }
    // `elapsed` is the time since the restart.
    void after_acceptance(double elapsed) {
        if (!young_.empty()) {
            follow_growth(elapsed);
        }
        if (self_driven_.groups_may_regrow && w_.stats.steps % steps_between_surveys == 0) {
            survey(w_.next);
        }
    }
    void after_rejection(double elapsed);
    /// When a step as short as time can tell is refused. True if that was only because some
    /// variable leapt from zero, which is now allowed.
    bool forgive_births();

    /// Puts on zero, in `next`, each self-driven variable that has sunk into noise. True if any.
    bool stop_at_zero();

    /// The largest that each variable has been at a restart or a survey.
    std::span<const double> sizes() const { return sizes_; }

private:
    static constexpr std::size_t steps_between_surveys = 12;

    // Down a chain of reactions the k-th species starts as t^k. No method has a small relative
    // error in that, and none needs one, since the error is soon outgrown.
    struct Young {
        std::size_t index = 0;
        double base = 0;  ///< Its tolerance without the allowance.
        double power = 0; ///< The least k seen so far; infinite until it has grown for a step.
        double born = 0;  ///< The last time at which it was zero.
    };
    struct Grown {
        std::size_t index = 0;
        double starting_rate = 0;
    };

    void survey(const Point& point);
    void grant_allowances();
    void follow_growth(double elapsed);
    bool allow_for_rounding(double elapsed);

    Workspace& w_;
    const SelfDriven& self_driven_;
    std::vector<double> sizes_;
    Trough trough_;
    std::vector<Young> young_;
    std::vector<Grown> grown_;
    std::size_t rejections_to_check_;
    std::size_t check_interval_;
};

} // namespace odewire::solve
