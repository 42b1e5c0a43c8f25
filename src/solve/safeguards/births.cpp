#include "solve/safeguards/births.hpp"

#include <utility>

#include "solve/safeguards/faces.hpp"

namespace odewire::solve {
namespace {

/// A variable that grows no faster than this power of time is held to its own size.
constexpr double grown_power = 1.5;
/// Beyond this power, a variable's size says nothing of its future.
constexpr double steepest_power = 200;
/// An error of a variable's whole size is harmless while that is this share of what it will be.
constexpr double negligible_leap = 1e-12;
/// A birth is as sudden as time can tell within so many of its resolutions.
constexpr double sudden = 600;
/// An excused leap may be wrong by this many times itself.
constexpr double leap_margin = 100;
/// A root of zero makes low powers of time, whose errors are outgrown only slowly. The first step,
/// in which no power is known yet, is then this share of what it would be.
constexpr double first_share_on_root = 1e-7;
/// Fewer refusals in a row are commonplace.
constexpr int telling_refusals = 4;

/// About log2(after / before), to a few per cent of itself.
double growth(double before, double after) {
    return after > 4 * before ? graph::rough_log2(after / before)
                              : 2.9 * (after - before) / (after + before);
}

} // namespace

Births::Births(const Scene& scene) : Safeguard(scene) {
    newborn_.reserve(w_.size);
    grown_.reserve(w_.size);
    for (std::size_t i = 0; i < w_.size; ++i) {
        newborn_.push_back({i});
        w_.alarms()[i] = -1;
    }
}

void Births::come_of_age(std::size_t index, double starting_rate) {
    grown_.push_back({index, starting_rate});
    w_.alarms()[index] = usual_alarm(w_);
}

void Births::restart(std::span<double> rates) {
    std::erase_if(newborn_, [&](Newborn& each) {
        const std::size_t i = each.index;
        w_.now.atol[i] = each.granted = each.base;
        const bool leaves = each.base == least_tolerance && (w_.now.y[i] != 0 || rates[i] != 0);
        if (leaves) {
            come_of_age(i, std::abs(rates[i]));
        }
        return leaves;
    });
    const auto is_unborn = [&](const Newborn& each) { return w_.now.y[each.index] == 0; };
    if (w_.stats.steps == 0 && std::any_of(newborn_.begin(), newborn_.end(), is_unborn)) {
        std::vector<double> guards(problem_.lowered().edges.size());
        w_.evaluate(problem_.edges().values(), w_.time(), w_.now.y, guards.data());
        starts_on_root_ = std::count(guards.begin(), guards.end(), 0) > 0;
    }
}

/// A newborn is held to the size that it will have at four times its age, but never more loosely
/// than any grown variable of its block is.
double Births::prepare(double size) {
    if (newborn_.empty()) {
        return size;
    }
    size *= std::exchange(starts_on_root_, false) ? first_share_on_root : 1;
    const std::vector<Id>& block = problem_.blocks().of;
    caps_.assign(w_.size, 0);
    for (const auto& [i, starting_rate] : grown_) {
        const double atol = std::max(w_.now.atol[i], w_.peak_share() * w_.peak(i));
        const double own = atol > least_tolerance ? atol : w_.peak_share() * size * starting_rate;
        double& cap = caps_[block[i]];
        cap = cap == 0 || (own > 0 && own < cap) ? own : cap;
    }
    std::erase_if(newborn_, [&](Newborn& each) {
        const std::size_t i = each.index;
        const double cap = caps_[block[i]];
        const double own = w_.rtol() * std::abs(w_.now.y[i]);
        each.base =
            w_.now.atol[i] > each.granted ? w_.now.atol[i] : each.base; // The rounding floor.
        const double easing = each.power > steepest_power
                                  ? cap
                                  : std::min(cap, own * graph::rough_exp2(2 * (each.power - 1)));
        w_.now.atol[i] = each.granted = each.base + easing;
        const bool outgrown = cap > 0 && own > cap;
        w_.alarms()[i] = outgrown ? usual_alarm(w_) : -1;
        return outgrown;
    });
    return size;
}

Allowance Births::allowance() const {
    return newborn_.empty() ? Allowance{} : Allowance{.steps = 0, .retries = 0};
}

Safeguard::Refusal Births::inspect(Step& /*step*/) {
    const double elapsed = timeline_.elapsed;
    const double ageing = growth(1, 1 + std::abs(w_.step() / elapsed));
    refusals_ = 0;
    std::erase_if(newborn_, [&](Newborn& each) {
        const double before = std::abs(w_.now.y[each.index]);
        const double after = std::abs(w_.next.y[each.index]);
        each.base = std::max(each.base, w_.peak_share() * after);
        w_.next.atol[each.index] = each.granted = each.base;
        each.born = before == 0 ? w_.time() : each.born;
        each.first_leap = 0;
        if (before > least_tolerance && elapsed != 0) {
            each.power = std::min(each.power, growth(before, after) / ageing);
        }
        if (each.power < grown_power) {
            come_of_age(each.index, 0);
        }
        return each.power < grown_power;
    });
    return std::nullopt;
}

/// A refused attempt shows how large a newborn is about to be, if it was short for all that already
/// moves, and the newborn's change fits its rate.
void Births::note_leaps() {
    constexpr double bending = 0.1;
    rates_.resize(w_.size);
    end_rates_.resize(w_.size);
    w_.rates(w_.time(), w_.now.y, rates_.data());
    for (const Grown& each : grown_) {
        const std::size_t i = each.index;
        const double straight = w_.step() * rates_[i];
        if (!(std::abs(w_.next.y[i] - w_.now.y[i] - straight) <=
              bending * (std::abs(straight) + std::abs(w_.now.y[i])) + w_.now.atol[i])) {
            return;
        }
    }
    w_.rates(w_.time() + w_.step(), w_.next.y, end_rates_.data());
    for (Newborn& each : newborn_) {
        const double leap = std::abs(w_.next.y[each.index] - w_.now.y[each.index]);
        if (each.first_leap == 0 && std::isfinite(leap) &&
            std::abs(w_.step() * end_rates_[each.index]) <= steepest_power * leap) {
            each.first_leap = leap;
            each.first_step = std::abs(w_.step());
        }
    }
}

/// A fractional power of time looks the same at every scale, so no first step is short enough for
/// it. One is excused once it is negligible, or as short as time can tell.
Safeguard::Remedy Births::refused(bool stuck) {
    if (!newborn_.empty() && ++refusals_ >= telling_refusals) {
        note_leaps();
    }
    const double step = std::abs(w_.step());
    const bool shortest = stuck || step <= 2 * resolution(w_.time()) + 4 * least_tolerance;
    bool eased = false;
    for (Newborn& each : newborn_) {
        const double leap = std::abs(w_.next.y[each.index] - w_.now.y[each.index]);
        const bool is_new = w_.now.y[each.index] == 0 ||
                            std::abs(w_.time() - each.born) < sudden * resolution(w_.time());
        const bool negligible =
            leap < negligible_leap * each.first_leap && step < negligible_leap * each.first_step;
        if ((negligible || (is_new && shortest)) && std::isfinite(leap) &&
            leap_margin * leap > 2 * each.base) {
            each.base = leap_margin * leap;
            eased = true;
        }
    }
    return eased ? Remedy::eased : Remedy::nothing;
}

} // namespace odewire::solve
