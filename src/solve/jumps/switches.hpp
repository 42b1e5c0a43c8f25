// The levels of a run's switches, and what becomes of them at a threshold.
#pragma once

#include "graph/interval.hpp"
#include "solve/base/grid.hpp"
#include "solve/compiled/problem.hpp"
#include "solve/compiled/workspace.hpp"
#include "solve/jumps/shares.hpp"

namespace odewire::solve {

/// Holds no value, not even NaN.
constexpr graph::Interval no_range{1, 0};

/// Whether a guard's value keeps its level. An undefined guard has an empty range.
inline bool is_within(graph::Interval range, double guard) {
    return range.contains(guard) || (range.empty() && std::isnan(guard));
}

/// Works at the workspace's present time and state. A stop goes: `arrive`, `update` after every
/// change, `depart`.
class Switches {
public:
    Switches(const Problem& problem, Workspace& workspace, double direction);

    const Mode& mode() const { return *mode_; }
    /// For each of the mode's guards, the values over which nothing changes.
    std::span<const graph::Interval> ranges() const { return ranges_; }

    /// Whether some values of the switches' guards would change no level.
    bool hold_at(std::span<const double> guards) const;
    bool holds_at(std::size_t j, double guard) const {
        return is_within(ranges_[j], guard) ||
               std::binary_search(sliding_.begin(), sliding_.end(), j);
    }

    bool is_noisy(std::size_t j) const { return j < switches_.size() && switches_[j].noisy; }
    bool follows_state(std::size_t j) const {
        return j < switches_.size() && switches_[j].follows_state;
    }

    /// Notes which guards have reached a threshold, and returns one of them or `none`. If a
    /// condition holds only on it, they pause there until `pass_thresholds` returns true.
    /// If a step was cut short, one span holds the guards at the end that it had, or halfway here.
    Id arrive(std::span<const double> overshot, std::span<const double> halfway);
    bool pass_thresholds();
    /// Turns the sign of a passive switch, which needs no stop.
    void flip(std::size_t j);
    /// Whether the crossing just noted can only be the step's error, since the rates oppose it.
    bool crossed_against_rates(std::size_t j);
    /// Brings the levels in line with the guards, inner ones first, and algebraic variables
    /// with the levels.
    void update();
    /// Sends each switch that is on a threshold the way that the rates go, or along it.
    /// `disturbed` says that an event has run, and `wavering` that crossings come too fast to tell
    /// apart. Returns whether any level has changed.
    bool depart(bool disturbed, bool wavering);
    /// After `depart`, replaces a switch's chatter through a lag by the slide that it tends to, if
    /// there is one.
    bool average_out(std::uint32_t j);
    /// How far apart the rates on a switch's two levels are at a point, in tolerances per step.
    /// The other level is that of a value of its guard.
    double rate_gap(std::size_t j, double guard, double t, const double* y);
    bool has_crossed(std::size_t j) const { return std::abs(status_[j].came_from) > 0; }
    bool has_margins() const { return !widened_.empty(); }
    /// Takes back the margin for rounding from each guard that has got clear of its threshold.
    void drop_margins(std::span<const double> guards);

    /// When a timed switch next changes its level; NaN if none does, or while anything slides.
    double next_knot() const { return next_knot_; }
    /// Finds that, after `depart` or `pass_knots`. `span` is the length of the run.
    void plan_next_knot(double span);
    /// Updates the timed switches. If no other is affected, that replaces `arrive` and `depart`.
    bool pass_knots();

private:
    struct Status {
        bool on_threshold = false;
        bool paused = false;
        double guard = 0;         ///< On arrival. Any other value means that it has jumped away.
        double came_from = never; ///< The level before, if it has just crossed.
        Id leader = graph::none;  ///< Another with the same threshold, whose side it takes.
    };

    double& slot(std::size_t j, Switch::Slot which);
    void evaluate_guards();
    bool update_levels();
    void forgive_errors();
    void publish_range(std::size_t j);
    void set_level(std::size_t j, double level);
    bool is_at_pole(std::size_t j);
    bool hold_for_events(std::uint32_t j);
    bool is_rounding(std::size_t j);
    void add_tangent_guards(std::vector<std::uint32_t>& passing);
    void pause_if_telling(std::span<const std::uint32_t> passing, bool wraps);
    bool steps_down(std::size_t j) const;
    void find_followers(std::vector<std::uint32_t>& thresholds);
    void put_on_side(std::uint32_t j, bool upper);
    void drop_lagging(bool disturbed);
    Slide present_slide() const;
    const Mode& mode_of(Slide slide);
    bool absorb_noise(std::size_t j, double overshot);
    graph::Interval bound_slope(std::size_t j, double multiple);
    void start_sliding(std::uint32_t j, double share);
    std::vector<double> shares_in(const Mode& mode);
    void enter_sliding_mode();
    bool rests(std::size_t j);
    void leave_threshold(std::size_t j, Switch::Slot side, bool disturbed);
    void guard_against_recrossing(bool wavering);
    std::vector<double> guard_slopes();
    std::vector<double> settled_slopes();
    Pushes pushes_about(std::span<const std::uint32_t> thresholds, const std::vector<bool>& corner);
    std::vector<std::uint32_t> find_thresholds(bool disturbed);
    std::vector<double> upper_shares(std::span<const std::uint32_t> thresholds);

    const Problem& problem_;
    const std::vector<Switch>& switches_;
    Workspace& w_;
    double direction_;
    const Mode* mode_;
    std::vector<graph::Interval> ranges_;
    std::vector<Status> status_;
    std::vector<std::uint32_t> sliding_; // Those that slide.
    std::vector<std::uint32_t> followers_;
    std::vector<std::uint32_t> lagging_; // Those that slide through a lag.
    std::vector<double> passed_at_;      // When each last changed its sign.
    std::vector<std::uint32_t> widened_; // Those whose range has a margin.
    std::vector<std::uint32_t> timed_;
    double next_knot_ = never;
    std::vector<double> slopes_;
    std::vector<double> guards_;
    std::vector<double> earlier_guards_;
    std::vector<double> rates_;
    std::vector<graph::Interval> bounds_;
};

/// Makes the workspace follow a mode, under its present inputs.
void enter_mode(const Mode& mode, Workspace& workspace);

} // namespace odewire::solve
