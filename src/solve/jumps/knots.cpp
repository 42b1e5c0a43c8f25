// The part of `Switches` that passes the knots of tables in time. A step lands on each, so none is
// searched for, and most change nothing but their own level.
#include "solve/jumps/switches.hpp"
#include "solve/lower/levels.hpp"

namespace odewire::solve {

void Switches::plan_next_knot(double span) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    next_knot_ = never;
    if (timed_.empty() || !sliding_.empty()) {
        return;
    }
    double t = w_.time();
    problem_.switches().slopes()({&t, w_.now.y, w_.inputs.data(), rates_.data(), slopes_.data()},
                                 w_.scratch);
    for (const std::uint32_t j : timed_) {
        const double slope = slopes_[j];
        if (!std::isfinite(slope) || !std::isfinite(guards_[j])) {
            publish_range(j);
            continue;
        }
        slot(j, Switch::low) = -infinity;
        slot(j, Switch::high) = infinity;
        const double edge = direction_ * slope > 0 ? std::nextafter(ranges_[j].high, infinity)
                                                   : std::nextafter(ranges_[j].low, -infinity);
        double knot = edge;
        if (slope != 1 || guards_[j] != t) { // Surely past it, whatever the rounding.
            knot = t + (edge - guards_[j]) / slope;
            knot += direction_ * resolution(std::abs(knot) + std::abs(edge / slope)) / 4;
        }
        // Near zero a rounding is too short for a step to have a reciprocal.
        const double least = epsilon * epsilon * span;
        knot = std::abs(knot - t) < least ? t + direction_ * std::max(least, resolution(t)) : knot;
        if (slope != 0 && std::isfinite(knot) && !(direction_ * (next_knot_ - knot) < 0)) {
            next_knot_ = knot;
        }
    }
}

bool Switches::pass_knots() {
    evaluate_guards();
    for (std::size_t j = 0; j < switches_.size(); ++j) {
        if (!switches_[j].timed && !is_within(ranges_[j], guards_[j])) {
            return false;
        }
    }
    for (const std::uint32_t j : timed_) {
        if (!is_within(ranges_[j], guards_[j])) {
            set_level(j, level_at(switches_[j], guards_[j]));
        }
    }
    if (switches_.size() > 1) {
        evaluate_guards();
    }
    const bool holds = hold_at(guards_);
    if (!holds) {
        update();
    }
    return holds;
}

} // namespace odewire::solve
