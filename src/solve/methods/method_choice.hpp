// A run's steppers, and for `auto` the choice between them.
#pragma once

#include "solve/methods/one_step.hpp"

namespace odewire::solve {

/// `step_cost` for the multistep methods too.
double cost_of_step(const Dynamics& dynamics, Method method);

/// `auto` starts explicit. Whenever the other kind of method looks cheaper it gets a trial, and
/// stays if it covers more time for its cost. A failed trial doubles the wait for the next, and a
/// costly one waits until there is enough explicit work to repay it. With algebraic variables it
/// takes the stiff method throughout.
class MethodChoice {
public:
    struct Needs {
        bool adaptive;
        bool dense;            ///< Some steps may be interpolated.
        bool smooth;           ///< Accuracy alone limits the steps, so long ones can be taken.
        bool followed = false; ///< Derivatives take each step too, so steps should be few.
        bool still = false;    ///< Nothing moves within a step, so no method is needed.
    };

    /// A stepper that is `given` takes every step, and notes its own methods.
    MethodChoice(Workspace& workspace, Method method, Needs needs,
                 std::unique_ptr<Stepper> given = nullptr);

    Stepper& stepper() const { return *current_->stepper; }
    Method method() const { return current_->method; }
    /// The stepper if it is a tableau's, and otherwise null.
    OneStep* one_step() const { return current_->one_step; }

    /// The accepted step that brings this to 0 leads to a review, which reads its stages.
    std::size_t steps_to_review() const { return steps_to_review_; }
    /// Whether, until then, it need only be told how many steps were accepted.
    bool is_idle() const { return current_->used; }
    void count_quiet_steps(std::size_t count) { steps_to_review_ -= count; }
    /// Before the swap of an accepted step. True if `review` should follow it.
    bool count_step() {
        if (!current_->used) {
            note_use();
        }
        if (--steps_to_review_ != 0) {
            return false;
        }
        stiffness_ = current_ == &first_ ? first_.stepper->stiffness() : 0;
        return true;
    }

    // These take the size of the next step, and return it for the stepper that will take it.
    double review(double step, double remaining);
    double after_rejection(double step);

    void restart();
    /// Turns to the stiff method when an explicit one is stuck. False if that is no option.
    bool turn_stiff();

private:
    struct Contender {
        Method method = Method::automatic;
        std::unique_ptr<Stepper> stepper{};
        OneStep* one_step = nullptr;
        std::unique_ptr<Stepper> retired{}; ///< Kept, as callers tell steppers apart by address.
        bool used = false;
        bool stale = true;        ///< The run has moved since it last stepped.
        std::size_t patience = 0; ///< Steps to wait before it gives the other a trial.
    };

    void engage(Contender& contender);
    void note_use();
    double cost(const Contender& contender) const;
    bool trial_may_pay(double steps_left) const;
    double review_explicit(double step, double remaining);
    double begin_trial(double step, double trial_step);
    double end_trial(bool won, double step);
    bool explicit_step_may_be_stable(double step);
    Contender& other() { return current_ == &first_ ? stiff_ : first_; }

    Workspace& w_;
    bool automatic_;
    Needs needs_;
    Contender first_;
    Contender stiff_;
    Contender* current_ = &first_;
    std::size_t steps_to_review_;
    std::size_t restarts_ = 0;
    double stiffness_ = 0;
    bool suspicious_ = false; // At the last review.
    bool on_trial_ = false;
    std::size_t trial_start_ = 0; // The count of steps then.
    double rival_step_ = 0;
    std::size_t stiff_trials_lost_ = 0; // In a row.
};

} // namespace odewire::solve
