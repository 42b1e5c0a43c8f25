// The one driver. It owns time: where steps end, what happens there, and what is reported.
#pragma once

#include "solve/base/random.hpp"
#include "solve/firings/firings.hpp"
#include "solve/methods/method_choice.hpp"
#include "solve/methods/noisy.hpp"
#include "solve/safeguards/safeguards.hpp"

namespace odewire::solve {

struct Settings {
    double from = 0;
    double to = 0;
    Method method = Method::automatic;
    double step = 0; ///< Fixed, if it is not zero.
    double rtol = 0;
    std::vector<double> atol{}; ///< One for all, one for each, or none for the default.
    StepLimits limits{};
    Random random{};

    double first_sample = never;
    bool samples_inside = false; ///< Whether any sample may fall between the span's ends.
    bool reports_steps = false;
    bool reports_segments = false;
    bool keeps_past = false; ///< All of the history, for columns that are read after the run.
    Follower* follower = nullptr;
};

/// A run is `start`, and then `begin_attempt`, `attempt` and `finish_attempt` until it is finished.
/// Any of them may throw Failure, and the present time and state are then the last good ones.
class Integrator {
public:
    Integrator(const Problem& problem, Settings settings, std::vector<double> inputs,
               std::span<const double> state, Listener& listener);

    void run();

    void start();
    bool finished() const { return finished_; }
    /// Sets the clock for the next attempt.
    void begin_attempt();
    /// Makes it. If it cruises, the attempt that is left to finish is a later one.
    void attempt();
    void finish_attempt() { finish_attempt(judge()); }
    /// The two halves of that, for a caller who takes several runs through each in turn.
    Verdict judge() {
        return delays_ != nullptr ? judge_with_delays() : methods_.stepper().judge(interpolated_);
    }
    void finish_attempt(Verdict verdict);

    // Several runs can share one `attempt`: run `Dynamics::fused` with lanes on copies of their
    // `Workspace::step_memory`, copy back what it stores, and call `adopt_fused_attempt`.
    Method method() const { return noisy_ != nullptr ? noisy_->method() : methods_.method(); }
    OneStep* one_step() const { return methods_.one_step(); }
    /// Whether the present attempt's stages will be read, or only its end and its outcome.
    bool needs_stages() const {
        return interpolated_ || is_suspect() || methods_.steps_to_review() == steps_cruised() + 1;
    }
    void adopt_fused_attempt();
    /// With noise, this takes the place of `one_step`, and the kernel is `Diffusion::fused`.
    NoisyStepper* noisy() const { return noisy_; }
    /// If an attempt with noise is ordinary, accepts it and begins the next, which the caller must
    /// start from its end. The arguments are those of `NoisyStepper::pass`.
    bool cruise_on(const double* work, const double* end, std::size_t spacing);

    Workspace& workspace() { return w_; }
    const Workspace& workspace() const { return w_; }
    const Problem& problem() const { return problem_; }
    const Settings& settings() const { return settings_; }
    const Mode& mode() const { return jumps_ != nullptr ? jumps_->mode() : problem_.plain(); }
    /// Null if the model never looks back.
    const Delays* delays() const { return delays_; }
    /// NaN if no event or gate is still to come at a time that is known.
    double next_event_time() const { return jumps_ != nullptr ? jumps_->next_event_time() : never; }
    double direction() const { return timeline_.direction; }

private:
    bool is_before(double a, double b) const { return timeline_.is_before(a, b); }
    /// Whether the latest attempt has failed a margin.
    bool is_suspect() const {
        return w_.is_below_margin(Outcome::edge_margin) ||
               w_.is_below_margin(Outcome::leap_margin) ||
               w_.is_below_margin(Outcome::switch_margin) ||
               w_.is_below_margin(Outcome::alarm_margin);
    }
    double shortest_step() const {
        return std::max(resolution(timeline_.elapsed) / 4, settings_.limits.smallest);
    }
    std::size_t steps_cruised() const {
        return steps_allowed_ - static_cast<std::size_t>(w_.clock[Clock::steps_left]);
    }

    void stop_here(bool discontinuous);
    void report_here(bool discontinuous);
    void choose_target();
    void resume(double stretch);
    double consult_safeguards(double size);
    bool is_allowed(double size) const;
    void land_on_target();
    void allow_cruising();
    Verdict judge_with_delays();
    Safeguard::Refusal inspect_step();
    void reject(double factor);
    void accept(double factor);
    void report_inside();
    void fire_inside();
    const double* fired_state();
    Firings::Halt follow_firings();
    bool is_sample_inside() const {
        return is_before(next_sample_, step_end_) &&
               !((step_.is_cut() || lands_) && same_instant(next_sample_, step_end_));
    }
    std::unique_ptr<Stepper> make_noisy_stepper();
    void begin_noisy_attempt(double most);
    void attempt_with_noise();
    void finish_noisy_step();

    const Problem& problem_;
    Settings settings_;
    Listener& listener_;
    Timeline timeline_;
    Workspace w_;
    NoisyStepper* noisy_ = nullptr;
    MethodChoice methods_;
    std::optional<Safeguards> safeguards_;
    Jumps* jumps_ = nullptr;
    Delays* delays_ = nullptr;
    std::unique_ptr<Firings> firings_;
    std::optional<Grid> grid_; // Of fixed steps.
    Step step_;

    Allowance allowance_; // The least of the safeguards'. Its counts are from the start of the run.
    bool consults_ = true; // Whether the safeguards must hear of the present attempt, and the next.
    double step_end_ = 0;  // Of the present attempt.
    double next_sample_;
    bool keeps_steps_ = false; // Something reads the interpolant of every one.
    bool may_cruise_ = false;
    // What may be cruised, from the present attempt on.
    std::size_t steps_allowed_ = 0;
    std::size_t retries_allowed_ = 0;
    bool interpolated_ = false;
    bool lands_ = false;
    bool finished_ = false;
    std::vector<double> spare_;
};

} // namespace odewire::solve
