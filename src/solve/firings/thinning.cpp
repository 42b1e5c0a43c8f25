// The part of `Firings` for propensities that follow time or continuous variables.
#include "solve/firings/firings.hpp"

namespace odewire::solve {
namespace {

using graph::Interval;

/// Bounding a channel costs about as much as this many candidates, so a window may waste them.
constexpr double waste_per_channel = 2;
/// The counts may outgrow a window. It ends once it has wasted this multiple of its allowance.
constexpr double most_waste = 4;
/// A window whose bounds allow a negative or undefined propensity is halved down to the first share
/// of the span, and then so many times in a run towards the second. A bound that is loose at a
/// double root would take any number.
constexpr double share_of_any_look = 1e-3;
constexpr double share_of_closest_look = 1e-12;
constexpr std::size_t most_close_looks = 2000;
/// Where no bound is finite, as around 0/0, a window too short to halve may go by the values at its
/// ends. It must then expect next to no firing, and be one of few.
constexpr double negligible_firings = 1e-4;
constexpr std::size_t most_blind_windows = 1000;

/// An amount that is zero to within its tolerance may have dipped below it, under a root.
double lifted(const Workspace& w, std::size_t i, double value) {
    constexpr double tolerances = 100;
    return value < 0 && value > -tolerances * w.now.atol[i] ? 0 : value;
}

/// Bounds leave out what is undefined, so this asks whether an operand may leave its domain.
bool may_be_undefined(const graph::Tape& tape, std::span<const Interval> bounds) {
    return std::ranges::any_of(tape.nodes, [&](const graph::Node& node) {
        using enum graph::Op;
        const graph::Op op = node.op;
        if (op == asin || op == acos || op == atanh) {
            return bounds[node.a].magnitude() > 1;
        }
        const bool is_root = op == pow && bounds[node.b].low != std::floor(bounds[node.b].high);
        const bool needs_sign = is_root || op == sqrt || op == log || op == log2 || op == log10;
        return (needs_sign && bounds[node.a].low < 0) || (op == log1p && bounds[node.a].low < -1) ||
               (op == acosh && bounds[node.a].low < 1);
    });
}

bool is_plain(Interval bound) {
    return bound.low >= 0 && std::isfinite(bound.high);
}

} // namespace

double Firings::value_at(std::size_t channel, double t) {
    double* y = state_at(t);
    for (const Id i : problem_.continuous()) {
        y[i] = lifted(w_, i, y[i]);
    }
    double value = 0;
    w_.evaluate(*(*channels_)[channel].value, t, y, &value);
    return value;
}

/// Whether a candidate fires.
bool Firings::survives(std::size_t channel) {
    const double level = draws_.choice() * tree_[channel];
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
        const auto [low, high] = bounds_[(*channels_)[channel].root];
        if (std::isfinite(high) && width * (high - std::max(low, 0.0)) > allowance) {
            throw Failure(Failure::bad_propensity,
                          channel); // It changes faster than time can tell.
        }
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
        const Interval range =
            bound_polynomial(along.of(i), along.degree, segment_->fraction(time_),
                             segment_->fraction(window_end_))
                .first;
        return Interval{lifted(w_, i, range.low), lifted(w_, i, range.high)};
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
    bool is_doubtful = may_be_undefined(channels_->varying_tape(), bounds_);
    for (const std::size_t channel : channels_->all().varying) {
        const double last = value_at(channel, window_end_);
        const bool may_be_negative = !(bounds_[(*channels_)[channel].root].low >= 0);
        if (const double now = may_be_negative ? value_at(channel, time_) : 0; now < 0) {
            checked(channel, now, time_);
        }
        if (std::isnan(last) || (last < 0 && is_below_zero(channel, window_end_))) {
            return true;
        }
        is_doubtful = is_doubtful || may_be_negative;
    }
    return is_doubtful && is_worth_a_look(width);
}

bool Firings::is_worth_a_look(double width) {
    return width > share_of_any_look * span_ ||
           (width > share_of_closest_look * span_ && ++close_looks_ <= most_close_looks);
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
