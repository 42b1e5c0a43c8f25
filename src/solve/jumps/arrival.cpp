// The part of `Switches` that judges what a step has crossed, and how events are to see it.
#include <utility>

#include "solve/jumps/switches.hpp"
#include "solve/lower/levels.hpp"

namespace odewire::solve {
namespace {

using graph::Interval;

/// What no step could make certain in a variable: its rounding, and the noise that it sinks into.
double least_doubt(const Workspace& w, std::size_t i) {
    return 8 * (epsilon * std::abs(w.now.y[i]) + (w.peak_share() > 0 ? w.now.atol[i] : 0));
}

} // namespace

/// A guard such as 1/x or tan(t) can change sign without coming near its threshold.
bool Switches::is_at_pole(std::size_t j) {
    const double moment = 64 * epsilon * (std::abs(w_.time()) + std::abs(w_.step()));
    w_.rates(w_.time(), w_.now.y, rates_.data());
    const auto reach = [&](std::size_t i) {
        return 64 * epsilon * std::abs(w_.now.y[i]) + std::fmax(moment * std::abs(rates_[i]), 0);
    };
    const graph::Tape& tape = problem_.switches().tape();
    w_.bound(tape, {w_.time() - moment, w_.time() + moment}, w_.now.y, reach, bounds_);
    return std::isinf(bounds_[tape.roots[j]].width());
}

Id Switches::arrive(std::span<const double> overshot, std::span<const double> halfway) {
    const std::span<const double> elsewhere = overshot.empty() ? halfway : overshot;
    evaluate_guards();
    drop_margins(guards_);
    std::fill(status_.begin(), status_.end(), Status{});
    for (const std::uint32_t j : sliding_) {
        status_[j] = {true, false, guards_[j]};
        ranges_[j] = Interval::point(guards_[j]);
    }
    Id crossed = graph::none;
    std::vector<std::uint32_t> passing;
    for (Id j = 0; j < switches_.size(); ++j) {
        if (is_within(ranges_[j], guards_[j]) ||
            (!overshot.empty() && absorb_noise(j, overshot[j]))) {
            continue;
        }
        const double from = slot(j, Switch::level);
        const double to = level_at(switches_[j], guards_[j]);
        const bool is_sign = switches_[j].kind == graph::Op::sign;
        crossed = j;
        if (is_sign && !elsewhere.empty() && std::abs(guards_[j]) > std::abs(elsewhere[j]) &&
            is_at_pole(j)) {
            continue;
        }
        const double below = to > from ? to - 1 : to;
        slot(j, Switch::below) = is_sign ? -1 : below;
        slot(j, Switch::above) = is_sign ? 1 : below + 1;
        status_[j] = {!std::isnan(from - to), false, guards_[j], from};
        if (switches_[j].in_event && is_sign && from * to < 0 && !hold_for_events(j)) {
            passing.push_back(j);
        }
    }
    bool wraps = false;
    for (std::size_t j = 0; j < switches_.size() && !problem_.events().empty(); ++j) {
        wraps = wraps || steps_down(j);
    }
    if (wraps) {
        add_tangent_guards(passing);
    }
    pause_if_telling(passing, wraps);
    return crossed;
}

/// Keeps events from seeing more of a change of sign than there is, and says if it had to. A guard
/// that starts to slide has reached its threshold but not passed it, and one that its rates will
/// bring back has done neither.
bool Switches::hold_for_events(std::uint32_t j) {
    if (!switches_[j].may_slide()) {
        return false;
    }
    const bool returns = crossed_against_rates(j);
    if (!returns && !is_between_sides(upper_shares(std::array{j})[0])) {
        return false;
    }
    slot(j, Switch::level) = returns ? slot(j, Switch::level) : 0;
    ranges_[j] = Interval::point(guards_[j]);
    return true;
}

/// Whether a guard is zero but for rounding. The bounds are those of `Workspace::bound_rounding`.
bool Switches::is_rounding(std::size_t j) {
    const double width = bounds_[problem_.switches().tape().roots[j]].width();
    return switches_[j].kind == graph::Op::sign && switches_[j].in_event && std::isfinite(width) &&
           std::abs(guards_[j]) <= 4 * width;
}

bool Switches::steps_down(std::size_t j) const {
    return switches_[j].kind == graph::Op::floor && switches_[j].in_event &&
           guards_[j] < status_[j].came_from;
}

/// On the way down mod(a, b) gets to zero just as it wraps, and rounding decides which comes first.
/// This adds the guards that it has left short of zero.
void Switches::add_tangent_guards(std::vector<std::uint32_t>& passing) {
    w_.bound_rounding(problem_.switches().tape(), bounds_);
    for (std::uint32_t j = 0; j < switches_.size(); ++j) {
        if (is_rounding(j) && !status_[j].on_threshold && slot(j, Switch::level) != 0 &&
            !(std::abs(w_.time() - passed_at_[j]) <= 4 * resolution(w_.time()))) {
            passing.push_back(j);
        }
    }
}

/// Pauses the guards that are changing sign on their thresholds, if a condition is different there
/// from what it is on both sides. What steps down at the same instant waits for them.
void Switches::pause_if_telling(std::span<const std::uint32_t> passing, bool wraps) {
    for (const std::uint32_t j : passing) {
        passed_at_[j] = w_.time();
    }
    if (passing.empty()) {
        return;
    }
    const std::vector<double> inputs = w_.inputs;
    std::array<std::vector<double>, 3> conditions; // Before, on and after the thresholds.
    for (std::size_t k = 0; k < conditions.size(); ++k) {
        for (const std::uint32_t j : passing) {
            slot(j, Switch::level) = (1 - static_cast<double>(k)) * inputs[switches_[j].first_slot];
        }
        conditions[k].resize(problem_.conditions().size());
        w_.evaluate(problem_.conditions(), w_.time(), w_.now.y, conditions[k].data());
    }
    w_.inputs = inputs;
    bool telling = false;
    for (std::size_t k = 0; k < conditions[1].size(); ++k) {
        telling = telling || (conditions[1][k] != conditions[0][k] &&
                              (conditions[1][k] != conditions[2][k] || wraps));
    }
    for (std::uint32_t j = 0; j < switches_.size() && telling; ++j) {
        const bool passes = std::find(passing.begin(), passing.end(), j) != passing.end();
        if (passes || steps_down(j)) {
            slot(j, Switch::level) = passes ? 0 : slot(j, Switch::level);
            status_[j].paused = true;
            ranges_[j] = Interval::point(guards_[j]);
        }
    }
}

/// A solution cannot pass a threshold at which its rates vanish smoothly, as at an asymptote. If
/// the step has done so by no more than its error, the guard's range grows to cover that.
bool Switches::absorb_noise(std::size_t j, double overshot) {
    constexpr double tolerances = 5;
    // A stiff switch, such as a diode's, may truly turn within the tolerance.
    if (!switches_[j].follows_state || !(switches_[j].in_event || ranges_[j].width() == 0)) {
        return false;
    }
    const graph::Tape& tape = problem_.switches().tape();
    const auto tolerance = [&](std::size_t i) {
        return tolerances * (w_.tolerance(i) + least_doubt(w_, i));
    };
    w_.bound(tape, Interval::point(w_.time()), w_.now.y, tolerance, bounds_);
    const double noise = bounds_[tape.roots[j]].width();
    const Interval exact = range_of(switches_[j], slot(j, Switch::level));
    const Interval wide{exact.low - noise, exact.high + noise};
    if (!std::isfinite(noise) || !wide.contains(guards_[j]) || !wide.contains(overshot)) {
        return false;
    }
    // Under a root the slope's bound grows more slowly than the doubt, and the threshold is
    // reached.
    constexpr double wider = 1e4;
    const Interval slope = bound_slope(j, 1);
    if (!slope.contains(0) || !std::isfinite(slope.width()) ||
        !(bound_slope(j, wider).width() >= 0.5 * wider * slope.width())) {
        return false;
    }
    ranges_[j] = wide;
    return true;
}

bool Switches::crossed_against_rates(std::size_t j) {
    const Interval slope = bound_slope(j, 1);
    const double advance = direction_ * (level_at(switches_[j], guards_[j]) - status_[j].came_from);
    return advance * slope.low < 0 && advance * slope.high < 0;
}

/// Bounds on a guard's slope, given some multiple of the least doubt that the state is in.
Interval Switches::bound_slope(std::size_t j, double multiple) {
    const auto doubt = [&](std::size_t i) { return multiple * least_doubt(w_, i); };
    const Interval now = Interval::point(w_.time());
    const graph::Tape& rates = mode_->dynamics().rate_tape();
    w_.bound(rates, now, w_.now.y, doubt, bounds_);
    std::vector<Interval> rate_bounds(w_.size);
    std::transform(rates.roots.begin(), rates.roots.end(), rate_bounds.begin(),
                   [&](Id root) { return bounds_[root]; });
    const graph::Tape& tape = problem_.switches().tape();
    w_.bound(tape, now, w_.now.y, doubt, bounds_, 0, rate_bounds);
    return bounds_[tape.roots[switches_.size() + j]];
}

bool Switches::pass_thresholds() {
    bool any = false;
    for (std::size_t j = 0; j < switches_.size(); ++j) {
        if (std::exchange(status_[j].paused, false)) {
            ranges_[j] = no_range;
            any = true;
        }
    }
    return any;
}

} // namespace odewire::solve
