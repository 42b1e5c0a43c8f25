#include "solve/jumps/events.hpp"

#include <utility>

#include "solve/base/failure.hpp"

namespace odewire::solve {

Events::Events(const Problem& problem, Workspace& workspace, Switches& switches, double to,
               Follower* follower)
    : problem_(problem), w_(workspace), switches_(switches), follower_(follower),
      from_(workspace.time()), to_(to), direction_(to < workspace.time() ? -1 : 1),
      conditions_(read(problem.conditions())), paces_(problem.events().size()) {
    for (std::size_t k = 0; k < conditions_.size(); ++k) {
        if (problem.events()[problem.watched_events()[k]].fires_at_start) {
            conditions_[k] = 0;
        }
    }
    const std::vector<double> numbers = read(problem.schedules());
    std::span<const double> rest = numbers;
    for (std::size_t event = 0; event < paces_.size(); ++event) {
        const graph::Event& described = problem.events()[event];
        if (problem.timer(event).time != graph::none) {
            plan_timer(event, rest[0]);
            rest = rest.subspan(1);
        } else if (described.condition == graph::none) {
            plan(event, rest.first(3 + described.times.size()));
            rest = rest.subspan(3 + described.times.size());
        }
    }
}

std::vector<double> Events::read(const Routine& routine) {
    std::vector<double> values(routine.size());
    w_.evaluate(routine, w_.time(), w_.now.y, values.data());
    return values;
}

bool Events::is_due(double time) const {
    return direction_ * (time - w_.time()) <= 0 || same_instant(time, w_.time());
}

bool Events::is_due(const Schedule& schedule) const {
    return schedule.exact ? direction_ * (schedule.times.back() - w_.time()) <= 0
                          : is_due(schedule.times.back());
}

bool Events::any_due() const {
    return (!schedules_.empty() && is_due(schedules_[0])) ||
           std::any_of(pending_.begin(), pending_.end(),
                       [&](const Firing& firing) { return is_due(firing.time); });
}

void Events::enqueue(Schedule schedule) {
    if (!schedule.times.empty()) {
        schedules_.push_back(std::move(schedule));
        std::push_heap(schedules_.begin(), schedules_.end(), later());
    }
}

/// It fires at the first time at which its condition holds, as a crossing would be located.
void Events::plan_timer(std::size_t event, double time) {
    const Timer& timer = problem_.timer(event);
    if (std::isnan(time) && !problem_.allows_nan()) {
        throw Failure(Failure::undefined);
    }
    const double side = timer.after ? 1 : -1;
    time =
        timer.strict ? std::nextafter(time, side * std::numeric_limits<double>::infinity()) : time;
    const bool holds = side * (from_ - time) >= 0;
    if (holds ? problem_.events()[event].fires_at_start
              : side == direction_ && direction_ * (time - to_) <= 0) {
        enqueue({.event = event, .times = {holds ? from_ : time}, .exact = true});
    }
}

void Events::plan(std::size_t event, std::span<const double> numbers) {
    const graph::Event& described = problem_.events()[event];
    const bool periodic = described.period != graph::none;
    if (std::any_of(numbers.begin(), numbers.end(), [](double x) { return !std::isfinite(x); }) ||
        (periodic && !(numbers[0] > 4 * epsilon * std::max(std::abs(w_.time()), std::abs(to_))))) {
        throw Failure(Failure::bad_schedule, event);
    }
    Schedule schedule{event};
    if (periodic) {
        const double first = described.first == graph::none ? w_.time() : numbers[1];
        plan_grid(schedule, numbers[0], first, described.last == graph::none ? never : numbers[2]);
    }
    std::copy_if(numbers.begin() + 3, numbers.end(), std::back_inserter(schedule.times),
                 [&](double time) { return !is_due(time) || same_instant(time, w_.time()); });
    std::sort(schedule.times.begin(), schedule.times.end(),
              [&](double a, double b) { return direction_ * a > direction_ * b; });
    const auto stops = [](const graph::Event& any) { return any.stops; };
    if (schedule.remaining > static_cast<std::int64_t>(most_events) &&
        std::none_of(problem_.events().begin(), problem_.events().end(), stops)) {
        throw Failure(Failure::too_many_events, event);
    }
    enqueue(std::move(schedule));
}

/// A backward run meets the same times in reverse. An open end lies the way that the run goes.
void Events::plan_grid(Schedule& schedule, double period, double first, double last) const {
    const bool descends = direction_ < 0 && !(last > first);
    const Grid grid(first, descends ? -period : period, to_);
    const graph::Interval span =
        graph::Interval::between(grid.position(w_.time()), grid.position(to_));
    const double lowest = std::ceil(std::max(span.low, 0.0));
    const double highest = std::floor(std::fmin(span.high, grid.position(last)));
    if (lowest <= highest && highest < 0x1p62) {
        schedule.grid = grid;
        schedule.stride = descends == (direction_ < 0) ? 1 : -1;
        schedule.position = static_cast<std::int64_t>(schedule.stride > 0 ? lowest : highest);
        schedule.remaining = static_cast<std::int64_t>(highest - lowest) + 1;
        refill(schedule);
    }
}

void Events::refill(Schedule& schedule) const {
    if (schedule.remaining-- > 0) {
        const double time = (*schedule.grid)[schedule.position];
        schedule.times.push_back(direction_ * (time - to_) > 0 ? to_ : time);
        schedule.position += schedule.stride;
    }
}

double Events::next_time() const {
    double soonest = schedules_.empty() ? never : direction_ * schedules_[0].times.back();
    for (const Firing& firing : pending_) {
        soonest = std::fmin(soonest, direction_ * firing.time);
    }
    return direction_ * soonest;
}

void Events::fire(std::size_t event, bool after_event) {
    const EventRoutines& routines = problem_.routines(event);
    const graph::Event& described = problem_.events()[event];
    const double delay = described.delay == graph::none ? 0 : read(routines.delay_and_priority)[0];
    if (!(delay >= 0)) {
        throw Failure(Failure::bad_schedule, event);
    }
    if (std::isinf(delay)) {
        return;
    }
    // Rounded as a grid's times are, so that 0.7 after 0.1 is the same instant as 0.8.
    const double now = w_.time();
    const double shift = direction_ * delay;
    pending_.push_back({event, delay > 0 ? Grid(now, shift, now + shift)[1] : now});
    if (described.values_at_trigger) {
        pending_.back().values = read(routines.values);
    }
    if (follower_ != nullptr) {
        pending_.back().ticket = follower_->fire(event, after_event);
    }
}

void Events::check_conditions(bool after_event) {
    const std::vector<std::size_t>& watched = problem_.watched_events();
    std::vector<double> now = read(problem_.conditions());
    std::erase_if(pending_, [&](const Firing& firing) {
        const bool lapses =
            !problem_.events()[firing.event].persistent &&
            now[std::lower_bound(watched.begin(), watched.end(), firing.event) - watched.begin()] ==
                0;
        if (lapses && follower_ != nullptr) {
            follower_->cancel(firing.ticket);
        }
        return lapses;
    });
    for (std::size_t k = 0; k < now.size(); ++k) {
        if (now[k] != 0 && conditions_[k] == 0) {
            fire(watched[k], after_event);
        }
    }
    conditions_ = std::move(now);
}

void Events::record_passing(double t, const double* y, Listener& listener) {
    const std::vector<double> before = std::exchange(conditions_, read(problem_.conditions()));
    for (std::size_t k = 0; k < before.size(); ++k) {
        if (conditions_[k] != 0 && before[k] == 0) {
            const std::size_t event = problem_.watched_events()[k];
            if (++count_ > most_events) {
                throw Failure(Failure::too_many_events, event);
            }
            listener.event(event, t, y);
        }
    }
}

/// The highest priority goes first, with ties drawn by lot as SBML asks. Events without one run
/// in the order in which they fired, which is the model's order for those that fire together.
std::vector<Events::Firing>::iterator Events::next_due() {
    auto best = pending_.end();
    double highest = 0;
    std::size_t tied = 0;
    for (auto firing = pending_.begin(); firing != pending_.end(); ++firing) {
        const bool ranked = problem_.events()[firing->event].priority != graph::none;
        if (!is_due(firing->time) || (!ranked && best != pending_.end())) {
            continue;
        }
        const double priority = read(problem_.routines(firing->event).delay_and_priority)[1];
        if (best == pending_.end() || priority > highest) {
            best = firing;
            highest = priority;
            tied = 1;
        } else if (priority == highest && (ties_() >> 8U) % ++tied == 0) {
            best = firing;
        }
    }
    return best;
}

void Events::count(std::size_t event, Listener& listener) {
    const double t = w_.time();
    count_now_ = same_instant(t, std::exchange(last_time_, t)) ? count_now_ + 1 : 1;
    if (count_now_ > most_events_at_once) {
        throw Failure(Failure::cascade, event);
    }
    if (++count_ > most_events) {
        throw Failure(Failure::too_many_events, event);
    }
    // A pile-up must end the run while its gaps can still be told apart, or a crossing gets lost.
    // SBML expects just that loss, so there it is only reported.
    Pace& pace = paces_[event];
    if (const double gap = std::abs(t - pace.time); gap != 0) {
        pace = {t, gap, gap < pace.gap ? pace.quickenings + 1 : 0};
        if (pace.quickenings > 1 &&
            gap < 1e-10 * std::abs(t - from_) + 64 * epsilon * std::abs(t)) {
            if (!problem_.allows_nan()) {
                throw Failure(Failure::event_pile_up, event);
            }
            listener.pile_up(event, t);
        }
    }
}

void Events::execute(Firing firing) {
    const EventRoutines& routines = problem_.routines(firing.event);
    std::vector<double> values =
        firing.values.empty() ? read(routines.values) : std::move(firing.values);
    const std::vector<double> scales = read(routines.scales);
    if (follower_ != nullptr) {
        follower_->execute(firing.event, firing.ticket, values, scales);
    }
    for (std::size_t k = 0; k < values.size(); ++k) {
        values[k] *= scales[k];
        if (!std::isfinite(values[k]) && !problem_.allows_nan()) {
            throw Failure(Failure::bad_assignment, firing.event);
        }
    }
    for (std::size_t k = 0; k < values.size(); ++k) {
        const graph::Node target = problem_.targets(firing.event)[k];
        w_.step_memory()[target.bank()][target.index()] = values[k];
    }
    stopped_ = stopped_ || problem_.events()[firing.event].stops;
}

bool Events::run_due(Listener& listener) {
    const std::size_t delayed = pending_.size();
    while (!schedules_.empty() && is_due(schedules_[0])) {
        std::pop_heap(schedules_.begin(), schedules_.end(), later());
        Schedule schedule = std::move(schedules_.back());
        schedules_.pop_back();
        schedule.times.pop_back();
        refill(schedule);
        fire(schedule.event, false);
        enqueue(std::move(schedule));
    }
    const bool any_timed = pending_.size() > delayed;
    check_conditions(false);
    if (any_timed) {
        std::stable_sort(pending_.begin(), pending_.end(),
                         [](const Firing& a, const Firing& b) { return a.event < b.event; });
    }

    bool assigned = false;
    for (auto due = next_due(); due != pending_.end(); due = next_due()) {
        Firing firing = std::move(*due);
        pending_.erase(due);
        last_event_ = firing.event;
        count(last_event_, listener);
        if (!problem_.targets(last_event_).empty()) {
            listener.before_event(w_.time(), w_.now.y);
        }
        execute(std::move(firing));
        listener.event(last_event_, w_.time(), w_.now.y);
        assigned = assigned || !problem_.targets(last_event_).empty();
        switches_.update();
        check_conditions(true);
    }
    return assigned;
}

} // namespace odewire::solve
