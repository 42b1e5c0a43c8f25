#include "solve/safeguards/rounding.hpp"

namespace odewire::solve {
namespace {

/// A step under this share of the time since the last stop is closing in on a pole. Rounding looms
/// as large there, but must not ease the way across.
constexpr double polar_step = 1e-10;
/// The floor allows for the rounding of a step this many times longer, so that steps can grow.
constexpr double room_to_grow = 1e3;
/// A rate is mostly rounding if that is this share of what rtol allows it.
constexpr double telling_share = 1e-2;
/// A floor of this share of a variable's size is reported.
constexpr double ruinous_share = 1e-4;

} // namespace

Safeguard::Remedy RoundingFloor::refused(bool /*stuck*/) {
    if (w_.stats.rejected >= next_check_) {
        interval_ =
            raise_tolerances() ? shortest_interval : std::min(2 * interval_, longest_interval);
        next_check_ = w_.stats.rejected + interval_;
    }
    return Remedy::nothing;
}

/// Without a division, rounding is small beside the terms that cancel, whatever their sum is.
void RoundingFloor::finish() {
    for (std::size_t i = 0; i < floors_.size() && !problem_.lowered().steep.empty(); ++i) {
        if (floors_[i] > ruinous_share * std::max(sizes_[i], std::abs(w_.now.y[i]))) {
            return listener_.doubt({Doubt::rounding, i, w_.time()});
        }
    }
}

bool RoundingFloor::raise_tolerances() {
    const double step = std::abs(w_.step());
    const double elapsed = std::abs(timeline_.elapsed);
    if (w_.dynamics().opaque() || step < polar_step * elapsed) {
        return false;
    }
    const graph::Tape& tape = w_.dynamics().rate_tape();
    w_.bound_rounding(tape, bounds_);
    const double horizon = std::min(room_to_grow * step, 10 * elapsed);
    std::vector<double> memories;
    bool raised = false;
    for (std::size_t i = 0; i < w_.size; ++i) {
        const graph::Interval rate = bounds_[tape.roots[i]];
        const double noise = rate.width();
        if (!std::isfinite(noise) || noise <= telling_share * w_.rtol() * rate.magnitude() ||
            (10 * noise * step <= w_.tolerance(i) && !w_.dynamics().is_algebraic(i))) {
            continue;
        }
        if (memories.empty()) {
            memories = w_.memories();
        }
        const double floor = noise * w_.exposure(i, horizon, memories[i]);
        raised = raised || floor > 2 * w_.tolerance(i);
        if (floor > w_.now.atol[i] && 10 * floor > w_.tolerance(i)) {
            floors_.resize(w_.size);
            sizes_.resize(w_.size);
            sizes_[i] = std::max(floors_[i] > 0 ? sizes_[i] : w_.peak(i), std::abs(w_.now.y[i]));
            floors_[i] = std::max(floors_[i], floor);
            w_.now.atol[i] = floor;
            w_.alarms()[i] = std::min(w_.alarms()[i], 0.0);
        }
    }
    return raised;
}

} // namespace odewire::solve
