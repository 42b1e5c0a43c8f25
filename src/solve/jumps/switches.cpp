#include "solve/jumps/switches.hpp"

#include <utility>

#include "solve/base/failure.hpp"
#include "solve/lower/levels.hpp"

namespace odewire::solve {

using graph::Interval;

void enter_mode(const Mode& mode, Workspace& workspace) {
    workspace.inputs.resize(std::max(workspace.inputs.size(), mode.input_slots()));
    mode.prepare()(workspace.step_memory(), workspace.scratch);
    workspace.set_dynamics(mode.dynamics());
}

Switches::Switches(const Problem& problem, Workspace& workspace, double direction)
    : problem_(problem), switches_(problem.lowered().switches), w_(workspace),
      direction_(direction), mode_(&problem.plain()), ranges_(switches_.size(), no_range),
      status_(switches_.size()), passed_at_(switches_.size(), never), guards_(switches_.size()),
      rates_(w_.size) {
    for (std::uint32_t j = 0; j < switches_.size(); ++j) {
        if (switches_[j].timed) {
            timed_.push_back(j);
            slopes_.resize(switches_.size());
        }
    }
}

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

/// For the steps' margin.
void Switches::publish_range(std::size_t j) {
    slot(j, Switch::low) = ranges_[j].low;
    slot(j, Switch::high) = ranges_[j].high;
}

void Switches::flip(std::size_t j) {
    set_level(j, -slot(j, Switch::level));
    publish_range(j);
}

bool Switches::hold_at(std::span<const double> guards) const {
    for (std::uint32_t j = 0; j < switches_.size(); ++j) {
        if (!holds_at(j, guards[j])) {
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
        publish_range(j);
        return clear;
    });
}

double Switches::rate_gap(std::size_t j, double guard, double t, const double* y) {
    std::vector<double> other(w_.size);
    const double level = std::exchange(slot(j, Switch::level), level_at(switches_[j], guard));
    enter_mode(*mode_, w_);
    w_.rates(t, y, other.data());
    slot(j, Switch::level) = level;
    enter_mode(*mode_, w_);
    w_.rates(t, y, rates_.data());
    double gap = 0;
    for (std::size_t i = 0; i < w_.size; ++i) {
        const double tolerance = w_.tolerance(i) + w_.rtol() * std::abs(y[i]);
        gap = std::fmax(gap, std::abs((other[i] - rates_[i]) * w_.step()) / tolerance);
    }
    return gap;
}

// Levels and algebraic variables depend on each other, so they take turns until neither moves.
void Switches::update() {
    const std::span<const Id> algebraic = w_.dynamics().algebraic();
    update_levels();
    for (std::size_t turn = 0; !algebraic.empty(); ++turn) {
        if (turn > 10 + 2 * switches_.size()) {
            throw Failure(Failure::no_root, algebraic[0]);
        }
        w_.consistency().solve(w_.time(), w_.now.y);
        forgive_errors();
        if (!update_levels()) {
            return;
        }
    }
}

/// Mending an error must not take a guard back across the threshold that it has just reached.
void Switches::forgive_errors() {
    constexpr double tolerances = 10;
    const graph::Tape& tape = problem_.switches().tape();
    std::vector<Interval> bounds;
    const auto radius = [&](std::size_t i) { return tolerances * w_.tolerance(i); };
    w_.bound(tape, Interval::point(w_.time()), w_.now.y, radius, bounds, w_.rtol());
    const std::vector<double> earlier = guards_;
    evaluate_guards();
    for (std::size_t j = 0; j < switches_.size(); ++j) {
        const Interval bound = bounds[tape.roots[j]];
        if (bound.low <= ranges_[j].high && bound.high >= ranges_[j].low) {
            ranges_[j] = hull(ranges_[j], Interval::point(guards_[j]));
            status_[j].guard = status_[j].guard == earlier[j] ? guards_[j] : status_[j].guard;
        }
    }
}

/// Returns whether any has changed.
bool Switches::update_levels() {
    bool turned = false;
    bool stepped_up = false;
    for (bool changed = true; changed;) {
        changed = false;
        earlier_guards_ = guards_;
        evaluate_guards();
        // Just where it has wrapped, mod(a, b) is zero whatever rounding has left of it.
        const bool wrapped = std::exchange(stepped_up, false);
        if (wrapped) {
            w_.bound_rounding(problem_.switches().tape(), bounds_);
        }
        for (std::size_t j = 0; j < switches_.size(); ++j) {
            // A guard that has jumped has no claim to a margin for rounding.
            const bool jumped = std::abs(guards_[j] - earlier_guards_[j]) > 0;
            if (jumped || !is_within(ranges_[j], guards_[j])) {
                const Switch& each = switches_[j];
                const double level =
                    wrapped && jumped && is_rounding(j) ? 0 : level_at(each, guards_[j]);
                stepped_up = stepped_up || (each.kind == graph::Op::floor && each.in_event &&
                                            level > slot(j, Switch::level));
                turned = turned || std::abs(level - slot(j, Switch::level)) > 0;
                set_level(j, level);
                ranges_[j] = hull(ranges_[j], Interval::point(guards_[j]));
                changed = true;
            }
        }
    }
    // A slide runs along the edge of its branches, where rounding may leave a guard undefined.
    const auto is_nan = [](double guard) { return std::isnan(guard); };
    if (!problem_.allows_nan() && sliding_.empty() &&
        std::any_of(guards_.begin(), guards_.end(), is_nan)) {
        throw Failure(Failure::undefined);
    }
    return turned;
}

} // namespace odewire::solve
