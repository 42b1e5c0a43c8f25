#include "solve/compiled/workspace.hpp"

#include <algorithm>

#include "solve/base/grid.hpp"
#include "solve/base/vectors.hpp"

namespace odewire::solve {

Workspace::Workspace(const Dynamics& dynamics, std::vector<double> input_values, double rtol)
    : size(dynamics.size()), inputs(std::move(input_values)), dynamics_(&dynamics),
      points_(2 * Point::slots(size)) {
    rows(0);
    clock[Clock::rtol] = rtol;
    const auto point_at = [&](double* y) { return Point{y, y + size, y + 2 * size}; };
    now = point_at(points_.data());
    next = point_at(points_.data() + Point::slots(size));
}

void Workspace::set_dynamics(const Dynamics& dynamics) {
    if (&dynamics != dynamics_) {
        dynamics_ = &dynamics;
        solver_.reset();
        jacobian.clear();
    }
}

double* Workspace::rows(std::size_t count) {
    work.resize(std::max(work.size(), Outcome::slots + (1 + count) * size));
    return peak_shares() + size;
}

void Workspace::update_jacobian(double t, const double* y) {
    const Linearisation& linear = dynamics_->linearisation();
    ++stats.jacobians;
    jacobian.resize(linear.pattern.entries());
    evaluate(linear.jacobian, t, y, jacobian.data());
    zero_non_finite(jacobian);
}

bool Workspace::factor(double shift) {
    if (!solver_) {
        solver_.emplace(dynamics_->linearisation().plan);
    }
    ++stats.factorizations;
    return solver_->factor(jacobian, shift);
}

// The same operations as `GraphAlgebra::measure`, in the same order.
ODEWIRE_WITH_FMA double Workspace::measure(const double* error) {
    const double* shares = peak_shares();
    double sum = 0;
    for (std::size_t i = 0; i < size; ++i) {
        const double reached = std::abs(next.y[i]);
        const double allowed = std::fma(rtol(), std::max(reached, std::abs(now.y[i])), now.atol[i]);
        const double ratio = error[i] / allowed;
        sum = std::fma(ratio, ratio, sum);
        next.atol[i] = std::max(shares[i] * reached, now.atol[i]);
    }
    return sum * (1 / static_cast<double>(std::max<std::size_t>(size, 1)));
}

void Workspace::bound_rounding(const graph::Tape& tape,
                               std::vector<graph::Interval>& bounds) const {
    const double moment = epsilon * std::abs(time());
    const auto last_digit = [&](std::size_t i) { return epsilon * std::abs(now.y[i]); };
    bound(tape, {time() - moment, time() + moment}, now.y, last_digit, bounds, epsilon);
}

void zero_non_finite(std::span<double> values) {
    for (double& value : values) {
        value = std::isfinite(value) ? value : 0;
    }
}

} // namespace odewire::solve
