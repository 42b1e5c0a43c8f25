#include "solve/safeguards/tolerance.hpp"

#include "solve/base/grid.hpp"
#include "solve/formulas/control.hpp"

namespace odewire::solve {
namespace {

/// A variable that grows no faster than this power of time is held to its own size.
constexpr double grown_power = 1.5;
constexpr std::size_t shortest_check_interval = 4;
constexpr std::size_t longest_check_interval = 512;

/// About log2(after / before), to a few per cent of itself.
double growth(double before, double after) {
    return after > 4 * before ? rough_log2(after / before)
                              : 2.9 * (after - before) / (after + before);
}

} // namespace

DefaultTolerance::DefaultTolerance(Workspace& workspace, const SelfDriven& self_driven)
    : w_(workspace), self_driven_(self_driven), sizes_(w_.size, least_tolerance),
      rejections_to_check_(2 * shortest_check_interval), check_interval_(shortest_check_interval) {
    w_.peak_share = peak_share * w_.rtol();
    for (std::size_t i = 0; i < w_.size; ++i) {
        w_.now.atol[i] = least_tolerance;
        if (!std::binary_search(self_driven.relative.begin(), self_driven.relative.end(), i)) {
            w_.peak_shares()[i] = w_.peak_share;
            young_.push_back({i, least_tolerance, std::numeric_limits<double>::infinity()});
        }
    }
}

void DefaultTolerance::restart(std::span<const double> rates) {
    std::erase_if(young_, [&](const Young& each) {
        w_.now.atol[each.index] = each.base;
        const bool unborn = w_.now.y[each.index] == 0 && rates[each.index] == 0;
        if (!unborn && each.base == least_tolerance) {
            grown_.push_back({each.index, std::abs(rates[each.index])});
        }
        return !unborn && each.base == least_tolerance;
    });
    for (std::size_t i = 0; i < w_.size; ++i) {
        const double share = w_.peak_shares()[i];
        // What an event has diluted starts afresh.
        const double size = std::abs(w_.now.y[i]);
        const bool diluted = size > 0 && size < 1e-3 * std::abs(w_.next.y[i]) &&
                             std::abs(w_.next.y[i]) * share > 1e-3 * w_.now.atol[i];
        w_.now.atol[i] = std::max(diluted ? least_tolerance : w_.now.atol[i], share * size);
    }
    survey(w_.now);
}

void DefaultTolerance::survey(const Point& point) {
    for (std::size_t i = 0; i < w_.size; ++i) {
        sizes_[i] = std::max(sizes_[i], std::abs(point.y[i]));
    }
    if (self_driven_.groups_may_regrow && w_.stats.steps > 0) {
        trough_.follow(w_, point, sizes_);
    }
}

/// A young variable is held to the size that it will have at four times its age, but never more
/// loosely than the smallest grown variable is.
void DefaultTolerance::grant_allowances() {
    double cap = grown_.empty() ? 0 : std::numeric_limits<double>::infinity();
    const double first_growth = w_.peak_share * std::abs(w_.step());
    for (const Grown& each : grown_) {
        const double atol = w_.now.atol[each.index];
        cap = std::min(cap, atol > least_tolerance ? atol : first_growth * each.starting_rate);
    }
    std::erase_if(young_, [&](const Young& each) {
        const double own = w_.rtol() * std::abs(w_.now.y[each.index]);
        const double allowance =
            each.power > 200 ? cap : std::min(cap, own * rough_exp2(2 * (each.power - 1)));
        w_.now.atol[each.index] = each.base + allowance;
        return cap > 0 && own > cap;
    });
}

void DefaultTolerance::follow_growth(double elapsed) {
    const double ageing = growth(1, 1 + std::abs(w_.step() / elapsed));
    std::erase_if(young_, [&](Young& each) {
        const double before = std::abs(w_.now.y[each.index]);
        const double after = std::abs(w_.next.y[each.index]);
        each.base = std::max(each.base, w_.peak_share * after);
        w_.next.atol[each.index] = each.base;
        each.born = before == 0 ? w_.time() : each.born;
        if (before > least_tolerance && elapsed != 0) {
            each.power = std::min(each.power, growth(before, after) / ageing);
        }
        if (each.power < grown_power && each.base > least_tolerance) {
            grown_.push_back({each.index});
        }
        return each.power < grown_power;
    });
}

bool DefaultTolerance::stop_at_zero() {
    bool stopped = false;
    for (const std::uint32_t i : self_driven_.others) {
        const double kept = w_.next.y[i] / w_.now.y[i];
        if ((kept < 0 || kept > 1) && std::abs(w_.next.y[i]) < 100 * w_.now.atol[i]) {
            w_.next.y[i] = 0;
            stopped = true;
        }
    }
    return stopped;
}

bool DefaultTolerance::forgive_births() {
    bool forgiven = false;
    for (Young& each : young_) {
        const double leap = std::abs(w_.next.y[each.index] - w_.now.y[each.index]);
        const bool newborn = w_.now.y[each.index] == 0 ||
                             std::abs(w_.time() - each.born) < 1e4 * epsilon * std::abs(w_.time());
        if (newborn && std::isfinite(leap) && 100 * leap > 2 * each.base) {
            each.base = 100 * leap;
            forgiven = true;
        }
    }
    return forgiven;
}

void DefaultTolerance::after_rejection(double elapsed) {
    if (--rejections_to_check_ == 0) {
        check_interval_ = allow_for_rounding(elapsed)
                              ? shortest_check_interval
                              : std::min(2 * check_interval_, longest_check_interval);
        rejections_to_check_ = check_interval_;
    }
}

/// Where the terms of a rate cancel, what is left is rounding, which no step size can control.
/// Raises each tolerance to the rounding that the variable gathers in a longer step than this.
bool DefaultTolerance::allow_for_rounding(double elapsed) {
    // Near a pole rounding looms as large, but must not ease the way across it.
    if (w_.dynamics().opaque() || std::abs(w_.step()) < 1e-10 * std::abs(elapsed)) {
        return false;
    }
    const graph::Tape& tape = w_.dynamics().rate_tape();
    std::vector<graph::Interval> bounds;
    w_.bound_rounding(tape, bounds);
    const double step = std::abs(w_.step());
    const double horizon = std::min(1e3 * step, 10 * std::abs(elapsed));
    const auto noise = [&](std::size_t i) { return bounds[tape.roots[i]].width(); };

    std::vector<std::size_t> noisy;
    for (std::size_t i = 0; i < w_.size; ++i) {
        const bool has_few_digits = bounds[tape.roots[i]].magnitude() * w_.rtol() < 100 * noise(i);
        if (w_.peak_shares()[i] > 0 && std::isfinite(noise(i)) && has_few_digits &&
            10 * noise(i) * step > w_.tolerance(i)) {
            noisy.push_back(i);
        }
    }
    if (noisy.empty()) {
        return false;
    }
    // A variable that relaxes quickly forgets its rounding as quickly.
    const Linearisation& linear = w_.dynamics().linearisation();
    std::vector<double> jacobian(linear.pattern.entries());
    w_.evaluate(linear.jacobian, w_.time(), w_.now.y, jacobian.data());
    bool raised = false;
    for (const std::size_t i : noisy) {
        const double memory = 1 / std::abs(jacobian[linear.pattern.diagonal(i)]);
        const double floor = noise(i) * std::fmin(horizon, memory);
        raised = raised || floor > 2 * w_.tolerance(i);
        w_.now.atol[i] = std::max(w_.now.atol[i], floor);
    }
    for (Young& each : young_) {
        if (std::binary_search(noisy.begin(), noisy.end(), each.index)) {
            each.base = w_.now.atol[each.index];
        }
    }
    return raised;
}

} // namespace odewire::solve
