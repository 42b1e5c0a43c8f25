#include "solve/safeguards/singular_start.hpp"

#include <utility>

#include "linear/finite.hpp"
#include "solve/base/bracket.hpp"

namespace odewire::solve {
namespace {

// Steps are tried from the first share of the span downwards, each this share of the one before.
constexpr double longest_try = 1e-3;
constexpr double shortening = 1e-3;
/// The one that is taken is at most this share, and moves nothing by more than these shares of the
/// tolerance or, if time can tell no shorter step, of the variable's size.
constexpr double longest_taken = 1e-11;
constexpr double share_of_tolerance = 1e-2;
constexpr double share_of_size = 1e-2;
/// Nearer to the point, the rounding of time would blur the rates of the steps that follow.
constexpr double least_resolutions = 64;
/// A change that goes as a lower power of the step is taken not to vanish.
constexpr double least_power = 0.04;
constexpr int most_sweeps = 8;
/// If step times slope is above this, neighbouring solutions leave the same point.
constexpr double spreading = 0.02;

/// Backward Euler by Gauss-Seidel sweeps over the variables whose rates are singular.
class FirstStep {
public:
    FirstStep(const Workspace& w, std::span<const double> rates)
        : w_(w), rates_(rates), inputs_(w.inputs), y_(w.size) {
        for (std::size_t i = 0; i < w.size; ++i) {
            if (!std::isfinite(rates[i])) {
                singular_.emplace_back(i, w.dynamics().tape_of_rate(i));
            }
        }
    }

    const std::vector<double>& state() const { return y_; }

    bool take(double step) {
        step_ = step;
        t_ = w_.time() + step;
        for (std::size_t i = 0; i < w_.size; ++i) {
            y_[i] = w_.now.y[i] + (std::isfinite(rates_[i]) ? step * rates_[i] : 0);
        }
        bool solved = false;
        for (int sweep = 0, settled = 0; sweep < most_sweeps && settled < 2; ++sweep) {
            solved = true;
            for (const auto& [i, tape] : singular_) {
                solved = solve(i, tape) && solved;
            }
            settled = solved ? settled + 1 : 0;
        }
        return solved;
    }

    /// After `take`.
    bool is_unique() {
        return std::all_of(singular_.begin(), singular_.end(), [&](const auto& each) {
            const auto& [i, tape] = each;
            const double value = y_[i];
            const double nudge = 1e-3 * (value - w_.now.y[i]) + resolution(value) + least_tolerance;
            const double rise = change_at(i, tape, value + nudge) - change_at(i, tape, value);
            return !(rise / nudge > spreading);
        });
    }

private:
    double change_at(std::size_t i, const graph::Tape& tape, double value) {
        y_[i] = value;
        tape.evaluate({&t_, y_.data(), inputs_.data()}, values_);
        return step_ * values_[tape.roots[0]];
    }

    /// Finds the nearest value at which a variable has changed by just what its rate there says,
    /// looking upwards first.
    bool solve(std::size_t i, const graph::Tape& tape) {
        const double start = w_.now.y[i];
        if (change_at(i, tape, start) == 0) {
            return true;
        }
        for (const double side : {1.0, -1.0}) {
            const auto is_pushed_on = [&](double distance) {
                return side * change_at(i, tape, start + side * distance) > distance;
            };
            double near = std::max(epsilon * std::abs(start), least_tolerance);
            if (!is_pushed_on(near)) {
                continue;
            }
            constexpr double stride = 0x1p16;
            while (near < 1 / least_tolerance && is_pushed_on(stride * near)) {
                near *= stride;
            }
            const double distance = bisect(near, stride * near, is_pushed_on);
            return std::isfinite(change_at(i, tape, start + side * distance)) &&
                   near < 1 / least_tolerance;
        }
        return std::isfinite(change_at(i, tape, start));
    }

    const Workspace& w_;
    std::span<const double> rates_;
    std::vector<double> inputs_;
    std::vector<std::pair<std::size_t, graph::Tape>> singular_;
    std::vector<double> y_;
    std::vector<double> values_;
    double t_ = 0;
    double step_ = 0;
};

} // namespace

// A solution exists if the changes go to zero with the step. The longer tries show how large they
// will become, which tells when they are negligible.
std::optional<Departure> step_off(const Workspace& w, std::span<const double> rates, double room) {
    const double shortest = std::max(least_resolutions * resolution(w.time()), least_tolerance);
    FirstStep first(w, rates);
    std::vector<double> sizes(w.size);
    std::vector<double> changes(w.size, never);
    std::vector<double> powers(w.size, 1); // Of the step, in each change.
    double longer = never;
    for (double step = longest_try * std::abs(room);; step *= shortening) {
        const bool is_last = step * std::sqrt(shortening) <= shortest;
        const double elapsed =
            (w.time() + std::copysign(is_last ? shortest : step, room)) - w.time();
        const bool taken = first.take(elapsed);
        double worst = 0;
        for (std::size_t i = 0; i < w.size && taken; ++i) {
            const double change = std::abs(first.state()[i] - w.now.y[i]);
            const double before = std::exchange(changes[i], change);
            sizes[i] = std::max({sizes[i], change, std::abs(w.now.y[i])});
            const double share = change > resolution(w.now.y[i]) ? change / sizes[i] : 0;
            powers[i] = share > 0 ? std::log(change / before) / std::log(elapsed / longer) : 1;
            // A finite rate is right to first order, so its error is of the second.
            worst =
                std::max(worst, std::isfinite(rates[i]) ? share * share
                                                        : (powers[i] > least_power ? share : 1));
        }
        longer = taken ? elapsed : longer;
        const bool is_short = is_last || step <= longest_taken * std::abs(room);
        if (taken && is_short &&
            worst <= (is_last ? share_of_size : share_of_tolerance * w.rtol())) {
            Departure departure{elapsed, first.state()};
            // The integral of a power of time is its last rate, times the step, over the next
            // power.
            for (std::size_t i = 0; i < w.size && is_last; ++i) {
                departure.state[i] += (departure.state[i] - w.now.y[i]) *
                                      (1 / std::clamp(powers[i], least_power, 1.0) - 1);
            }
            return first.is_unique() ? std::optional(std::move(departure)) : std::nullopt;
        }
        if (is_last) {
            return std::nullopt;
        }
    }
}

/// After `if t > 1`, a run goes on from one rounding beyond a singularity at 1, where the rates are
/// finite but halve within a few more. This goes back to it, marks those rates and names one.
std::optional<std::size_t> SingularStart::return_to_singularity(std::span<double> rates) {
    const double t = w_.time();
    const double moment = timeline_.direction * resolution(t);
    std::vector<double> later;
    std::optional<std::size_t> found;
    for (std::size_t i = 0; i < w_.size; ++i) {
        if (!(std::abs(rates[i] * moment) > share_of_tolerance * w_.tolerance(i))) {
            continue;
        }
        if (later.empty()) {
            later.resize(w_.size);
            w_.rates(t + moment, w_.now.y, later.data());
        }
        if (std::abs(later[i]) < 0.9 * std::abs(rates[i])) {
            rates[i] = never;
            found = i;
        }
    }
    w_.clock[Clock::time] = timeline_.origin = found ? std::nextafter(t, timeline_.from) : t;
    return found;
}

void SingularStart::restart(std::span<double> rates) {
    const bool may_step_off = steps_off_ && !w_.dynamics().opaque();
    const bool may_be_late = may_step_off && w_.stats.steps > 0 && !w_.dynamics().autonomous();
    const std::optional<std::size_t> late =
        may_be_late ? return_to_singularity(rates) : std::nullopt;
    is_leaving_ = !linear::all_finite(rates);
    if (!is_leaving_) {
        return;
    }
    const std::optional<Departure> departure =
        may_step_off ? step_off(w_, rates, timeline_.target - w_.time()) : std::nullopt;
    if (departure) {
        w_.rates(w_.time() + departure->elapsed, departure->state.data(), rates.data());
    }
    if (!linear::all_finite(rates) || !departure) {
        throw late ? Failure(Failure::diverges, *late) : Failure(Failure::undefined);
    }
    std::copy(departure->state.begin(), departure->state.end(), w_.now.y);
    timeline_.elapsed = departure->elapsed;
    w_.clock[Clock::time] += departure->elapsed;
}

/// Beside the point the rates change as fast as the distance from it, which no estimate of the
/// first step can know.
double SingularStart::prepare(double size) {
    return is_leaving_ ? std::min(size, std::abs(timeline_.elapsed)) : size;
}

Allowance SingularStart::allowance() const {
    return {.steps = is_leaving_ ? 0 : Allowance::unlimited};
}

Safeguard::Refusal SingularStart::inspect(Step& /*step*/) {
    is_leaving_ = false;
    return std::nullopt;
}

} // namespace odewire::solve
