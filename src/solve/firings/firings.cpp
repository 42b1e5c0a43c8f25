#include "solve/firings/firings.hpp"

#include <utility>

#include "solve/base/counts.hpp"

namespace odewire::solve {
namespace {

using Cruise = Propensities::Cruise;
using Effect = Propensities::Effect;

/// Candidates between the driver's turns: a few milliseconds' worth, even if each updates all.
std::size_t burst_length(std::size_t channels) {
    constexpr std::size_t updates = 1U << 22U;
    constexpr std::size_t updates_per_draw = 32;
    constexpr std::size_t fewest = 1000;
    return std::max(updates / (channels + updates_per_draw), fewest);
}

} // namespace

Firings::Firings(const Scene& scene, Jumps* jumps, Random random, std::uint64_t most)
    : problem_(scene.problem), w_(scene.w), listener_(scene.listener), jumps_(jumps),
      channels_(&problem_.propensities(problem_.plain())), most_(most), from_(scene.timeline.from),
      span_(scene.timeline.span()), draws_(random, channels_->logarithms()),
      tree_(channels_->size()), y_(w_.size + Cruise::reports), values_(channels_->size()),
      time_(from_), burst_left_(burst_length(channels_->size())), window_width_(span_) {}

void Firings::restart(const Mode& mode, bool assigned) {
    const Propensities* channels = &problem_.propensities(mode);
    if (std::exchange(started_, true) && !assigned && channels == channels_) {
        return;
    }
    channels_ = channels;
    check_counts();
    std::copy_n(w_.now.y, w_.size, y_.begin());
    next_y_ = y_;
    outdated_ = channels_->everything();
    forget_wait(w_.time());
}

void Firings::check_counts() {
    for (const Id i : problem_.species()) {
        const std::optional<double> count = as_count(w_.now.y[i]);
        if (!count) {
            throw Failure(Failure::bad_count, i);
        }
        w_.now.y[i] = *count;
    }
}

void Firings::forget_wait(double t) {
    time_ = t;
    waiting_since_ = t - from_;
    draws_.pass();
}

void Firings::enter(const Segment& segment) {
    segment_ = &segment;
    last_changes_ = {};
    time_ = segment.from;
    window_end_ = std::numeric_limits<double>::infinity();
    window_is_void_ = !channels_->all().varying.empty();
}

double* Firings::state_at(double t) {
    for (const Id i : problem_.continuous()) {
        const Polynomial& along = segment_->polynomial;
        const double s = segment_->fraction(t);
        y_[i] = along[along.degree][i];
        for (std::size_t power = along.degree; power-- > 0;) {
            y_[i] = y_[i] * s + along[power][i];
        }
    }
    return y_.data();
}

void Firings::copy_counts(double* y) const {
    for (const Id i : problem_.species()) {
        y[i] = y_[i];
    }
}

Firings::Halt Firings::advance(double until, bool singly) {
    while (burst_left_ > 0) {
        if (!singly && channels_->cruise() != nullptr && cruise(until - from_)) {
            time_ = until;
            return Halt::reached;
        }
        bring_up_to_date();
        const double due = waiting_since_ + draws_.wait() / tree_.total();
        if (due > std::min(until, window_end_) - from_) {
            time_ = std::min(until, window_end_);
            if (time_ == until) {
                return Halt::reached;
            }
            window_is_void_ = true;
            --burst_left_;
            continue;
        }
        --burst_left_;
        time_ = std::clamp(from_ + due, time_, std::max(time_, until));
        waiting_since_ = due;
        const std::size_t channel = tree_.find(draws_.choice());
        draws_.pass();
        if ((*channels_)[channel].root != graph::none && !survives(channel)) {
            continue;
        }
        const Effect effect = fire(channel);
        if (effect == Effect::on_course ||
            (effect == Effect::on_guards && !jumps_->holds_at(time_, state()))) {
            last_changes_ = (*channels_)[channel].changes;
            return Halt::ends_step;
        }
        if (singly) {
            return Halt::fired;
        }
    }
    burst_left_ = burst_length(channels_->size());
    if (!listener_.should_go_on(time_)) {
        throw Failure(Failure::interrupted);
    }
    return Halt::ends_step;
}

/// Takes ordinary firings through the kernels, and returns whether it got to the limit. Any other
/// firing, and the last of a burst, is left to the tree, which makes the same of its draw.
bool Firings::cruise(double limit) {
    constexpr double least_expected = 1.5 * Cruise::stride; // For a stride to be likely to fit.
    const Cruise& kernels = *channels_->cruise();
    const auto most = static_cast<std::size_t>(
        std::min<std::uint64_t>(burst_left_ - 1, most_ - w_.stats.firings));
    double elapsed = waiting_since_;
    graph::Memory memory{&elapsed, y_.data(), w_.inputs.data(), nullptr, next_y_.data()};
    const std::size_t size = w_.size;
    bool reached = false;
    bool strides = false;
    std::size_t count = 0;
    while (count < most) {
        const std::size_t firings =
            strides && std::min(most - count, draws_.left()) >= Cruise::stride ? Cruise::stride : 1;
        memory.work = draws_.rest();
        (firings == 1 ? kernels.one : kernels.several)(memory, w_.scratch);
        const double* report = memory.result + size;
        const bool is_sound = report[Cruise::least_propensity] >= 0 &&
                              report[Cruise::totals] <= std::numeric_limits<double>::max();
        if (is_sound && report[Cruise::elapsed] <= limit && report[Cruise::least_count] >= 0) {
            elapsed = report[Cruise::elapsed];
            strides = (limit - elapsed) * report[Cruise::totals] >
                      least_expected * static_cast<double>(firings);
            count += firings;
            draws_.pass(firings);
            std::swap(memory.state, memory.result);
        } else if (firings == 1) {
            reached = is_sound && report[Cruise::elapsed] > limit;
            break;
        } else {
            strides = false;
        }
    }
    if (memory.state != y_.data()) {
        y_.swap(next_y_);
    }
    if (count > 0) {
        outdated_ = channels_->everything();
        waiting_since_ = elapsed;
        time_ = std::clamp(from_ + elapsed, time_, segment_->to);
        burst_left_ -= count;
        w_.stats.firings += count;
    }
    return reached;
}

Effect Firings::fire(std::size_t channel) {
    const Propensities::Entry& entry = (*channels_)[channel];
    if (w_.stats.firings >= most_) {
        throw Failure(Failure::too_many_firings, channel);
    }
    if (entry.effect == Effect::on_course && tree_[channel] * resolution(time_) > 1) {
        throw Failure(Failure::hasty_firing, channel);
    }
    for (const auto& [species, amount] : entry.changes) {
        if (y_[species] + amount < 0) {
            throw Failure(Failure::negative_count, channel);
        }
    }
    for (const auto& [species, amount] : entry.changes) {
        y_[species] += amount;
    }
    ++w_.stats.firings;
    outdated_ = entry.readers;
    return entry.effect;
}

/// It waits for the next candidate, so that an event which a firing sets off comes first.
void Firings::bring_up_to_date() {
    for (const Propensities::Readers* readers : std::exchange(outdated_, {})) {
        update(*readers);
    }
    if (window_is_void_) {
        open_window();
    }
}

void Firings::update(const Propensities::Readers& readers) {
    w_.evaluate(*readers.values, time_, y_.data(), values_.data());
    const bool is_all = &readers == &channels_->all();
    for (std::size_t k = 0; k < readers.steady.size(); ++k) {
        const std::size_t channel = readers.steady[k];
        const double value = checked(channel, values_[k], time_);
        is_all ? tree_.put(channel, value) : tree_.set(channel, value);
    }
    if (is_all) {
        tree_.add_up();
    }
    if (!readers.varying.empty() && !window_is_void_) {
        update_bounds(readers);
    }
}

/// Returns it, or 0 if only error has put it below that.
double Firings::checked(std::size_t channel, double propensity, double t) {
    if (propensity >= 0 && propensity <= std::numeric_limits<double>::max()) {
        return propensity + 0.0; // Never -0.
    }
    if (!(propensity < 0) || is_below_zero(channel, t)) {
        throw Failure(Failure::bad_propensity, channel);
    }
    return 0;
}

/// Whether it is so by more than rounding and the error of the continuous variables.
bool Firings::is_below_zero(std::size_t channel, double t) {
    constexpr double tolerances = 100;
    const double* y = state_at(t);
    const auto radius = [&](std::size_t i) {
        const bool flows = std::ranges::binary_search(problem_.continuous(), i);
        return flows ? tolerances * (w_.tolerance(i) + w_.rtol() * std::abs(y[i])) : 0;
    };
    const graph::Tape tape = channels_->tape_of(channel);
    std::vector<graph::Interval> bounds;
    w_.bound(tape, graph::Interval::point(t), y, radius, bounds, resolution(1));
    return !(bounds[tape.roots[0]].high >= 0);
}

} // namespace odewire::solve
