#include "solve/methods/stride.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solve/base/decimal.hpp"
#include "solve/formulas/noisy_steps.hpp"

namespace odewire::solve {
namespace {

/// Of the drift's time. The bias goes with its square, and is some 0.04% for linear drift.
constexpr double explicit_reach = 0.1;
/// A step that ends where the drift is this fast has leapt into what it could not know of.
constexpr double reckless_reach = 1;
constexpr double explicit_reach_if_fixed = 0.5;
/// A rate may be zero in passing, so a longer step must be earned.
constexpr double usual_lengthening = 1.2;
constexpr double most_lengthening = 2;
/// A step that the rates have set is kept so many times, unless they rise. It saves most choices.
constexpr int steps_held = 7;
constexpr double first_share_of_span = 1.0 / 400;

// The least shares of the usual step, for each part of the pace.
constexpr double near_share = 1.0 / 32;
constexpr double finest_share = 1e-5;
/// An approach to an event costs only the logarithm of this. A path that keeps returning, as to a
/// reflecting wall, pays its root, and so the share rises while crossings come in quick succession.
constexpr double least_event_share = 1e-8;
constexpr double most_event_share = 1e-4;
constexpr int quick_succession = 50;

// An implicit step costs about as much as the first of these numbers of explicit ones.
constexpr double break_even = 20;
constexpr double trial_length = 60;
constexpr int first_patience = 16;
constexpr int longest_patience = 4096;

/// error^(-1/(2*order)), roughly.
double factor_for(double error, double order) {
    return graph::rough_exp2(graph::rough_log2(error) * (-0.5 / order));
}

} // namespace

Stride::Stride(Method asked, double step, double fineness, double span)
    : method_(asked == Method::automatic ? Method::tsit5 : asked),
      automatic_(asked == Method::automatic), fixed_(step), fineness_(fineness), span_(span),
      event_share_(least_event_share), patience_(first_patience), steps_to_trial_(first_patience) {}

double Stride::smooth_step(const Report& report, Method method) const {
    const auto& pace = report.pace;
    return fineness_ /
           (method == Method::tsit5
                ? std::max(pace[Pace::drift] * (1 / explicit_reach), pace[Pace::smooth])
                : std::max(pace[Pace::drift] * (1 / reach_of_rungs), pace[Pace::stiff_smooth]));
}

double Stride::heeding_thresholds(const Report& report, double usual) const {
    const auto& pace = report.pace;
    double size = usual;
    const auto heed = [&](Pace::Slot slot, double least) {
        if (pace[slot] * size > fineness_) {
            size = std::min(size, std::max(fineness_ / pace[slot], least));
        }
    };
    heed(Pace::near, near_share * usual);
    heed(Pace::finest, finest_share * usual);
    if (pace[Pace::event] > 0) {
        heed(Pace::event, std::max(event_share_ * std::min(usual, 1 / pace[Pace::layer]),
                                   least_event_share * usual));
    }
    return size;
}

Method Stride::method_for_fixed_step(const Report& report) const {
    if (!automatic_) {
        return method_;
    }
    const bool is_stiff = report.pace[Pace::drift] * fixed_ > explicit_reach_if_fixed;
    return is_stiff ? Method::rodas5p : Method::tsit5;
}

void Stride::restart(const Report& here, bool fresh, bool must_resolve) {
    must_resolve_ = must_resolve;
    steps_to_hold_ = 0;
    if (fixed_ > 0) {
        method_ = method_for_fixed_step(here);
        return;
    }
    if (fresh) {
        method_ = automatic_ ? Method::tsit5 : method_;
        const double most = smooth_step(here, Method::tsit5) / 4;
        const double longest =
            std::min(most > 0 ? most : finest_share * span_, first_share_of_span * span_);
        // The next corner may come at any time, but steps that grow with the age are short by then.
        first_ = power_of_ten(decade_of(
            std::clamp(fineness_ / here.pace[Pace::onset], finest_share * longest, longest)));
        usual_ = by_error_ = first_;
        age_ = 0;
        starts_silent_ = here.pace[Pace::silent] != 0;
        on_trial_ = false;
    }
    usual_ = std::min(usual_, std::max(smooth_step(here, method_), finest_share * usual_));
    size_ = std::min(heeding_thresholds(here, usual_), by_error_);
}

/// A factor may rise from nothing as a high power and be gone by then, so it needs a look between.
void Stride::foresee_stop(double room) {
    if (std::exchange(starts_silent_, false) && room < steps_per_age * first_) {
        usual_ = by_error_ = first_ = room / steps_per_age;
        size_ = std::min(size_, first_);
    }
}

void Stride::note_crossing() {
    const bool is_quick = std::exchange(steps_since_crossing_, 0) < quick_succession;
    event_share_ =
        std::clamp(event_share_ * (is_quick ? 2 : 0.5), least_event_share, most_event_share);
}

bool Stride::accepts(const Report& report, double step) const {
    if (fixed_ > 0) {
        return !std::isnan(report.error);
    }
    // Beyond a crossing the levels are stale, and at an edge the slopes are infinite.
    const bool is_telling = report.pace[Pace::edge] >= 0 && report.pace[Pace::room] >= 0;
    // A first step knows too little, and one far beyond the usual is as short as time can tell.
    const double reach = age_ == 0 || step > 2 * usual_ ? explicit_reach : reckless_reach;
    return report.error <= 1 &&
           !(method_ == Method::tsit5 && is_telling && report.pace[Pace::drift] * step > reach);
}

bool Stride::holds(const Report& report, double step) {
    constexpr double comfortable_error = 0.25;
    const auto& pace = report.pace;
    if (fixed_ > 0) {
        return method_ == method_for_fixed_step(report);
    }
    const double rate = std::max({pace[Pace::drift] * (1 / explicit_reach), pace[Pace::smooth],
                                  pace[Pace::near], pace[Pace::finest], pace[Pace::event]});
    if (steps_to_hold_ == 0 || rate * size_ > fineness_ * (1 + Decimal::slack) ||
        report.error > comfortable_error) {
        return false;
    }
    --steps_to_hold_;
    steps_to_trial_ -= automatic_ ? 1 : 0;
    age_ += step;
    return true;
}

void Stride::after_acceptance(const Report& report, double step) {
    if (fixed_ > 0) {
        method_ = method_for_fixed_step(report);
        return;
    }
    age_ += step;
    steps_since_crossing_ += steps_since_crossing_ < quick_succession ? 1 : 0;
    on_trial_ = false;
    // A step that was shortened for some other reason says little about the next.
    const double factor = 0.9 * factor_for(report.error, method_ == Method::tsit5 ? 5 : 3);
    by_error_ = factor < 1 ? step * factor : std::max(by_error_, step * std::min(factor, 4.0));

    const double by_age = std::max(first_, fineness_ * age_ * (1 / steps_per_age));
    // The drift's rate is infinite at the edge of a root, so it cannot shrink steps at will.
    const double smooth = std::max(smooth_step(report, method_), near_share * usual_);
    usual_ = std::min({smooth, by_age, usual_lengthening * usual_});
    size_ = std::min({heeding_thresholds(report, usual_), by_error_, most_lengthening * size_});
    if (automatic_ && (method_ == Method::rodas5p || --steps_to_trial_ <= 0)) {
        review(report);
    }
    steps_to_hold_ = size_ == smooth && method_ == Method::tsit5 ? steps_held : 0;
}

/// The implicit method gets a trial when nothing but the drift's rate keeps the steps short.
void Stride::review(const Report& report) {
    explicit_step_ = std::min(smooth_step(report, Method::tsit5), size_);
    if (method_ == Method::rodas5p) {
        return size_ < break_even * explicit_step_ ? turn_explicit() : void();
    }
    steps_to_trial_ = first_patience;
    const double trial = trial_length * smooth_step(report, Method::tsit5);
    const double most = std::min(smooth_step(report, Method::rodas5p), age_ / steps_per_age);
    if (!must_resolve_ && trial <= most && heeding_thresholds(report, trial) == trial) {
        method_ = Method::rodas5p;
        size_ = usual_ = by_error_ = trial;
        on_trial_ = true;
    }
}

void Stride::turn_explicit() {
    method_ = Method::tsit5;
    size_ = usual_ = by_error_ = explicit_step_;
    steps_to_trial_ = patience_ = std::min(2 * patience_, longest_patience);
}

void Stride::after_refusal(const Report& report, double step) {
    constexpr double sharpest_cut = 0.2;
    constexpr double cut_on_trial = 0.75; // Its probes are still being gathered.
    steps_to_hold_ = 0;
    const double factor = report.error > 1 ? 0.8 * factor_for(report.error, 5) : sharpest_cut;
    size_ = by_error_ = step * (on_trial_ ? cut_on_trial : std::max(factor, sharpest_cut));
    first_ = age_ == 0 ? std::min(first_, size_) : first_;
    usual_ = age_ == 0 ? first_ : usual_;
    if (automatic_ && method_ == Method::rodas5p && size_ < break_even * explicit_step_) {
        turn_explicit();
        on_trial_ = false;
    }
}

} // namespace odewire::solve
