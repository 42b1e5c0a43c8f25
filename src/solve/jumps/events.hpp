// Which events are due, and running them in order.
#pragma once

#include <random>

#include "solve/base/grid.hpp"
#include "solve/base/listener.hpp"
#include "solve/compiled/follower.hpp"
#include "solve/jumps/switches.hpp"

namespace odewire::solve {

constexpr std::size_t most_events = 10'000'000;
constexpr std::size_t most_events_at_once = 100'000;

class Events {
public:
    /// At the start of a run, with the switches up to date.
    Events(const Problem& problem, Workspace& workspace, Switches& switches, double to,
           Follower* follower);

    /// When the next timed or delayed event is due; NaN if none is.
    double next_time() const;
    /// Whether one is now.
    bool any_due() const;
    /// Runs what is due now, and what that triggers. Returns whether anything was assigned.
    bool run_due(Listener& listener);
    /// Tells of the events that a passive switch has just set off, at a point inside a step.
    void record_passing(double t, const double* y, Listener& listener);
    /// The next gap between events is no sign of a pile-up.
    void forget_paces() { std::fill(paces_.begin(), paces_.end(), Pace{}); }
    bool stopped() const { return stopped_; }
    std::size_t last_event() const { return last_event_; }

private:
    /// The times of an `at` or `every` event, from the next one on.
    struct Schedule {
        std::size_t event = 0;
        std::vector<double> times{}; ///< The next one last.
        std::optional<Grid> grid{};
        std::int64_t position = 0, stride = 1, remaining = 0;
        bool exact = false; ///< A timer is not due a rounding early.
    };
    struct Firing {
        std::size_t event = 0;
        double time = 0;
        std::vector<double> values{}; ///< If they were read when it fired.
        Follower::Ticket ticket = 0;
    };

    /// An event's last firing, and for how many in a row the gap has been shrinking.
    struct Pace {
        double time = never;
        double gap = never;
        int quickenings = 0;
    };

    void plan(std::size_t event, std::span<const double> numbers);
    bool is_due(double time) const;
    auto later() const {
        return [this](const Schedule& a, const Schedule& b) {
            return direction_ * (a.times.back() - b.times.back()) > 0;
        };
    }
    void plan_timer(std::size_t event, double time);
    void enqueue(Schedule schedule);
    bool is_due(const Schedule& schedule) const;
    void plan_grid(Schedule& schedule, double period, double first, double last) const;
    void refill(Schedule& schedule) const;
    std::vector<double> read(const Routine& routine);
    void fire(std::size_t event, bool after_event);
    void check_conditions(bool after_event);
    std::vector<Firing>::iterator next_due();
    void count(std::size_t event, Listener& listener);
    void execute(Firing firing);

    const Problem& problem_;
    Workspace& w_;
    Switches& switches_;
    Follower* follower_;
    double from_;
    double to_;
    double direction_;
    std::vector<Schedule> schedules_; // A heap, with the soonest on top.
    std::vector<Firing> pending_;
    std::vector<double> conditions_; // Of the watched events.
    std::vector<Pace> paces_;
    std::minstd_rand ties_; // Seeded alike in every run, so that results repeat.
    std::size_t count_ = 0;
    std::size_t count_now_ = 0;
    std::size_t last_event_ = 0;
    double last_time_ = never;
    bool stopped_ = false;
};

} // namespace odewire::solve
