// The part of `Firings` for propensities that follow time or continuous variables.
#include "solve/firings/firings.hpp"

namespace odewire::solve {
namespace {

using graph::Interval;

/// Bounding a channel costs about as much as this many candidates, so a window may waste them.
constexpr double waste_per_channel = 2;
/// The counts may outgrow a window. It ends once it has wasted this multiple of its allowance.
constexpr double most_waste = 4;
/// A propensity that may be negative is looked at this often in a span, at least.
constexpr double looks_for_negatives = 1000;
/// Where no bound is finite, as around 0/0, a window too short to halve may go by the values at its
/// ends. It must then expect next to no firing, and be one of few.
constexpr double negligible_firings = 1e-6;
constexpr std::size_t most_blind_windows = 1000;

bool is_plain(Interval bound) {
    return bound.low >= 0 && std::isfinite(bound.high);
}

} // namespace

double Firings::value_at(std::size_t channel, double t) {
    double value = 0;
    w_.evaluate(*(*channels_)[channel].value, t, state_at(t), &value);
    return value;
}

/// Whether a candidate fires.
bool Firings::survives(std::size_t channel) {
    const double level = *draws_.choice() * tree_[channel];
    draws_.pass();
    if (level < bounds_[(*channels_)[channel].root].low ||
        level < checked(channel, value_at(channel, time_), time_)) {
        return true;
    }
    const auto channels = static_cast<double>(channels_->all().varying.size());
    window_is_void_ = static_cast<double>(++refusals_) > most_waste * waste_per_channel * channels;
    return false;
}

void Firings::open_window() {
    const std::vector<std::uint32_t>& varying = channels_->all().varying;
    const double allowance = waste_per_channel * static_cast<double>(varying.size());
    const double room = segment_->to - time_;
    const double shortest = std::max(resolution(time_), std::numeric_limits<double>::min());
    double width = std::min(std::max(2 * window_width_, shortest), room);
    double waste = bound_window(width);
    while ((may_hide_fault(width) || !(waste <= allowance)) && width > shortest) {
        waste = bound_window(width /= 2);
    }
    window_width_ = width < room ? width : std::max(window_width_, width);
    blind_windows_ = std::isfinite(waste) ? 0 : blind_windows_ + 1;
    for (const std::size_t channel : varying) {
        const double high = bounds_[(*channels_)[channel].root].high;
        tree_.set(channel, std::isfinite(high) ? std::max(0.0, high) : blind_bound(channel));
    }
    window_is_void_ = false;
    refusals_ = 0;
    forget_wait(time_);
}

/// Makes that the window, and returns how many of its candidates could be refused.
double Firings::bound_window(double width) {
    window_end_ = width < segment_->to - time_ ? time_ + width : segment_->to;
    const auto leaf = [&](const graph::Node& symbol) {
        const std::size_t i = symbol.index();
        if (symbol.bank() != Bank::state) {
            return symbol.bank() == Bank::time ? Interval{time_, window_end_}
                                               : Interval::point(w_.inputs[i]);
        }
        if (!std::ranges::binary_search(problem_.continuous(), i)) {
            return Interval::point(y_[i]);
        }
        const Polynomial& along = segment_->polynomial;
        return bound_polynomial(along.of(i), along.degree, segment_->fraction(time_),
                                segment_->fraction(window_end_))
            .first;
    };
    graph::bound(channels_->varying_tape(), std::ref(leaf), bounds_);
    double waste = 0;
    for (const Id root : channels_->varying_tape().roots) {
        waste += width * bounds_[root].width();
    }
    return waste;
}

/// Whether a propensity could turn negative or undefined in the window, and no candidate show it.
/// It fails if one is negative already.
bool Firings::may_hide_fault(double width) {
    bool may = false;
    for (const std::size_t channel : channels_->all().varying) {
        const double last = value_at(channel, window_end_);
        may = may || std::isnan(last);
        if (!(bounds_[(*channels_)[channel].root].low >= 0)) {
            if (const double now = value_at(channel, time_); now < 0) {
                checked(channel, now, time_);
            }
            may = may || width * looks_for_negatives > span_ ||
                  (last < 0 && is_below_zero(channel, window_end_));
        }
    }
    return may;
}

double Firings::blind_bound(std::size_t channel) {
    const double value = std::fmin(value_at(channel, time_), value_at(channel, window_end_));
    if (!(value * (window_end_ - time_) <= negligible_firings) ||
        blind_windows_ > most_blind_windows) {
        throw Failure(Failure::bad_propensity, channel);
    }
    return std::max(0.0, value);
}

/// After a firing, in the same window.
void Firings::update_bounds(const Propensities::Readers& readers) {
    const graph::Tape& tape = channels_->varying_tape();
    for (const Id id : readers.nodes) {
        const graph::Node& node = tape.nodes[id];
        bounds_[id] = node.op == graph::Op::symbol ? Interval::point(y_[node.index()])
                                                   : graph::bound_node(tape, node, bounds_);
    }
    for (const std::size_t channel : readers.varying) {
        const Interval bound = bounds_[(*channels_)[channel].root];
        window_is_void_ = window_is_void_ || !is_plain(bound);
        tree_.set(channel, is_plain(bound) ? bound.high + 0.0 : 0);
    }
}

} // namespace odewire::solve
