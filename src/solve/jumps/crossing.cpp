#include "solve/jumps/crossing.hpp"

#include <utility>

#include "solve/base/bracket.hpp"
#include "solve/base/grid.hpp"

namespace odewire::solve {
namespace {

constexpr int most_pieces = 20'000;

/// An external cannot be bounded, so it is sampled on pieces of this share of a step.
constexpr double sampled_piece = 0.3;

bool is_inside(graph::Interval range, graph::Interval bound) {
    return is_within(range, bound.low) && is_within(range, bound.high);
}

} // namespace

void CrossingSearch::guards_at(double t, std::vector<double>& values) {
    const bool at_end = t == segment_->to;
    if (!at_end) {
        segment_->evaluate(t, y_.data());
    }
    values.resize(ranges_.size());
    w_.evaluate(mode_->guards(), t, at_end ? w_.next.y : y_.data(), values.data());
}

void CrossingSearch::expand_forms() {
    const Polynomial& state = segment_->polynomial;
    along_.reshape(forms_->values.size(), state.degree);
    w_.evaluate(forms_->values, segment_->from, state[0], along_[0]);
    direction_.resize(1 + state.size);
    for (std::size_t m = 1; m <= state.degree; ++m) {
        direction_[0] = m == 1 ? segment_->step : 0;
        std::copy_n(state[m], state.size, direction_.begin() + 1);
        forms_->slopes({w_.clock.data(), w_.now.y, w_.inputs.data(), direction_.data(), along_[m]},
                       w_.scratch);
    }
}

void CrossingSearch::bound_piece(double from, double to) {
    form_bounds_.resize(2 * along_.size);
    for (std::size_t k = 0; k < along_.size; ++k) {
        std::tie(form_bounds_[2 * k], form_bounds_[2 * k + 1]) = bound_polynomial(
            along_.of(k), along_.degree, segment_->fraction(from), segment_->fraction(to));
    }
    const auto leaf = [this](const graph::Node& symbol) {
        return symbol.bank() == Bank::work ? form_bounds_[symbol.index()]
                                           : graph::Interval::point(w_.inputs[symbol.index()]);
    };
    graph::bound(forms_->tape, leaf, bounds_);
}

/// By the mean value theorem, which is the tighter bound on a short piece.
bool CrossingSearch::stays_in_range(std::size_t j, double width) const {
    const double reach = bounds_[forms_->tape.roots[ranges_.size() + j]].magnitude() * width / 2;
    const double mean = (at_from_[j] + at_to_[j]) / 2;
    return is_inside(ranges_[j], {mean - reach, mean + reach});
}

/// Whether a guard's terms cancel, as those of a conserved quantity do, so that no bound gets
/// tight.
bool CrossingSearch::is_flat(std::size_t j) const {
    const double variation =
        std::abs(between_[j] - at_from_[j]) + std::abs(at_to_[j] - between_[j]);
    const double width = bounds_[forms_->tape.roots[j]].width();
    const double margin = std::min(between_[j] - ranges_[j].low, ranges_[j].high - between_[j]);
    return std::isfinite(width) && variation + std::abs(margin) < 1e-6 * width;
}

/// After bounding the piece.
CrossingSearch::Finding CrossingSearch::examine(double from, double to) {
    const double width = segment_->fraction(to) - segment_->fraction(from);
    Finding finding = Finding::clear;
    bool sampled = false;
    for (std::size_t j = 0; j < ranges_.size(); ++j) {
        const graph::Interval value = bounds_[forms_->tape.roots[j]];
        const graph::Interval slope = bounds_[forms_->tape.roots[ranges_.size() + j]];
        if (is_inside(ranges_[j], value)) {
            continue;
        }
        const auto wraps = [&](Id angle) { return bounds_[angle].width() >= 2 * std::numbers::pi; };
        if (value.width() > 0 && std::any_of(forms_->angles.begin(), forms_->angles.end(), wraps) &&
            !forms_->opaque[j]) {
            return Finding::unclear;
        }
        finding = Finding::ends_decide;
        const bool monotone = (slope.low >= 0 || slope.high <= 0) && std::isfinite(value.width());
        if (monotone || ranges_[j].empty() || value.empty()) {
            continue;
        }
        if (forms_->opaque[j]) {
            if (width > sampled_piece) {
                return Finding::unclear;
            }
            continue;
        }
        if (!std::exchange(sampled, true)) {
            guards_at(from, at_from_);
            guards_at(from + 0.381966 * (to - from), between_); // No period divides this.
            guards_at(to, at_to_);
        }
        if (!stays_in_range(j, width) && !is_flat(j)) {
            return Finding::unclear;
        }
    }
    return finding;
}

/// After bounding the whole step.
void CrossingSearch::pass_over(std::span<const std::uint32_t> passable) {
    const auto wraps = [&](Id angle) { return bounds_[angle].width() >= 2 * std::numbers::pi; };
    passed_.clear();
    for (const std::uint32_t j : passable) {
        const graph::Interval value = bounds_[forms_->tape.roots[j]];
        const graph::Interval slope = bounds_[forms_->tape.roots[ranges_.size() + j]];
        if ((slope.low > 0 || slope.high < 0) && std::isfinite(value.width()) &&
            !forms_->opaque[j] && std::ranges::none_of(forms_->angles, wraps)) {
            passed_.push_back(j);
            ranges_[j] = graph::Interval::everything();
        }
    }
}

double CrossingSearch::time_of_leaving(std::size_t j, graph::Interval range) {
    const graph::Node guard = forms_->tape.nodes[forms_->tape.roots[j]];
    const bool is_form = guard.op == graph::Op::symbol && guard.bank() == Bank::work;
    return bisect(segment_->from, segment_->to, [&](double t) {
        if (!is_form) {
            guards_at(t, between_);
            return range.contains(between_[j]);
        }
        const double s = segment_->fraction(t);
        double value = 0;
        for (std::size_t m = along_.degree + 1; m-- > 0;) {
            value = value * s + along_[m][guard.index() / 2];
        }
        return range.contains(value);
    });
}

/// After bounding the whole step.
void CrossingSearch::note_turning() {
    constexpr double nearness = 0.01;
    turning_.clear();
    for (std::uint32_t j = 0; j < ranges_.size(); ++j) {
        const graph::Interval value = bounds_[forms_->tape.roots[j]];
        const graph::Interval slope = bounds_[forms_->tape.roots[ranges_.size() + j]];
        const double room = nearness * value.width();
        if (slope.low < 0 && slope.high > 0 && std::isfinite(room) &&
            !is_inside(ranges_[j], {value.low - room, value.high + room})) {
            turning_.push_back(j);
        }
    }
}

// By golden sections, until the top of a parabola is known to rounding.
double CrossingSearch::turning_point(std::size_t j, double side) {
    constexpr int sections = 36;
    const auto height = [&](double t) {
        guards_at(t, between_);
        return side * between_[j];
    };
    return climb(segment_->from, segment_->to, sections, height).at;
}

bool CrossingSearch::any_outside(std::span<const double> values) const {
    return !std::equal(ranges_.begin(), ranges_.end(), values.begin(), is_within);
}

/// Narrows a bracket to neighbouring doubles by the Illinois method (Dowell and Jarratt, BIT 11,
/// 1971), on whichever guard would cross first. `at_to_` holds the guards at `to`.
double CrossingSearch::locate(double from, double to) {
    const double finest = 1e-3 * epsilon * std::abs(segment_->step);
    guards_at(from, at_from_);
    double from_weight = 1;
    double to_weight = 1;
    for (int round = 1; std::nextafter(from, to) != to && std::abs(to - from) > finest; ++round) {
        double fraction = 1;
        for (std::size_t j = 0; j < ranges_.size(); ++j) {
            if (!is_within(ranges_[j], at_to_[j])) {
                const double edge = at_to_[j] < ranges_[j].low ? ranges_[j].low : ranges_[j].high;
                const double before = from_weight * (edge - at_from_[j]);
                const double share = before / (before + to_weight * (at_to_[j] - edge));
                fraction = std::min(fraction, std::isnan(share) ? 0.5 : share);
            }
        }
        const bool bisects = round > 8 && round % 2 == 0;
        const auto [low, high] = std::minmax({std::nextafter(from, to), std::nextafter(to, from)});
        const double nearest = finest / std::abs(to - from) / 2;
        const double t = std::clamp(
            from + (bisects ? 0.5 : std::max(fraction, nearest)) * (to - from), low, high);
        guards_at(t, between_);
        if (any_outside(between_)) {
            to = t;
            at_to_.swap(between_);
            from_weight /= std::exchange(to_weight, 1) == 1 && round > 1 ? 2 : 1;
        } else {
            from = t;
            at_from_.swap(between_);
            to_weight /= std::exchange(from_weight, 1) == 1 && round > 1 ? 2 : 1;
        }
    }
    return to;
}

/// Whether a moving state ever equals its threshold is a matter of rounding. Going on until it is
/// past makes `>` and `>=` fire together, under every method.
double CrossingSearch::just_past(const Switches& switches, double time) {
    constexpr int most_doublings = 20;
    const auto is_poised = [&] {
        for (std::size_t j = 0; j < ranges_.size(); ++j) {
            if (at_to_[j] == 0 && !is_within(ranges_[j], 0) && switches.follows_state(j)) {
                return true;
            }
        }
        return false;
    };
    double later = time;
    for (int k = 0; is_poised(); ++k) {
        later = time + std::ldexp(std::nextafter(time, segment_->to) - time, k);
        if (k == most_doublings || !(std::abs(later - time) < std::abs(segment_->to - time))) {
            return time;
        }
        guards_at(later, at_to_);
    }
    return any_outside(at_to_) ? later : time;
}

double CrossingSearch::first_crossing(const Switches& switches, const Segment& segment,
                                      std::span<const std::uint32_t> passable) {
    mode_ = &switches.mode();
    forms_ = &mode_->guard_forms();
    segment_ = &segment;
    ranges_.assign(switches.ranges().begin(), switches.ranges().end());
    for (const std::uint32_t j : mode_->sliding()) {
        ranges_[j] = graph::Interval::everything();
    }
    for (std::size_t j = 0; j < ranges_.size(); ++j) {
        ranges_[j] = switches.is_noisy(j) ? graph::Interval::everything() : ranges_[j];
    }
    expand_forms();

    const double finest =
        std::max(16 * epsilon * std::abs(segment.step), 4 * epsilon * std::abs(segment.from));
    double from = segment.from;
    double width = segment.to - from;
    for (int pieces = 0; pieces < most_pieces || from == segment.from; ++pieces) {
        const double to =
            std::abs(width) >= std::abs(segment.to - from) ? segment.to : from + width;
        bound_piece(from, to);
        if (pieces == 0) {
            pass_over(passable);
            note_turning();
        }
        const Finding finding = examine(from, to);
        if (finding == Finding::unclear && std::abs(to - from) > finest) {
            width = (to - from) / 2;
            continue;
        }
        if (finding != Finding::clear || to == segment.to) {
            guards_at(to, at_to_);
            if (any_outside(at_to_)) {
                return just_past(switches, locate(from, to));
            }
        }
        if (to == segment.to) {
            return never;
        }
        from = to;
        width *= 2;
    }
    return from;
}

} // namespace odewire::solve
