// The one driver. It owns time: where steps end, what happens there, and what is reported.
#pragma once

#include "solve/base/failure.hpp"
#include "solve/base/grid.hpp"
#include "solve/base/listener.hpp"
#include "solve/compiled/problem.hpp"
#include "solve/methods/method_choice.hpp"
#include "solve/safeguards/tolerance.hpp"
#include "solve/safeguards/watchdog.hpp"

namespace odewire::solve {

class Edges;
class Forcing;
class Jumps;
class Peaks;

struct Settings {
    double from = 0;
    double to = 0;
    Method method = Method::automatic;
    double step = 0; ///< Fixed, if it is not zero.
    double rtol = 0;
    std::vector<double> atol{}; ///< One for all, one for each, or none for the default.
    StepLimits limits{};

    double first_sample = never;
    bool samples_inside = false; ///< Whether any sample may fall between the span's ends.
    bool reports_steps = false;
    bool reports_segments = false;
};

/// A run is `start`, and then `begin_attempt`, `attempt` and `finish_attempt` until it is finished.
/// Any of them may throw Failure, and the present time and state are then the last good ones.
class Integrator {
public:
    Integrator(const Problem& problem, Settings settings, std::vector<double> inputs,
               std::span<const double> state, Listener& listener);
    ~Integrator();

    void run();

    void start();
    bool finished() const { return finished_; }
    /// Sets the clock for the next attempt.
    void begin_attempt();
    /// Makes it. If it cruises, the attempt that is left to finish is a later one.
    void attempt();
    void finish_attempt() { finish_attempt(judge()); }
    /// The two halves of that, for a caller who takes several runs through each in turn.
    Verdict judge() { return methods_.stepper().judge(interpolated_); }
    void finish_attempt(Verdict verdict);

    // Several runs can share one `attempt`: run `Dynamics::fused` with lanes on copies of their
    // `Workspace::step_memory`, copy back what it stores, and call `adopt_fused_attempt`.
    OneStep* one_step() const { return methods_.one_step(); }
    /// Whether the present attempt's stages will be read, or only its end and its outcome.
    bool needs_stages() const {
        return interpolated_ || edges_ || methods_.steps_to_review() == steps_cruised() + 1;
    }
    void adopt_fused_attempt();

    Workspace& workspace() { return w_; }
    const Workspace& workspace() const { return w_; }
    const Problem& problem() const { return problem_; }
    const Settings& settings() const { return settings_; }
    const Mode& mode() const;
    double direction() const { return direction_; }

private:
    bool is_before(double a, double b) const { return direction_ * (a - b) < 0; }
    double remaining() const { return direction_ * (target_ - origin_ - elapsed_); }

    std::size_t steps_cruised() const {
        return steps_allowed_ - static_cast<std::size_t>(w_.clock[Clock::steps_left]);
    }

    void resume(double stretch);
    void choose_target();
    void land_on_target();
    void allow_cruising();
    void check_for_blow_up();
    void reject(double factor);
    void close_in();
    void accept(double factor);
    bool is_sound();
    bool inspect_step();
    void stop_here(bool discontinuous);
    void report_here(bool discontinuous);

    const Problem& problem_;
    Settings settings_;
    Listener& listener_;
    double direction_;
    Workspace w_;
    MethodChoice methods_;
    Watchdog watchdog_;
    std::optional<DefaultTolerance> tolerance_;
    std::unique_ptr<Jumps> jumps_;
    std::unique_ptr<Edges> edges_;
    std::unique_ptr<Peaks> peaks_;
    std::unique_ptr<Forcing> forcing_;
    std::optional<Grid> grid_; // Of fixed steps.

    // Time counts from the last restart, so that small steps survive a large start time.
    double origin_;
    double elapsed_ = 0;
    double target_ = 0;     // No step may pass it.
    double step_end_ = 0;   // Of the present attempt.
    double proposal_ = 0;   // The size that the next step would like to have.
    double last_stall_ = 0; // The step at which the origin was last moved up.
    double next_sample_;
    bool always_interpolated_;
    bool may_cruise_ = false;
    // What may be cruised, from the present attempt on.
    std::size_t steps_allowed_ = 0;
    std::size_t retries_allowed_ = 0;
    bool interpolated_ = false;
    bool lands_ = false;
    bool pushed_out_ = false;
    bool finished_ = false;
    Segment segment_;
    std::vector<double> spare_;
};

} // namespace odewire::solve
