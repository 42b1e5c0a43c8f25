#include "solve/jumps/jumps.hpp"

#include <utility>

#include "solve/base/failure.hpp"

namespace odewire::solve {
namespace {

/// Crossings in a row that rounding alone sets apart, before they count as a pile-up.
constexpr int most_unresolved = 200;
/// Rounds of switches and events that set each other off at one instant.
constexpr int most_rounds = 1000;
/// Chatter is timed in rounds of so many crossings, once it moves no variable in its guard by this
/// share of its size.
constexpr int chatter_round = 40;
constexpr double largest_ripple = 1e-8;

} // namespace

Jumps::Jumps(const Problem& problem, Workspace& workspace, Listener& listener, double to)
    : problem_(problem), w_(workspace), listener_(listener),
      switches_(problem, workspace, to < workspace.time() ? -1 : 1), search_(workspace),
      start_(workspace.time()), last_stop_(start_), chatter_(problem.lowered().switches.size()) {
    switches_.update();
    events_.emplace(problem, workspace, switches_, to);
}

double Jumps::first_crossing(const Segment& segment) {
    const double time = search_.first_crossing(switches_, segment);
    if (std::isnan(time)) {
        switches_.drop_margins(search_.guards_at_end());
        return time;
    }
    if (std::abs(time - last_stop_) <= 1e-4 * std::abs(time - start_)) {
        search_.guards_at((segment.from + time) / 2, halfway_);
    } else {
        search_.guards_at(segment.to, overshot_);
    }
    return time;
}

double Jumps::time_to_crossing(std::span<const double> rates, double reach) {
    std::vector<double> y(w_.size);
    std::vector<double> guards(problem_.lowered().switches.size());
    const auto holds_after = [&](double time) {
        std::transform(rates.begin(), rates.end(), w_.now.y, y.begin(),
                       [&](double rate, double now) { return now + time * rate; });
        w_.evaluate(problem_.switches().values(), w_.time() + time, y.data(), guards.data());
        return switches_.hold_at(guards);
    };
    if (holds_after(reach)) {
        return never;
    }
    double inside = 0;
    for (double middle = reach / 2; middle != inside && middle != reach;
         middle = (inside + reach) / 2) {
        (holds_after(middle) ? inside : reach) = middle;
    }
    return reach * (1 + 1e-6); // Past the threshold, not on it.
}

template <class Radius>
graph::Interval Jumps::guard_bounds(std::size_t j, Radius radius, double rounding) {
    const graph::Tape& tape = problem_.switches().tape();
    w_.bound(tape, graph::Interval::point(w_.time()), w_.now.y, radius, bounds_, rounding);
    return bounds_[tape.roots[j]];
}

void Jumps::watch_for_pile_up(std::size_t crossed) {
    const double t = w_.time();
    bool resolved = std::abs(t - last_stop_) > 1e-12 * std::abs(t - start_) +
                                                   16 * epsilon * std::abs(t) +
                                                   1e-2 * epsilon * std::abs(w_.step());
    if (resolved && !halfway_.empty()) {
        // Has the guard been further from its threshold than the state's last digits can tell?
        const auto last_digits = [&](std::size_t i) {
            return 256 * epsilon * std::abs(w_.now.y[i]);
        };
        resolved = !guard_bounds(crossed, last_digits, 256 * epsilon).contains(halfway_[crossed]);
    }
    unresolved_ = resolved ? 0 : unresolved_ + 1;
    // Bounces that have sunk into the step's error would soon send a ball through its floor.
    const bool rebounds = problem_.lowered().switches[crossed].in_event && !halfway_.empty() &&
                          crossed == last_crossed_;
    rebounds_ = rebounds ? rebounds_ + 1 : 0;
    last_crossed_ = crossed;
    if (unresolved_ > most_unresolved ||
        (rebounds_ > 3 && !problem_.allows_nan() && switches_.crossed_against_rates(crossed))) {
        throw Failure(Failure::pile_up, crossed);
    }
}

/// A relay that acts through a lag switches ever faster without ever piling up. Once its guard
/// hardly leaves the threshold, following each switch gains nothing.
void Jumps::watch_for_chatter(Id crossed) {
    const Switch& each = problem_.lowered().switches[crossed];
    if (!each.may_slide() || each.in_event) {
        return;
    }
    const auto stays_within = [&](double share) {
        const auto radius = [&](std::size_t i) {
            const double peak = w_.peak_share > 0 ? w_.now.atol[i] / w_.peak_share : 0;
            return share * std::max(std::abs(w_.now.y[i]), peak);
        };
        return guard_bounds(crossed, radius, 0).contains(halfway_[crossed]);
    };
    Chatter& chatter = chatter_[crossed];
    if (halfway_.empty() || !stays_within(std::min(w_.rtol(), largest_ripple))) {
        chatter = {};
    } else if (chatter.crossings++ == 0) {
        chatter.start = w_.time();
    } else if (chatter.crossings > chatter_round) {
        // A ripple that grows gets slower, and must be left to, unless it is rounding that feeds
        // it.
        const double duration = std::abs(w_.time() - chatter.start);
        const bool fades = duration < chatter.last_duration || is_wavering() ||
                           stays_within(1e-3 * largest_ripple);
        chattering_ = fades ? crossed : graph::none;
        chatter = {.last_duration = duration};
    }
}

void Jumps::arrive() {
    if (const Id crossed = switches_.arrive(overshot_, halfway_); crossed != graph::none) {
        watch_for_chatter(crossed);
        watch_for_pile_up(crossed);
    }
    halfway_.clear();
    overshot_.clear();
    last_stop_ = w_.time();
    switches_.update();
    disturbed_ = events_->run_due(listener_);
    if (switches_.pass_thresholds()) {
        switches_.update();
        disturbed_ = events_->run_due(listener_) || disturbed_;
    }
}

void Jumps::depart() {
    for (int round = 0; switches_.depart(disturbed_, is_wavering()) && events_->run_due(listener_);
         ++round) {
        disturbed_ = true;
        if (round > most_rounds) {
            throw Failure(Failure::cascade, events_->last_event());
        }
    }
    if (chattering_ != graph::none) {
        switches_.average_out(std::exchange(chattering_, graph::none));
    }
}

} // namespace odewire::solve
