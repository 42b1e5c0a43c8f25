#include "solve/safeguards/cones.hpp"

#include "linear/finite.hpp"

namespace odewire::solve {
namespace {

constexpr std::size_t steps_between_looks = 16;
/// The apex is rounded over this share of rtol times the largest size that the vector has had.
constexpr double rounding_share = 1e-4;
/// It is rounded afresh if the vector has since been so much larger, in its square.
constexpr double outgrown = 1e4;
/// And over no less than the vector covers in so many resolutions of time.
constexpr double least_cover = 100;
/// The share of that to which the creep that is left is followed.
constexpr double creep_share = 1e-2;
/// A rate that would cover so many times its variable's size in the time so far has a true pole.
constexpr double towering = 1e7;

} // namespace

/// Rounds off each cone whose apex is within reach of a state, given the variables' sizes.
bool Cones::round_off(double t, double* y, std::span<const double> sizes) {
    const auto radius = [&](std::size_t i) {
        return 3 * std::max(w_.now.atol[i] + w_.rtol() * std::abs(y[i]),
                            rounding_share * w_.rtol() * sizes[i]);
    };
    const graph::Tape& tape = problem_.cones().tape();
    std::vector<graph::Interval> bounds;
    w_.bound(tape, graph::Interval::point(t), y, radius, bounds);
    const std::vector<Cone>& cones = problem_.lowered().cones;
    std::vector<bool> inside(tape.nodes.size());
    bool any = false;
    for (std::size_t k = 0; k < cones.size(); ++k) {
        if (const graph::Interval square = bounds[tape.roots[k]];
            square.high > outgrown * rounding_of(cones[k]) && square.low <= 0 &&
            std::isfinite(square.high)) {
            rounding_of(cones[k]) = std::max(square.high, least_tolerance);
            any = inside[tape.roots[k]] = true;
        }
    }
    for (std::size_t id = inside.size(); any && id-- > 0;) {
        const graph::Node& node = tape.nodes[id];
        for (int k = 0; k < arity(node.op) && inside[id]; ++k) {
            inside[node.operand(k)] = true;
        }
        if (inside[id] && node.op == graph::Op::symbol && node.bank() == Bank::state) {
            const std::size_t i = node.index();
            const double reach = radius(i);
            y[i] = std::abs(y[i]) < reach ? 0 : y[i];
            if (w_.peak_share() > 0) { // The creep that is left needs few digits.
                w_.now.atol[i] = w_.next.atol[i] = std::max(w_.now.atol[i], creep_share * reach);
                w_.alarms()[i] = -1;
            }
        }
    }
    if (any && jumps_ != nullptr) {
        jumps_->expect_jump();
    }
    return any;
}

/// The same on the way, unless the rates have a pole there, as gravity does.
bool Cones::round_off(double t, double* y) {
    std::vector<double> sizes(w_.size);
    std::vector<double> rates(w_.size);
    w_.rates(t, y, rates.data());
    for (std::size_t i = 0; i < w_.size; ++i) {
        sizes[i] = w_.peak(i);
        if (std::abs(rates[i] * timeline_.elapsed) > towering * sizes[i]) {
            return false;
        }
        const double least = least_cover * resolution(timeline_.elapsed) * std::abs(rates[i]);
        sizes[i] = std::fmax(sizes[i], least / (rounding_share * w_.rtol()));
    }
    return round_off(t, y, sizes);
}

/// A body that starts at rest has no size yet, so the other forces must give one.
void Cones::restart(std::span<double> rates) {
    constexpr double share_of_span = 1e-5;
    next_look_ = w_.stats.steps + steps_between_looks;
    if (linear::all_finite(rates)) {
        return;
    }
    const std::vector<double> inputs = w_.inputs;
    for (const Cone& cone : problem_.lowered().cones) {
        rounding_of(cone) += least_tolerance;
    }
    std::vector<double> sizes(w_.size);
    bool bounded = true;
    for (const double share : {0.0, 0.37, 1.0}) {
        w_.rates(w_.time() + share * (timeline_.to - w_.time()), w_.now.y, rates.data());
        for (std::size_t i = 0; i < w_.size; ++i) {
            sizes[i] = std::fmax(std::max(sizes[i], w_.peak(i)),
                                 share_of_span * timeline_.span() * std::abs(rates[i]));
            bounded = bounded && !(std::abs(rates[i]) > 1 / std::sqrt(std::sqrt(least_tolerance)));
        }
    }
    w_.inputs = inputs;
    if (bounded) {
        round_off(w_.time(), w_.now.y, sizes);
    }
    w_.rates(w_.time(), w_.now.y, rates.data());
}

Allowance Cones::allowance() const {
    return {.steps = next_look_ - std::min(next_look_, w_.stats.steps + 1)};
}

Safeguard::Refusal Cones::inspect(Step& step) {
    if (w_.stats.steps + 1 >= next_look_) {
        next_look_ = w_.stats.steps + 1 + steps_between_looks;
        // Only steps that have become short can be closing in on an apex.
        if (std::abs(w_.step()) < std::sqrt(w_.rtol()) * timeline_.span() &&
            round_off(step.end(), w_.next.y)) {
            step.cut_at(step.end());
        }
    }
    return std::nullopt;
}

Safeguard::Remedy Cones::refused(bool stuck) {
    return stuck && round_off(w_.time(), w_.now.y) ? Remedy::moved : Remedy::nothing;
}

} // namespace odewire::solve
