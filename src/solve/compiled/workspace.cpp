#include "solve/compiled/workspace.hpp"

#include <algorithm>

#include "platform/processor.hpp"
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
        matrix.reset();
    }
}

Consistency& Workspace::consistency() {
    return consistency_ ? *consistency_ : consistency_.emplace(*this, dynamics_->constraints());
}

double* Workspace::rows(std::size_t count) {
    work.resize(std::max(work.size(), Outcome::slots + (1 + count) * size));
    return alarms() + size;
}

std::vector<double> Workspace::jacobian_now() {
    const Linearisation& linear = dynamics_->linearisation();
    std::vector<double> entries(linear.pattern.entries());
    evaluate(linear.jacobian, time(), now.y, entries.data());
    return entries;
}

std::vector<double> Workspace::memories() {
    std::vector<double> times = dynamics_->linearisation().diagonal(jacobian_now());
    for (double& time : times) {
        time = 1 / std::abs(time);
    }
    return times;
}

double Workspace::measure(const double* error) {
    return platform::run_vectorised<4>([ =, this ](auto) __attribute__((always_inline)) {
        const Weighing<double> weigh{rtol(), peak_share(), least_alarming_size};
        const double* alarm = alarms();
        double largest = 0;
        double total = 0; // Only a sum passes on every NaN.
        double margin = 0;
#pragma omp simd reduction(max : largest) reduction(+ : total) reduction(min : margin)
        for (std::size_t i = 0; i < size; ++i) {
            const Weighed<double> each =
                weigh(error[i], now.y[i], next.y[i], now.atol[i], alarm[i]);
            largest = greater(each.ratio, largest);
            total += each.ratio;
            margin = lesser(each.alarm_margin, margin);
            next.atol[i] = each.next_atol;
        }
        work[Outcome::alarm_margin] = margin;
        return std::isfinite(total) ? largest * largest : never;
    });
}

void Workspace::screen_parabola(const double* rates, double shift, const double* correction) {
    if (!dynamics_->screens()) {
        return;
    }
    double* first = rows(3);
    double* last = first + size;
#pragma omp simd
    for (std::size_t i = 0; i < size; ++i) {
        last[i] = step() * (rates[i] + shift * correction[i]);
        first[i] = 2 * (next.y[i] - now.y[i]) - last[i];
    }
    std::fill_n(last + size, size,
                std::numeric_limits<double>::infinity()); // Its reach is unknown.
    screen();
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
