#include "solve/jumps/jumps.hpp"

#include <utility>

#include "solve/base/bracket.hpp"

namespace odewire::solve {
namespace {

/// Crossings in a row that rounding alone sets apart, before they count as a pile-up.
constexpr int most_unresolved = 200;
/// Rounds of switches and events that set each other off at one instant.
constexpr int most_rounds = 1000;
/// A crossing within this share of the time so far after the last stop may be part of a pile-up.
constexpr double suspiciously_soon = 1e-4;
/// Chatter is timed in rounds of so many crossings, once it moves no variable in its guard by this
/// share of its size.
constexpr int chatter_round = 40;
constexpr double largest_ripple = 1e-8;
constexpr double share_if_ill_timed = 0.3;

} // namespace

Jumps::Jumps(const Scene& scene, bool adaptive)
    : Safeguard(scene), follower_(scene.follower), adaptive_(adaptive), gates_(scene),
      switches_(problem_, w_, timeline_.direction), search_(w_), last_stop_(timeline_.from),
      chatter_(problem_.lowered().switches.size()) {
    switches_.update();
    events_.emplace(problem_, w_, switches_, timeline_.to, follower_);
}

Allowance Jumps::allowance() const {
    return {.steps = switches_.has_margins() ? 0 : Allowance::unlimited};
}

template <class Radius>
graph::Interval Jumps::guard_bounds(std::size_t j, Radius radius, double rounding) {
    const graph::Tape& tape = problem_.switches().tape();
    w_.bound(tape, graph::Interval::point(w_.time()), w_.now.y, radius, bounds_, rounding);
    return bounds_[tape.roots[j]];
}

/// Stiff rates can hold a guard closer to its threshold than the interpolant is accurate, as a
/// nearly ideal diode holds its drop. Only the ends of steps can then tell when it crosses, so the
/// step must be short enough that being on the wrong side for all of it would do no harm.
bool Jumps::is_ill_timed(const Segment& segment, double crossing) {
    constexpr double harmless_gap = 10;
    constexpr double blur = 100; // In tolerances.
    if (w_.stats.jacobians == 0 || std::abs(w_.step()) < 1e3 * resolution(timeline_.elapsed)) {
        return false;
    }
    search_.guards_at(segment.from, at_start_);
    search_.guards_at(segment.to, at_end_);
    for (std::size_t j = 0; j < chatter_.size(); ++j) {
        if (!switches_.follows_state(j) || switches_.holds_at(j, at_end_[j])) {
            continue;
        }
        const auto radius = [&](std::size_t i) { return blur * w_.tolerance(i); };
        if (std::abs(at_end_[j] - at_start_[j]) > guard_bounds(j, radius, 0).width()) {
            continue;
        }
        // Where the rates jump there is a gap at the crossing too, and no step would close it.
        const double gap = switches_.rate_gap(j, at_end_[j], segment.to, w_.next.y);
        std::vector<double> y(w_.size);
        segment.evaluate(crossing, y.data());
        if (gap > harmless_gap &&
            (!problem_.lowered().switches[j].jumps ||
             gap > harmless_gap * switches_.rate_gap(j, at_end_[j], crossing, y.data()))) {
            return true;
        }
    }
    return false;
}

/// Whether a guard that turns within its error of a threshold has crossed it is anyone's guess.
void Jumps::watch_for_graze(const Segment& segment, double crossing) {
    constexpr double tolerances = 3;
    constexpr double clear_approach = 100; // Over that error. An asymptote makes none.
    search_.guards_at(segment.from, at_start_);
    for (const std::uint32_t j : search_.turning()) {
        if (!switches_.follows_state(j)) {
            continue;
        }
        const Switch& each = problem_.lowered().switches[j];
        const graph::Interval range = switches_.ranges()[j];
        const bool upper = range.high - at_start_[j] < at_start_[j] - range.low;
        const double threshold = upper ? range.high : range.low;
        const auto radius = [&](std::size_t i) {
            return tolerances * (w_.now.atol[i] + w_.rtol() * std::max(std::abs(w_.now.y[i]),
                                                                       std::abs(w_.next.y[i])));
        };
        if (!each.in_event && !each.jumps) {
            continue;
        }
        const double error = guard_bounds(j, radius, 0).width() / 2;
        if (!(std::abs(at_start_[j] - threshold) > clear_approach * error)) {
            continue;
        }
        const double turn = search_.turning_point(j, upper ? 1 : -1);
        search_.guards_at(turn, at_end_);
        const double edge = 1e-3 * std::abs(segment.to - segment.from);
        const bool is_inside =
            std::abs(turn - segment.from) > edge && std::abs(turn - segment.to) > edge;
        if (is_inside && std::abs(at_end_[j] - threshold) < error &&
            !timeline_.is_before(crossing + (turn - segment.from) / 2, turn)) {
            grazed_ = true;
            return listener_.doubt({Doubt::graze, j, turn});
        }
    }
}

/// The passive switches that the step takes well beyond their thresholds. Any crossing that may be
/// no more than the step's error needs a stop, where it is judged.
std::span<const std::uint32_t> Jumps::passable(const Segment& segment) {
    constexpr double tolerances = 10;
    passable_.clear();
    // A follower has no values inside a step that it has yet to follow.
    if (problem_.passive().empty() || !mode().sliding().empty() || follower_ != nullptr) {
        return passable_;
    }
    at_end_.resize(chatter_.size());
    w_.evaluate(problem_.switches().values(), segment.to, w_.next.y, at_end_.data());
    for (const std::uint32_t j : problem_.passive()) {
        const graph::Interval range = switches_.ranges()[j];
        const bool is_one_side = !range.empty() && !range.contains(0) && std::isinf(range.width());
        if (is_one_side && range.contains(-at_end_[j]) && !range.contains(at_end_[j])) {
            passable_.push_back(j);
        }
    }
    if (!passable_.empty()) {
        guard_bounds(
            0,
            [&](std::size_t i) {
                return tolerances * (w_.tolerance(i) + w_.rtol() * std::abs(w_.next.y[i]));
            },
            0);
        std::erase_if(passable_, [&](std::uint32_t j) {
            return !(std::abs(at_end_[j]) > bounds_[problem_.switches().tape().roots[j]].width());
        });
    }
    return passable_;
}

void Jumps::record_passages(Step& step) {
    if (passable_.empty()) {
        return;
    }
    passable_.clear();
    // The step may have been cut short of some, or be a shorter one in place of that inspected.
    w_.evaluate(problem_.switches().values(), step.end(), w_.next.y, at_end_.data());
    std::vector<std::pair<double, std::uint32_t>> passages;
    for (const std::uint32_t j : search_.passed()) {
        if (const graph::Interval range = switches_.ranges()[j]; range.contains(-at_end_[j])) {
            passages.emplace_back(timeline_.direction * search_.time_of_leaving(j, range), j);
        }
    }
    std::sort(passages.begin(), passages.end());
    std::vector<double> y(w_.size);
    for (std::size_t k = 0; k < passages.size(); ++k) {
        switches_.flip(passages[k].second);
        if (k + 1 == passages.size() || passages[k + 1].first != passages[k].first) {
            const double time = timeline_.direction * passages[k].first;
            step.segment().evaluate(time, y.data());
            events_->record_passing(time, y.data(), listener_);
        }
    }
}

Safeguard::Refusal Jumps::inspect(Step& step) {
    if (!w_.is_below_margin(Outcome::switch_margin)) {
        if (switches_.has_margins()) {
            at_end_.resize(chatter_.size());
            w_.evaluate(problem_.switches().values(), step.end(), w_.next.y, at_end_.data());
            switches_.drop_margins(at_end_);
        }
        return std::nullopt;
    }
    const Segment& segment = step.segment();
    const double time = search_.first_crossing(switches_, segment, passable(segment));
    if (adaptive_ && !grazed_ && !search_.turning().empty()) {
        watch_for_graze(segment, time);
    }
    if (std::isnan(time)) {
        switches_.drop_margins(search_.guards_at_end());
        return std::nullopt;
    }
    if (adaptive_ && is_ill_timed(segment, time)) {
        return share_if_ill_timed;
    }
    if (std::abs(time - last_stop_) <= suspiciously_soon * std::abs(time - timeline_.from)) {
        search_.guards_at((segment.from + time) / 2, halfway_);
    } else {
        search_.guards_at(segment.to, overshot_);
        search_.guards_at(segment.from, at_start_);
    }
    step.cut_at(time);
    return std::nullopt;
}

bool Jumps::holds_at(double t, const double* y) {
    at_end_.resize(chatter_.size());
    w_.evaluate(problem_.switches().values(), t, y, at_end_.data());
    return switches_.hold_at(at_end_);
}

double Jumps::time_to_crossing(std::span<const double> rates, double reach) {
    std::vector<double> y(w_.size);
    const auto holds_after = [&](double time) {
        std::transform(rates.begin(), rates.end(), w_.now.y, y.begin(),
                       [&](double rate, double now) { return now + time * rate; });
        return holds_at(w_.time() + time, y.data());
    };
    if (holds_after(reach)) {
        return never;
    }
    return bisect(0, reach, holds_after) * (1 + 1e-6); // Past the threshold, not on it.
}

void Jumps::watch_for_pile_up(std::size_t crossed) {
    const double t = w_.time();
    bool resolved = std::abs(t - last_stop_) > 1e-12 * std::abs(t - timeline_.from) +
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
    if (rebounds_ > 3 && !problem_.allows_nan() && switches_.crossed_against_rates(crossed)) {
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
            const double peak = w_.peak_share() > 0 ? w_.peak(i) : 0;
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

/// An event has no certain time if its guard moves by less than its error in a whole, long step.
void Jumps::watch_for_creep(Id crossed) {
    constexpr double long_step = 1e-3; // Of the span.
    const Switch& each = problem_.lowered().switches[crossed];
    if (!adaptive_ || grazed_ || overshot_.empty() || !each.in_event || !each.follows_state ||
        std::abs(w_.step()) < long_step * timeline_.span() || !switches_.has_crossed(crossed)) {
        return;
    }
    const auto radius = [&](std::size_t i) { return w_.tolerance(i); };
    const double error = guard_bounds(crossed, radius, 0).width();
    if (std::abs(overshot_[crossed] - at_start_[crossed]) < error && std::isfinite(error) &&
        at_start_[crossed] != 0) {
        grazed_ = true;
        listener_.doubt({Doubt::graze, crossed, w_.time()});
    }
}

/// Switches pile up as a bang-bang control gets to its goal. It then holds that by a slide of the
/// second order, on one of the thresholds that the state is at.
void Jumps::hold_at_limit() {
    const auto radius = [&](std::size_t i) {
        return w_.tolerance(i) + largest_ripple * w_.peak(i);
    };
    guard_bounds(0, radius, 0);
    const std::vector<Switch>& all = problem_.lowered().switches;
    for (std::uint32_t j = 0; j < all.size(); ++j) {
        if (all[j].may_slide() && !all[j].in_event && all[j].kind == graph::Op::sign &&
            bounds_[problem_.switches().tape().roots[j]].contains(0) && switches_.average_out(j)) {
            unresolved_ = 0;
            return;
        }
    }
    throw Failure(Failure::pile_up, last_crossed_);
}

void Jumps::arrive() {
    const bool is_plain = follower_ == nullptr && w_.dynamics().algebraic().empty();
    passed_knots_ = is_plain && is_at_knot() && !jumped_ && !gates_.is_due() &&
                    !events_->any_due() && overshot_.empty() && halfway_.empty() &&
                    switches_.pass_knots();
    if (passed_knots_) {
        last_stop_ = w_.time();
        return;
    }
    // A firing comes after the arrival, as an event does, so that it can end a slide.
    const std::span<const Channel::Change> fired = std::exchange(fired_, {});
    for (const auto& [species, amount] : fired) {
        w_.now.y[species] -= amount;
    }
    if (std::exchange(jumped_, false)) {
        switches_.update();
    }
    if (const Id crossed = switches_.arrive(overshot_, halfway_); crossed != graph::none) {
        watch_for_creep(crossed);
        watch_for_chatter(crossed);
        watch_for_pile_up(crossed);
    }
    for (const auto& [species, amount] : fired) {
        w_.now.y[species] += amount;
    }
    halfway_.clear();
    overshot_.clear();
    last_stop_ = w_.time();
    gates_.turn_due();
    switches_.update();
    if (follower_ != nullptr) {
        follower_->cross();
    }
    assigned_ = events_->run_due(listener_);
    if (switches_.pass_thresholds()) {
        switches_.update();
        assigned_ = events_->run_due(listener_) || assigned_;
    }
    disturbed_ = assigned_ || !fired.empty();
}

void Jumps::depart() {
    if (passed_knots_) {
        enter_mode(mode(), w_);
    } else {
        settle_switches();
    }
    switches_.plan_next_knot(timeline_.span());
}

void Jumps::settle_switches() {
    for (int round = 0; switches_.depart(disturbed_, is_wavering()) && events_->run_due(listener_);
         ++round) {
        disturbed_ = assigned_ = true;
        if (round > most_rounds) {
            throw Failure(Failure::cascade, events_->last_event());
        }
    }
    if (chattering_ != graph::none) {
        switches_.average_out(std::exchange(chattering_, graph::none));
    }
    if (unresolved_ > most_unresolved) {
        hold_at_limit();
    }
}

} // namespace odewire::solve
