// The part of `Switches` that chooses the way on from a threshold: either side, a slide, or rest.
#include <utility>

#include "solve/jumps/switches.hpp"
#include "solve/lower/levels.hpp"

namespace odewire::solve {

using graph::Interval;

/// How fast each guard moves as the run goes on, at the present levels.
std::vector<double> Switches::guard_slopes() {
    enter_mode(problem_.plain(), w_);
    double t = w_.time();
    w_.rates(t, w_.now.y, rates_.data());
    std::vector<double> slopes(switches_.size());
    problem_.switches().slopes()({&t, w_.now.y, w_.inputs.data(), rates_.data(), slopes.data()},
                                 w_.scratch);
    for (double& slope : slopes) {
        slope *= direction_;
    }
    return slopes;
}

/// The same, once the switches that depend on a level that has been changed have followed it.
std::vector<double> Switches::settled_slopes() {
    const std::vector<double> inputs = w_.inputs;
    std::vector<double> guards(guards_.size());
    std::vector<double> earlier = guards_;
    for (bool changed = true; std::exchange(changed, false); earlier = guards) {
        w_.evaluate(problem_.switches().values(), w_.time(), w_.now.y, guards.data());
        for (std::size_t j = 0; j < guards.size(); ++j) {
            if (!is_within(Interval::point(earlier[j]), guards[j])) {
                slot(j, Switch::level) = level_at(switches_[j], guards[j]);
                changed = true;
            }
        }
    }
    std::vector<double> slopes = guard_slopes();
    std::copy(inputs.begin(), inputs.end(), w_.inputs.begin());
    return slopes;
}

std::vector<std::uint32_t> Switches::find_thresholds(bool disturbed) {
    std::vector<std::uint32_t> found;
    std::vector<double> slopes;
    for (std::uint32_t j = 0; j < switches_.size(); ++j) {
        const Switch& each = switches_[j];
        if (each.noisy) {
            continue;
        }
        if (each.kind == graph::Op::sign && guards_[j] == 0 && slot(j, Switch::level) == 0 &&
            slot(j, Switch::sliding) == 0) {
            // Exactly on the threshold is a level of its own, which a step then leaves by crossing.
            // A kink has no need of that, and what an event has turned round may be back too soon.
            if (each.in_event ? !(disturbed && each.follows_state) : each.jumps) {
                continue;
            }
            slopes = slopes.empty() ? guard_slopes() : slopes;
            if (each.in_event ? slopes[j] * status_[j].came_from > 0 : std::abs(slopes[j]) > 0) {
                slot(j, Switch::below) = -1;
                slot(j, Switch::above) = 1;
                slot(j, Switch::level) = std::copysign(1, slopes[j]);
                found.push_back(j);
            }
        } else if (status_[j].on_threshold && status_[j].guard == guards_[j] &&
                   each.follows_state && (each.jumps || disturbed)) {
            found.push_back(j);
        }
    }
    return found;
}

/// How the slopes of the guards on thresholds vary with the shares, about the corner at which only
/// whole shares count. Under `and` and `or`, each corner gives another answer.
Pushes Switches::pushes_about(std::span<const std::uint32_t> thresholds,
                              const std::vector<bool>& corner) {
    const auto put = [&](std::size_t k, bool upper) { put_on_side(thresholds[k], upper); };
    std::vector<std::size_t> pushing;
    std::vector<std::uint32_t> pushers;
    for (std::size_t k = 0; k < thresholds.size(); ++k) {
        if (switches_[thresholds[k]].may_slide()) {
            pushing.push_back(k);
            pushers.push_back(thresholds[k]);
            put(k, corner[k]);
        }
    }
    const std::vector<double> at_corner = pushing.empty() ? guard_slopes() : settled_slopes();
    Pushes pushes(thresholds.size());
    for (std::size_t row = 0; row < thresholds.size(); ++row) {
        pushes[row].drift = at_corner[thresholds[row]];
    }
    if (pushing.empty()) {
        return pushes;
    }
    const Blocks& blocks = problem_.blocks();
    for (const Blocks::Round& round : blocks.rounds(pushers)) {
        const auto turn = [&](bool over) {
            for (const std::size_t member : round.members) {
                put(pushing[member], corner[pushing[member]] != over);
            }
        };
        turn(true);
        const std::vector<double> slopes = settled_slopes();
        turn(false);
        for (std::size_t row = 0; row < thresholds.size(); ++row) {
            const double change = slopes[thresholds[row]] - at_corner[thresholds[row]];
            const Id block = blocks.of_switch[thresholds[row]];
            if (std::abs(change) > 0 && block != graph::none &&
                round.by_block[block] != graph::none) {
                const std::size_t k = pushing[round.by_block[block]];
                pushes[row].effects.emplace_back(k, corner[k] ? -change : change);
                pushes[row].drift += corner[k] ? change : 0;
            }
        }
    }
    return pushes;
}

/// 0 or 1 for a switch that leaves its threshold, and a share between for one that slides.
std::vector<double> Switches::upper_shares(std::span<const std::uint32_t> thresholds) {
    constexpr int most_corners = 4;
    const std::vector<double> inputs = w_.inputs;
    std::vector<double> shares;
    for (const std::uint32_t j : thresholds) {
        shares.push_back(slot(j, Switch::level) == slot(j, Switch::above) ? 1 : 0);
    }
    std::vector<bool> corner(shares.size());
    bool moved = !shares.empty();
    for (int round = 0; round < most_corners && std::exchange(moved, false); ++round) {
        balance(pushes_about(thresholds, corner), shares);
        for (std::size_t k = 0; k < shares.size() && shares.size() > 1; ++k) {
            const bool upper = shares[k] == 1 && switches_[thresholds[k]].may_slide();
            moved = moved || upper != corner[k];
            corner[k] = upper;
        }
    }
    std::copy(inputs.begin(), inputs.end(), w_.inputs.begin());
    return shares;
}

/// Rounding makes a guard waver as it crosses, which would fire its event twice. So the way back
/// is longer by the guard's uncertainty. So is a kink's, once it is seen `wavering`.
void Switches::guard_against_recrossing(bool wavering) {
    bool bounded = false;
    for (std::size_t j = 0; j < switches_.size(); ++j) {
        const double advance = slot(j, Switch::level) - status_[j].came_from;
        const bool matters = switches_[j].in_event || (wavering && !switches_[j].jumps);
        if (!matters || status_[j].guard != guards_[j] || !(std::abs(advance) > 0)) {
            continue;
        }
        const graph::Tape& tape = problem_.switches().tape();
        if (!std::exchange(bounded, true)) {
            w_.bound_rounding(tape, bounds_);
        }
        const double uncertainty = bounds_[tape.roots[j]].width();
        if (std::isfinite(uncertainty)) {
            ranges_[j] = hull(
                ranges_[j], Interval::point(guards_[j] - std::copysign(2 * uncertainty, advance)));
        }
    }
}

/// Whether a guard would stay still at the level 0, which it is then left at. A tank that fills and
/// stops, or a block under `if v == 0`, is on its threshold rather than a rounding beyond.
bool Switches::rests(std::size_t j) {
    const Switch& each = switches_[j];
    if (each.kind != graph::Op::sign || !each.jumps || each.in_event) {
        return false;
    }
    const double side = std::exchange(slot(j, Switch::level), 0);
    if (settled_slopes()[j] != 0) {
        slot(j, Switch::level) = side;
        return false;
    }
    ranges_[j] = Interval::between(0, guards_[j]);
    return true;
}

/// Rounding may have left the guard on the other side. While it wavers there unprovoked, its margin
/// doubles each time, so that rounding cannot keep it crossing.
void Switches::leave_threshold(std::size_t j, Switch::Slot side, bool disturbed) {
    set_level(j, slot(j, side));
    const bool wavers = !disturbed && !std::isnan(status_[j].came_from);
    const double nearest = std::clamp(guards_[j], ranges_[j].low, ranges_[j].high);
    const double margin = wavers ? guards_[j] - nearest : 0;
    ranges_[j] = hull(ranges_[j], Interval::point(guards_[j] + margin));
}

bool Switches::depart(bool disturbed, bool wavering) {
    if (switches_.empty()) {
        enter_mode(*mode_, w_);
        return false;
    }
    const std::vector<double> before = w_.inputs;
    drop_lagging(disturbed);
    for (const std::uint32_t j : std::exchange(followers_, {})) {
        status_[j].leader = graph::none;
    }
    std::vector<std::uint32_t> thresholds = find_thresholds(disturbed);
    std::erase_if(thresholds, [&](std::uint32_t j) {
        return std::find(lagging_.begin(), lagging_.end(), j) != lagging_.end() ||
               (switches_[j].tests_equality && rests(j));
    });
    find_followers(thresholds);
    const std::vector<double> shares = upper_shares(thresholds);
    for (const std::uint32_t j : std::exchange(sliding_, {})) {
        slot(j, Switch::sliding) = 0;
    }
    const auto send_on = [&](std::uint32_t j, double share) {
        if (is_between_sides(share)) {
            start_sliding(j, share);
        } else {
            leave_threshold(j, share == 1 ? Switch::above : Switch::below, disturbed);
        }
    };
    for (const std::uint32_t j : lagging_) {
        send_on(j, slot(j, Switch::share));
    }
    for (std::size_t k = 0; k < thresholds.size(); ++k) {
        send_on(thresholds[k], shares[k]);
    }
    for (const std::uint32_t j : followers_) {
        const auto leader =
            std::lower_bound(thresholds.begin(), thresholds.end(), status_[j].leader);
        send_on(j, shares[leader - thresholds.begin()]);
    }
    update();
    const auto jumps = [&](std::size_t j) { return switches_[j].jumps; };
    if (sliding_.empty() && std::any_of(thresholds.begin(), thresholds.end(), jumps)) {
        const std::vector<double> slopes = guard_slopes();
        for (const std::uint32_t j : thresholds) {
            if (slopes[j] == 0 && rests(j)) {
                update();
            }
        }
    }
    guard_against_recrossing(wavering);
    enter_sliding_mode();
    return std::any_of(switches_.begin(), switches_.end(), [&](const Switch& each) {
        return std::abs(before[each.first_slot] - w_.inputs[each.first_slot]) > 0;
    });
}

} // namespace odewire::solve
