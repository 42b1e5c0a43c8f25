// A run's discontinuities, as the driver sees them. A model without any has no Jumps.
#pragma once

#include "solve/compiled/safeguard.hpp"
#include "solve/jumps/crossing.hpp"
#include "solve/jumps/events.hpp"
#include "solve/jumps/gates.hpp"

namespace odewire::solve {

class Jumps final : public Safeguard {
public:
    /// At the start of a run. Nothing has fired until the first `arrive`.
    Jumps(const Scene& scene, bool adaptive);

    const Mode& mode() const { return switches_.mode(); }
    double next_event_time() const {
        const double direction = timeline_.direction;
        const double turn =
            std::fmin(direction * gates_.next_time(), direction * switches_.next_knot());
        return direction * std::fmin(direction * events_->next_time(), turn);
    }
    bool event_is_due() const { return is_at_knot() || gates_.is_due() || events_->any_due(); }
    /// Whether crossings keep coming at once, as they do where the error of long steps makes them.
    bool is_wavering() const { return unresolved_ > 1; }
    bool stopped() const { return events_->stopped(); }
    /// Whether an event may have changed something at the last stop.
    bool has_assigned() const { return assigned_; }
    /// Whether every switch would keep its level at a point.
    bool holds_at(double t, const double* y);

    Allowance allowance() const override;
    /// Cuts the step at its first crossing.
    Refusal inspect(Step& step) override;
    /// Records the events without an action that an accepted step has passed.
    void record_passages(Step& step);

    /// How long the present rates would take to carry a guard out of range; NaN if more than
    /// `reach`. Both have the run's direction, and may be far too short for time to tell.
    double time_to_crossing(std::span<const double> rates, double reach);
    /// Says that the guards will have jumped by the next stop, rather than crossed.
    void expect_jump() { jumped_ = true; }
    /// The same for a firing that has made these changes. Chance may bring one on however soon
    /// after the last.
    void expect_firing(std::span<const Channel::Change> changes) {
        expect_jump();
        fired_ = changes;
        events_->forget_paces();
    }
    /// Updates the switches and runs the events, once the workspace has got to a stop.
    void arrive();
    /// Settles the way on from there.
    void depart();

private:
    struct Chatter {
        int crossings = 0;
        double start = 0;
        double last_duration = 0;
    };

    bool is_at_knot() const {
        return timeline_.direction * (w_.time() - switches_.next_knot()) >= 0;
    }
    template <class Radius>
    graph::Interval guard_bounds(std::size_t j, Radius radius, double rounding);
    std::span<const std::uint32_t> passable(const Segment& segment);
    bool is_ill_timed(const Segment& segment, double crossing);
    void watch_for_graze(const Segment& segment, double crossing);
    void watch_for_creep(Id crossed);
    void settle_switches();
    void hold_at_limit();
    void watch_for_pile_up(std::size_t crossed);
    void watch_for_chatter(Id crossed);

    Follower* follower_;
    bool adaptive_;
    Gates gates_;
    Switches switches_;
    CrossingSearch search_;
    std::optional<Events> events_;
    double last_stop_;
    std::span<const Channel::Change> fired_;
    bool assigned_ = false;
    bool disturbed_ = false; // By an event or a firing.
    bool grazed_ = false;
    bool jumped_ = false;
    bool passed_knots_ = false;    // And nothing else, at this stop.
    std::vector<double> halfway_;  // The guards halfway to a crossing that came suspiciously soon.
    std::vector<double> overshot_; // Or at the end of the step that any other cut short.
    std::vector<double> at_start_, at_end_;
    std::vector<std::uint32_t> passable_;
    int unresolved_ = 0;
    int rebounds_ = 0;
    std::size_t last_crossed_ = 0;
    std::vector<Chatter> chatter_; // For each switch.
    Id chattering_ = graph::none;
    std::vector<graph::Interval> bounds_;
};

} // namespace odewire::solve
