// Fires reactions one at a time, exactly in law, inside the steps that the driver has accepted.
//
// It is the direct method (Gillespie, 1977) on a tree of sums. A propensity that varies between
// firings is replaced by a bound over a window of time, from interval arithmetic on the step's
// polynomial, and its candidates are thinned (Lewis and Shedler, 1979). Waits have no memory, so
// a window or a step may end at any time.
#pragma once

#include "solve/firings/draws.hpp"
#include "solve/firings/sum_tree.hpp"
#include "solve/jumps/jumps.hpp"

namespace odewire::solve {

/// Any member may throw Failure, with `time` and `state` still good.
class Firings {
public:
    enum class Halt : std::uint8_t {
        reached,
        fired,    ///< Once, as it was asked to.
        ends_step ///< The rest of the step no longer holds, or the driver is due a turn.
    };

    /// `jumps` may be null.
    Firings(const Scene& scene, Jumps* jumps, Random random, std::uint64_t most);

    /// At the start and after each stop. `assigned` says that an event may have changed anything.
    void restart(const Mode& mode, bool assigned);
    /// Begins on a step, which must outlive the calls that follow.
    void enter(const Segment& segment);
    Halt advance(double until, bool singly);

    /// Rounds the workspace's counts, which an event may have assigned.
    void check_counts();

    double time() const { return time_; }
    /// Those of the firing that has ended this step, if one has.
    std::span<const Channel::Change> last_changes() const { return last_changes_; }
    /// The counts, and the other variables at `time`.
    const double* state() { return state_at(time_); }
    /// Overwrites the species in a state.
    void copy_counts(double* y) const;

private:
    double* state_at(double t);
    /// Starts the wait anew.
    void forget_wait(double t);

    bool cruise(double limit);
    Propensities::Effect fire(std::size_t channel);
    void bring_up_to_date();
    void update(const Propensities::Readers& readers);
    double checked(std::size_t channel, double propensity, double t);
    bool is_below_zero(std::size_t channel, double t);

    // In thinning.cpp.
    double value_at(std::size_t channel, double t);
    bool survives(std::size_t channel);
    void open_window();
    double bound_window(double width);
    bool may_hide_fault(double width);
    bool is_worth_a_look(double width);
    double blind_bound(std::size_t channel);
    void update_bounds(const Propensities::Readers& readers);

    const Problem& problem_;
    Workspace& w_;
    Listener& listener_;
    Jumps* jumps_;
    const Propensities* channels_;
    const Segment* segment_ = nullptr;
    std::uint64_t most_;
    double from_;
    double span_;

    Draws draws_;
    SumTree tree_;
    std::vector<double> y_, next_y_; // Each ends in room for a kernel's reports.
    std::vector<double> values_;
    double time_;
    double waiting_since_ = 0; // From the start of the run, so that small waits survive a late one.
    std::size_t burst_left_ = 0;
    bool started_ = false;
    std::span<const Propensities::Readers* const> outdated_;
    std::span<const Channel::Change> last_changes_;

    std::vector<graph::Interval> bounds_; // On the varying tape, over the window.
    double window_end_ = std::numeric_limits<double>::infinity();
    double window_width_;
    bool window_is_void_ = false;
    std::size_t close_looks_ = 0;
    std::size_t refusals_ = 0;      // In this window.
    std::size_t blind_windows_ = 0; // In a row.
};

} // namespace odewire::solve
