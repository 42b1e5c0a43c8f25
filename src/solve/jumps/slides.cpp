// The part of `Switches` that keeps the slides: who leads, who lags, and the mode that they make.
#include <utility>

#include "solve/jumps/switches.hpp"
#include "solve/lower/levels.hpp"

namespace odewire::solve {

using graph::Interval;

/// Two switches can have one threshold without being written alike, as when two set points happen
/// to be equal. Their guards are then in the same ratio as their slopes, in every direction. Each
/// such switch is left to follow the first of them that is on the list.
void Switches::find_followers(std::vector<std::uint32_t>& thresholds) {
    constexpr double agreement = 1e-9;
    const auto is_pushing = [&](std::uint32_t j) {
        return switches_[j].kind == graph::Op::sign && switches_[j].may_slide();
    };
    if (switches_.size() < 2 || std::none_of(thresholds.begin(), thresholds.end(), is_pushing)) {
        return;
    }
    std::array<std::vector<double>, 3> slopes; // By time, and along two unlike directions besides.
    const std::vector<Id>& block = problem_.blocks().of_switch;
    double t = w_.time();
    for (std::size_t k = 0; k < slopes.size(); ++k) {
        for (std::size_t i = 0; i < w_.size; ++i) {
            const auto turn = static_cast<double>(k * k * (i + 1));
            rates_[i] = k == 0 ? 0 : (std::abs(w_.now.y[i]) + w_.peak(i)) * (2 + std::sin(turn));
        }
        slopes[k].resize(switches_.size());
        problem_.switches().slopes()(
            {&t, w_.now.y, w_.inputs.data(), rates_.data(), slopes[k].data()}, w_.scratch);
    }
    for (const std::uint32_t j : thresholds) {
        if (!is_pushing(j) || status_[j].leader != graph::none) {
            continue;
        }
        slot(j, Switch::below) = -1;
        slot(j, Switch::above) = 1;
        for (std::uint32_t other = 0; other < switches_.size(); ++other) {
            if (block[other] != block[j]) {
                continue;
            }
            const double ratio = slopes[1][other] / slopes[1][j];
            const auto agrees = [&](std::size_t k) {
                return std::abs(slopes[k][other] - ratio * slopes[k][j]) <=
                       agreement * std::abs(slopes[k][other]);
            };
            const double rounding = 4 * resolution(std::abs(slopes[1][other] - slopes[0][other]) +
                                                   std::abs(t * slopes[0][other]));
            if (other != j && is_pushing(other) && status_[other].leader == graph::none &&
                std::isnormal(ratio) && agrees(0) && agrees(2) &&
                std::abs(guards_[other] - ratio * guards_[j]) <= rounding) {
                status_[other].leader = j;
                slot(other, Switch::above) = std::copysign(1, ratio);
                slot(other, Switch::below) = -std::copysign(1, ratio);
                followers_.push_back(other);
            }
        }
    }
    std::erase_if(thresholds, [&](std::uint32_t j) { return status_[j].leader != graph::none; });
}

/// With its followers, and as if it slid.
void Switches::put_on_side(std::uint32_t j, bool upper) {
    slot(j, Switch::level) = slot(j, upper ? Switch::above : Switch::below);
    slot(j, Switch::sliding) = 1;
    for (const std::uint32_t follower : followers_) {
        if (status_[follower].leader == j) {
            put_on_side(follower, upper);
        }
    }
}

void Switches::start_sliding(std::uint32_t j, double share) {
    slot(j, Switch::level) = switches_[j].kind == graph::Op::sign ? 0 : slot(j, Switch::above);
    slot(j, Switch::sliding) = 1;
    slot(j, Switch::share) = share;
    ranges_[j] = Interval::point(guards_[j]);
    status_[j] = {true, false, guards_[j], never, status_[j].leader};
    const auto place = std::lower_bound(sliding_.begin(), sliding_.end(), j);
    if (place == sliding_.end() || *place != j) {
        sliding_.insert(place, j);
    }
}

Slide Switches::present_slide() const {
    Slide slide;
    for (const std::uint32_t j : sliding_) {
        const bool lags = std::find(lagging_.begin(), lagging_.end(), j) != lagging_.end();
        slide.members.push_back(
            {j, status_[j].leader == graph::none ? j : status_[j].leader, lags});
    }
    return slide;
}

/// Each leader's share of its upper side, in a mode.
std::vector<double> Switches::shares_in(const Mode& mode) {
    std::vector<double> values(mode.guards().size());
    w_.evaluate(mode.guards(), w_.time(), w_.now.y, values.data());
    return {values.begin() + std::ssize(switches_), values.end()};
}

/// The thresholds are redundant if solving for the shares does not give those that balance them.
const Mode& Switches::mode_of(Slide slide) {
    constexpr double agreement = 1e-6;
    const Mode& mode = problem_.mode(slide);
    const std::vector<std::uint32_t>& leaders = mode.leaders();
    const std::vector<double> shares = leaders.size() > 1 ? shares_in(mode) : std::vector<double>();
    for (std::size_t k = 0; k < shares.size(); ++k) {
        const double balanced = slot(leaders[k], Switch::share);
        slide.redundant |= !(std::abs(shares[k] - balanced) < agreement);
    }
    return slide.redundant ? problem_.mode(slide) : mode;
}

void Switches::enter_sliding_mode() {
    widened_.clear();
    for (std::uint32_t j = 0; j < switches_.size(); ++j) {
        publish_range(j);
        if (slot(j, Switch::sliding) == 0 &&
            margin_of(ranges_[j], range_of(switches_[j], slot(j, Switch::level))) > 0) {
            widened_.push_back(j);
        }
    }
    mode_ = &mode_of(present_slide());
    enter_mode(*mode_, w_);
    for (const Id variable : mode_->held_at_zero()) {
        const double residue = std::exchange(w_.now.y[variable], 0);
        if (std::isnan(shares_in(*mode_)[0])) { // As under v/abs(v).
            w_.now.y[variable] = residue;
        }
    }
    ranges_.resize(switches_.size());
    for (const double share : sliding_.empty() ? std::vector<double>{} : shares_in(*mode_)) {
        ranges_.push_back(hull({0, 1}, Interval::point(share)));
    }
}

bool Switches::average_out(std::uint32_t j) {
    constexpr double largest_dropped_ripple = 1e-2; // Of a variable's size.
    if (std::find(lagging_.begin(), lagging_.end(), j) != lagging_.end()) {
        return false;
    }
    if (switches_[j].kind == graph::Op::sign &&
        slot(j, Switch::above) == 0) { // It has never crossed.
        slot(j, Switch::below) = -1;
        slot(j, Switch::above) = 1;
    }
    const double share = shares_in(problem_.mode({{{j, j, true}}}))[0];
    if (!is_between_sides(share)) {
        return false;
    }
    // The ripple goes as it would if the switch were held over for just the right time.
    std::vector<double> kick(w_.size);
    const auto mean_slope = [&] {
        slot(j, Switch::level) = slot(j, Switch::above);
        const double upper = guard_slopes()[j]; // Leaves the rates behind.
        kick = rates_;
        slot(j, Switch::level) = slot(j, Switch::below);
        const double lower = guard_slopes()[j];
        std::transform(kick.begin(), kick.end(), rates_.begin(), kick.begin(), std::minus<>());
        return upper + lower;
    };
    const std::vector<double> state(w_.now.y, w_.now.y + w_.size);
    const double level = slot(j, Switch::level);
    double slope = mean_slope();
    double hold = w_.step();
    for (int secants = 0; secants < 3 && std::isfinite(hold); ++secants) {
        for (std::size_t i = 0; i < w_.size; ++i) {
            w_.now.y[i] += hold * kick[i];
        }
        const double before = std::exchange(slope, mean_slope());
        hold *= slope / (before - slope);
    }
    for (std::size_t i = 0; i < w_.size; ++i) {
        if (!(std::abs(w_.now.y[i] - state[i]) <= largest_dropped_ripple * w_.peak(i))) {
            std::copy(state.begin(), state.end(), w_.now.y);
            slot(j, Switch::level) = level;
            enter_mode(*mode_, w_);
            return false;
        }
    }
    evaluate_guards();
    status_[j].leader = graph::none;
    lagging_.push_back(j);
    start_sliding(j, share);
    update();
    enter_sliding_mode();
    return true;
}

/// No push on a guard shows that a slide through a lag goes on, so only its share can.
void Switches::drop_lagging(bool disturbed) {
    if (lagging_.empty()) {
        return;
    }
    const std::vector<double> shares = shares_in(*mode_);
    const std::vector<std::uint32_t>& leaders = mode_->leaders();
    std::erase_if(lagging_, [&](std::uint32_t j) {
        const double share =
            shares[std::lower_bound(leaders.begin(), leaders.end(), j) - leaders.begin()];
        slot(j, Switch::share) = share;
        return disturbed || status_[j].guard != guards_[j] || !is_between_sides(share);
    });
}

} // namespace odewire::solve
