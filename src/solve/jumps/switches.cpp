#include "solve/jumps/switches.hpp"

#include <utility>

#include "solve/base/failure.hpp"
#include "solve/lower/levels.hpp"

namespace odewire::solve {
namespace {

using graph::Interval;

/// Holds no value, not even NaN.
constexpr Interval no_range{1, 0};

/// What no step could make certain in a variable: its rounding, and the noise that it sinks into.
double least_doubt(const Workspace& w, std::size_t i) {
    return 8 * (epsilon * std::abs(w.now.y[i]) + (w.peak_share > 0 ? w.now.atol[i] : 0));
}

} // namespace

void enter_mode(const Mode& mode, Workspace& workspace) {
    workspace.inputs.resize(std::max(workspace.inputs.size(), mode.input_slots()));
    mode.prepare()(workspace.step_memory(), workspace.scratch);
    workspace.set_dynamics(mode.dynamics());
}

Switches::Switches(const Problem& problem, Workspace& workspace, double direction)
    : problem_(problem), switches_(problem.lowered().switches), w_(workspace),
      direction_(direction), mode_(&problem.plain()), ranges_(switches_.size(), no_range),
      status_(switches_.size()), guards_(switches_.size()), rates_(w_.size) {}

double& Switches::slot(std::size_t j, Switch::Slot which) {
    return w_.inputs[switches_[j].first_slot + which];
}

void Switches::evaluate_guards() {
    w_.evaluate(problem_.switches().values(), w_.time(), w_.now.y, guards_.data());
}

void Switches::set_level(std::size_t j, double level) {
    slot(j, Switch::level) = level;
    ranges_[j] = range_of(switches_[j], level);
}

bool Switches::hold_at(std::span<const double> guards) const {
    for (std::uint32_t j = 0; j < switches_.size(); ++j) {
        if (!is_within(ranges_[j], guards[j]) &&
            !std::binary_search(torn_.begin(), torn_.end(), j)) {
            return false;
        }
    }
    return true;
}

void Switches::drop_margins(std::span<const double> guards) {
    std::erase_if(widened_, [&](std::uint32_t j) {
        const Interval exact = range_of(switches_[j], slot(j, Switch::level));
        const double clearance = 4 * margin_of(ranges_[j], exact);
        const bool clear =
            exact.contains(guards[j] - clearance) && exact.contains(guards[j] + clearance);
        ranges_[j] = clear ? exact : ranges_[j];
        return clear;
    });
}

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
    for (const std::uint32_t j : torn_) {
        status_[j] = {true, false, guards_[j]};
        ranges_[j] = Interval::point(guards_[j]);
    }
    Id crossed = graph::none;
    for (Id j = 0; j < switches_.size(); ++j) {
        if (is_within(ranges_[j], guards_[j]) ||
            (!overshot.empty() && forgive_noise(j, overshot[j]))) {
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
        if (switches_[j].in_event && from * to < 0) {
            hold_for_events(j);
        }
    }
    return crossed;
}

/// Keeps events from seeing more of a change of sign than there is. A guard that starts to slide
/// has reached its threshold but not passed it, and one that its rates will bring back has done
/// neither.
void Switches::hold_for_events(std::uint32_t j) {
    const bool may_slide = switches_[j].may_slide();
    if (may_slide && crossed_against_rates(j)) {
        ranges_[j] = Interval::point(guards_[j]);
        return;
    }
    const bool slides = may_slide && is_between_sides(upper_shares(std::array{j})[0]);
    status_[j].paused = !slides && switches_[j].tests_equality;
    if (slides || status_[j].paused) {
        slot(j, Switch::level) = 0;
        ranges_[j] = Interval::point(guards_[j]);
    }
}

/// A solution cannot pass a threshold at which its rates vanish smoothly, as at an asymptote. If
/// the step has done so by no more than its error, the guard's range grows to cover that.
bool Switches::forgive_noise(std::size_t j, double overshot) {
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

void Switches::update() {
    for (bool changed = true; changed;) {
        changed = false;
        earlier_guards_ = guards_;
        evaluate_guards();
        for (std::size_t j = 0; j < switches_.size(); ++j) {
            // A guard that has jumped has no claim to a margin for rounding.
            if (!is_within(ranges_[j], guards_[j]) ||
                std::abs(guards_[j] - earlier_guards_[j]) > 0) {
                set_level(j, level_at(switches_[j], guards_[j]));
                ranges_[j] = hull(ranges_[j], Interval::point(guards_[j]));
                changed = true;
            }
        }
    }
    // A slide runs along the edge of its branches, where rounding may leave a guard undefined.
    const auto is_nan = [](double guard) { return std::isnan(guard); };
    if (!problem_.allows_nan() && torn_.empty() &&
        std::any_of(guards_.begin(), guards_.end(), is_nan)) {
        throw Failure(Failure::undefined);
    }
}

} // namespace odewire::solve
