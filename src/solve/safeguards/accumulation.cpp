#include "solve/safeguards/accumulation.hpp"

namespace odewire::solve {
namespace {

/// This share of the time so far is an instant, which the solution's own error could explain.
constexpr double instant_share = 1e-11;
/// Shares of a variable's size. The rest of the way may be covered in a straight line if it changes
/// none by more than the first. Only an event can end a motion that is larger than the second.
constexpr double straight_change = 1e-6;
constexpr double small_change = 1e-2;
/// Steps go on from a new origin only while each time that lets them shrink by this share.
constexpr double least_progress = 1e-3;
/// At the end of a span, a step that has collapsed to under these shares of the span and of the
/// mean step may have met a singularity.
constexpr double share_of_span = 1e-6;
constexpr double share_of_mean = 1e-3;

} // namespace

void Accumulation::restart(std::span<double> /*rates*/) {
    last_stall_ = std::numeric_limits<double>::infinity();
}

/// The largest share of its size by which a variable would change, at some rates over some time.
double Accumulation::largest_change(std::span<const double> rates, double time) const {
    double largest = 0;
    for (std::size_t i = 0; i < w_.size; ++i) {
        const bool shrinks = rates[i] * time * w_.now.y[i] <= 0;
        const double change =
            std::abs(rates[i] * time) / std::max(std::abs(w_.now.y[i]), shrinks ? w_.peak(i) : 0);
        largest = change > largest || std::isnan(change) ? change : largest;
    }
    return largest;
}

/// Whether steps shorter than the last would mean anything, or only follow rounding in the rates.
bool Accumulation::rates_outlast_rounding() const {
    const graph::Tape& tape = w_.dynamics().rate_tape();
    std::vector<graph::Interval> bounds;
    w_.bound_rounding(tape, bounds);
    for (std::size_t i = 0; i < w_.size; ++i) {
        if (!(bounds[tape.roots[i]].width() * std::abs(w_.step()) <= w_.tolerance(i)) &&
            !w_.dynamics().is_algebraic(i)) {
            return false;
        }
    }
    return true;
}

Safeguard::Remedy Accumulation::refused(bool stuck) {
    if (!stuck) {
        return Remedy::nothing;
    }
    const double t = w_.time();
    const double instant = instant_share * std::abs(t - timeline_.from) + resolution(t);
    const double remaining = timeline_.remaining();
    std::vector<double> rates(w_.size);
    w_.rates(t, w_.now.y, rates.data());
    const double reach = timeline_.direction * std::min(instant, remaining);
    const double to_crossing = jumps_ != nullptr ? jumps_->time_to_crossing(rates, reach) : never;
    if (std::isnan(to_crossing) && remaining > instant) {
        throw Failure(Failure::stalled);
    }
    const double rest = std::isnan(to_crossing) ? reach : to_crossing;
    const double change = largest_change(rates, rest);
    if (change < straight_change) {
        for (std::size_t i = 0; i < w_.size; ++i) {
            w_.now.y[i] += rest * rates[i];
        }
        w_.clock[Clock::time] = std::abs(rest) < remaining ? t + rest : timeline_.target;
        return Remedy::moved;
    }
    const bool may_end = change < small_change || !problem_.events().empty();
    if (!may_end || timeline_.proposal >= least_progress * last_stall_ ||
        !rates_outlast_rounding()) {
        throw Failure(Failure::stalled);
    }
    last_stall_ = timeline_.proposal;
    timeline_.origin = t; // Which lets steps go on shrinking.
    timeline_.elapsed = 0;
    return Remedy::eased;
}

void Accumulation::finish() {
    const double elapsed = timeline_.elapsed;
    if (timeline_.proposal >
        std::abs(elapsed) *
            std::min(share_of_span, share_of_mean / static_cast<double>(w_.stats.steps))) {
        return;
    }
    std::vector<double> rates(w_.size);
    w_.rates(w_.time(), w_.now.y, rates.data());
    const double factor = std::max(1 / share_of_span, share_of_mean / w_.rtol());
    for (std::size_t i = 0; i < w_.size; ++i) {
        if (w_.is_running_away(i, rates[i] * elapsed, factor)) {
            throw Failure(Failure::blow_up, i);
        }
    }
}

} // namespace odewire::solve
