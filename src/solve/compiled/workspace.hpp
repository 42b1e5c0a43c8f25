// The numbers that one run owns, and its counted access to the dynamics.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "graph/interval.hpp"
#include "odewire/result.hpp"
#include "solve/base/layout.hpp"
#include "solve/compiled/dynamics.hpp"
#include "solve/compiled/iteration_matrix.hpp"
#include "solve/formulas/norm.hpp"

namespace odewire::solve {

class Workspace {
public:
    Workspace(const Dynamics& dynamics, std::vector<double> input_values, double rtol);
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;

    const Dynamics& dynamics() const { return *dynamics_; }
    /// Steppers must restart after this.
    void set_dynamics(const Dynamics& dynamics);

    double time() const { return clock[Clock::time]; }
    double step() const { return clock[Clock::step]; } ///< Negative in a backward run.
    double rtol() const { return clock[Clock::rtol]; }
    /// Each atol follows this share of its variable's largest size. 0 where the user gives atol.
    double peak_share() const { return clock[Clock::peak_share]; }

    /// For each variable, the multiple of its atol beneath which it calls for a look. Below zero
    /// while its tolerance is in other hands.
    double* alarms() { return work.data() + Outcome::slots; }
    const double* alarms() const { return work.data() + Outcome::slots; }
    /// Makes room for some vectors in the work bank, and returns the first.
    double* rows(std::size_t count);
    graph::Memory step_memory() {
        return {clock.data(), now.y, inputs.data(), work.data(), next.y};
    }

    void evaluate(const Routine& routine, double t, const double* y, double* result) {
        routine({&t, const_cast<double*>(y), inputs.data(), nullptr, result}, scratch);
    }
    /// f in M y' = f, which is what steppers work with.
    void right_side(double t, const double* y, double* result) {
        ++stats.rate_evaluations;
        evaluate(dynamics_->rates(), t, y, result);
    }
    /// y' itself.
    void rates(double t, const double* y, double* result) {
        dynamics_->algebraic().empty() ? right_side(t, y, result)
                                       : consistency().rates(t, y, result);
    }
    /// Multiplies a vector by M.
    void apply_mass(double* vector) const {
        for (const Id i : dynamics_->algebraic()) {
            vector[i] = 0;
        }
    }
    /// For dynamics that are constrained.
    Consistency& consistency();
    /// In the order of `Linearisation::pattern`. It is not counted, and leaves `matrix` as it is.
    std::vector<double> jacobian_now();
    /// For each variable, the time in which it would forget an error of its own, by the Jacobian
    /// now.
    std::vector<double> memories();
    /// What an error in the right side of variable i is multiplied by within some time. An
    /// algebraic variable has all of it at once.
    double exposure(std::size_t i, double time, double memory) const {
        return dynamics_->is_algebraic(i) && std::isfinite(memory) ? memory
                                                                   : std::fmin(time, memory);
    }

    /// The error allowed in variable i at the step's start.
    double tolerance(std::size_t i) const { return now.atol[i] + rtol() * std::abs(now.y[i]); }
    /// The largest size that variable i has had or, where the user gives atol, that it is meant
    /// for.
    double peak(std::size_t i) const {
        const double share = peak_share() > 0 ? peak_share() : rtol();
        return std::max(now.atol[i] / share, former_peaks.empty() ? 0 : former_peaks[i]);
    }
    /// Whether variable i is at its largest yet, and `change` would multiply it by some factor.
    bool is_running_away(std::size_t i, double change, double factor) const {
        return change / now.y[i] > factor && 2 * std::abs(now.y[i]) > peak(i);
    }
    /// The square of the largest error over its tolerance, for the step from `now.y` to `next.y`.
    /// Also sets `next.atol` and the alarm's margin, so every attempt must call it.
    double measure(const double* error);
    /// Finds an attempt's other margins, once its slopes are at `Outcome::slope`.
    void screen() { dynamics_->screen()(step_memory(), scratch); }
    /// The same for the parabola whose slope at the end is rates + shift * correction.
    void screen_parabola(const double* rates, double shift, const double* correction);
    bool is_below_margin(Outcome::Slot margin) const { return work[margin] < 0; }

    /// Bounds on a tape at a time and state, each uncertain by a radius. The work bank is
    /// unknown, unless its bounds are given.
    template <class Radius>
    void bound(const graph::Tape& tape, graph::Interval t, const double* y, Radius radius,
               std::vector<graph::Interval>& bounds, double rounding = 0,
               std::span<const graph::Interval> work_bounds = {}) const {
        const auto leaf = [&](const graph::Node& symbol) {
            const std::size_t i = symbol.index();
            switch (symbol.bank()) {
            case Bank::time:
                return t;
            case Bank::state:
                return graph::Interval{y[i] - radius(i), y[i] + radius(i)};
            case Bank::input:
                return graph::Interval::point(inputs[i]);
            default:
                return work_bounds.empty() ? graph::Interval::everything() : work_bounds[i];
            }
        };
        graph::bound(tape, std::ref(leaf), bounds, rounding);
    }
    /// Bounds on what rounding could make of a tape now.
    void bound_rounding(const graph::Tape& tape, std::vector<graph::Interval>& bounds) const;

    const std::size_t size;
    std::array<double, Clock::slots> clock{};
    Point now;
    Point next; ///< Where an attempt leaves its end. The two swap when the driver moves on.
    std::vector<double> inputs;
    std::vector<double> former_peaks; ///< Of the variables, once some atol has been lowered.
    std::vector<double> work;
    IterationMatrix matrix{*this};
    codegen::Scratch scratch;
    Stats stats;

private:
    const Dynamics* dynamics_;
    std::vector<double> points_;
    std::optional<Consistency> consistency_;
};

/// Replaces whatever is not finite by zero.
void zero_non_finite(std::span<double> values);

} // namespace odewire::solve
