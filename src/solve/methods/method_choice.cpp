#include "solve/methods/method_choice.hpp"

#include <numeric>
#include <utility>

#include "solve/methods/adams.hpp"
#include "solve/methods/backward_euler.hpp"
#include "solve/methods/bdf.hpp"
#include "solve/methods/standstill.hpp"

namespace odewire::solve {
namespace {

// A higher order repays its stages at tolerances tighter than these.
constexpr double loosest_for_vern7 = 5e-4;
constexpr double loosest_for_vern9 = 5e-9;
/// Beside so cheap a step the wait for its error counts, and Vern9 always beats Vern7.
constexpr double cheap_step = 500;
// Shares of an explicit method's stability limit. Accuracy alone takes some steps beyond the
// first, so that must be seen twice running.
constexpr double suspicious_stiffness = 0.4;
constexpr double plain_stiffness = 0.75;
/// With fewer steps left, a change of method cannot repay setting it up.
constexpr std::size_t fewest_steps_left = 20;
constexpr double many_steps_left = 2000;
constexpr double hopeless_steps_left = 1e8;
constexpr std::size_t steps_before_hopeless = 1000;
constexpr std::size_t least_patience = 4;
constexpr std::size_t usual_patience = 32;
constexpr std::size_t most_patience = 512;
constexpr std::size_t trial_steps = 5;
constexpr std::size_t multistep_trial_steps = 40; // It starts at first order.
/// How much better than the stiff method an explicit one must promise to be.
constexpr double explicit_margin = 1.2;
/// A trial that costs less, about a millisecond, is always worth its chance.
constexpr double cheap_trial = 2e6;
constexpr std::size_t fewest_variables_for_costly_trial = 50;
/// The explicit work that a costly trial must stand to save, over its cost.
constexpr double least_return_on_trial = 2;
constexpr std::size_t restarts_to_judge = 100;
constexpr double crowded_share = 0.7; // Of the steps.
constexpr double crowded_share_for_adams = 0.1;

Method explicit_method(const Workspace& w, bool smooth) {
    if (w.rtol() > loosest_for_vern7) {
        return Method::tsit5;
    }
    // Only an external's evaluations count, and its hidden kinks would cost many stages each.
    if (w.dynamics().opaque()) {
        return Method::adams;
    }
    const bool pays =
        w.rtol() <= loosest_for_vern9 || step_cost(w.dynamics(), Method::vern7) < cheap_step;
    return smooth && pays ? Method::vern9 : Method::vern7;
}

} // namespace

double cost_of_step(const Dynamics& dynamics, Method method) {
    if (method == Method::adams) {
        return adams_step_cost(dynamics);
    }
    return method == Method::bdf ? bdf_step_cost(dynamics) : step_cost(dynamics, method);
}

MethodChoice::MethodChoice(Workspace& workspace, Method method, Needs needs,
                           std::unique_ptr<Stepper> given)
    : w_(workspace), automatic_(method == Method::automatic && needs.adaptive && !given &&
                                !needs.still && w_.dynamics().algebraic().empty()),
      needs_(needs), first_{.method = method, .patience = least_patience},
      stiff_{.patience = usual_patience},
      steps_to_review_(automatic_ ? least_patience : std::numeric_limits<std::size_t>::max()) {
    if (given || needs.still) {
        first_.stepper = given ? std::move(given) : std::make_unique<Standstill>(w_);
        first_.used = true;
        return;
    }
    if (automatic_) {
        first_.method = explicit_method(w_, needs.smooth);
    } else if (method == Method::automatic && !needs.adaptive) {
        first_.method = Method::rodas5p; // Stable at whatever step was given.
    }
    if (!needs.adaptive) {
        w_.matrix.insist_on_solutions();
    }
    first_.stale = false; // The driver restarts it.
    engage(first_);
}

void MethodChoice::engage(Contender& contender) {
    if (contender.method == Method::automatic) {
        contender.method = needs_.followed ? Method::rodas5p : stiff_method(w_);
    }
    if (!contender.stepper && contender.method == Method::bdf) {
        contender.stepper = make_bdf(w_);
    } else if (!contender.stepper && contender.method == Method::adams) {
        contender.stepper = make_adams(w_);
    } else if (!contender.stepper && contender.method == Method::backward_euler) {
        contender.stepper = make_backward_euler(w_);
    } else if (!contender.stepper) {
        auto made = std::make_unique<OneStep>(w_, StepKind{contender.method, needs_.dense},
                                              needs_.adaptive);
        contender.one_step = made.get();
        contender.stepper = std::move(made);
    }
    if (std::exchange(contender.stale, false)) {
        contender.stepper->restart();
    }
    current_ = &contender;
    contender.used = false;
}

void MethodChoice::restart() {
    // Where jumps cut most steps short, a high order buys nothing.
    const auto steps = static_cast<double>(w_.stats.steps);
    const double share = first_.method == Method::adams ? crowded_share_for_adams : crowded_share;
    if (++restarts_ > restarts_to_judge && static_cast<double>(restarts_) > share * steps &&
        automatic_ && current_ == &first_ && !on_trial_ && first_.method != Method::tsit5) {
        first_.method = Method::tsit5;
        first_.retired = std::move(first_.stepper);
        engage(first_);
    }
    other().stale = true;
    stepper().restart();
}

/// At the first accepted step since the present stepper was engaged.
void MethodChoice::note_use() {
    std::vector<Method>& methods = w_.stats.methods;
    if (!other().stale) {
        ++w_.stats.method_switches;
    }
    if (std::find(methods.begin(), methods.end(), current_->method) == methods.end()) {
        methods.push_back(current_->method);
    }
    current_->used = true;
    other().stale = true;
}

double MethodChoice::cost(const Contender& contender) const {
    return cost_of_step(w_.dynamics(), contender.method);
}

double MethodChoice::begin_trial(double step, double trial_step) {
    rival_step_ = step;
    on_trial_ = true;
    trial_start_ = w_.stats.steps;
    engage(other());
    steps_to_review_ = stepper().keeps_stride() ? trial_steps : multistep_trial_steps;
    return stepper().keeps_stride() ? trial_step : step / 100;
}

double MethodChoice::end_trial(bool won, double step) {
    on_trial_ = false;
    if (current_ == &stiff_) {
        stiff_trials_lost_ = won ? 0 : stiff_trials_lost_ + 1;
    }
    if (won) {
        other().patience = current_ == &first_ ? usual_patience : least_patience;
    } else {
        const bool resumes = !other().stale;
        engage(other());
        current_->patience =
            std::min(std::max(2 * current_->patience, usual_patience / 2), most_patience);
        step = resumes || stepper().keeps_stride() ? rival_step_ : rival_step_ / 100;
    }
    steps_to_review_ = current_->patience;
    return step;
}

/// The mean of the eigenvalues is the mean of the diagonal, so the largest is at least that.
bool MethodChoice::explicit_step_may_be_stable(double step) {
    const Linearisation& linear = w_.dynamics().linearisation();
    // A fused step leaves no Jacobian behind.
    const bool kept = stiff_.one_step == nullptr && !w_.matrix.jacobian().empty();
    const std::vector<double> diagonal =
        kept ? linear.diagonal(w_.matrix.jacobian()) : linear.diagonal(w_.jacobian_now());
    const double trace = std::accumulate(diagonal.begin(), diagonal.end(), 0.0);
    const double limit = first_.method == Method::adams ? adams_stability_limit
                                                        : tableau_of(first_.method).stability_limit;
    return !(step * std::abs(trace) > limit * static_cast<double>(w_.size));
}

/// After each lost trial the explicit method does more work, so trials stay a small part of a run.
bool MethodChoice::trial_may_pay(double steps_left) const {
    if (w_.size < fewest_variables_for_costly_trial) {
        return true;
    }
    const double price = w_.dynamics().stiff_start_cost();
    const double steps_to_repay = least_return_on_trial * price / cost(first_);
    const auto steps_since = static_cast<double>(w_.stats.steps - trial_start_);
    return price < cheap_trial ||
           (steps_left > steps_to_repay &&
            steps_since >= static_cast<double>(stiff_trials_lost_) * steps_to_repay);
}

double MethodChoice::review_explicit(double step, double remaining) {
    const bool was_suspicious = std::exchange(suspicious_, stiffness_ > suspicious_stiffness);
    // Within rounding of an equilibrium the stages are too alike to show stiffness. So a pace that
    // could never finish earns a trial too, each time that the work has doubled.
    const bool is_hopeless = remaining > hopeless_steps_left * step &&
                             w_.stats.steps > 2 * trial_start_ + steps_before_hopeless;
    if (is_hopeless || (suspicious_ && (was_suspicious || stiffness_ > plain_stiffness))) {
        suspicious_ = false;
        if (trial_may_pay(remaining / step)) {
            return begin_trial(step, 2 * step);
        }
    }
    const std::size_t more = w_.stats.steps > usual_patience ? first_.patience : 2;
    first_.patience =
        std::max(first_.patience, std::min(first_.patience + more, 2 * usual_patience));
    steps_to_review_ = suspicious_ ? 2 : steps_to_review_;
    return step;
}

double MethodChoice::review(double step, double remaining) {
    if (on_trial_) {
        const bool won = step / cost(*current_) >= rival_step_ / cost(other());
        const bool gaining = step > 1.3 * std::abs(w_.step()) && current_ == &stiff_;
        steps_to_review_ = 2;
        return gaining && !won ? step : end_trial(won, step);
    }
    steps_to_review_ = current_->patience;
    if (remaining < fewest_steps_left * step) {
        steps_to_review_ = std::max(steps_to_review_, fewest_steps_left);
        return step;
    }
    if (current_ == &first_) {
        return review_explicit(step, remaining);
    }
    if (stiff_.one_step != nullptr && remaining > many_steps_left * step) {
        w_.dynamics().fused(stiff_.one_step->kind()); // It will be needed, so sooner is cheaper.
    }
    const double equal_pace = explicit_margin * step * cost(first_) / cost(stiff_);
    return explicit_step_may_be_stable(equal_pace) ? begin_trial(step, equal_pace) : step;
}

double MethodChoice::after_rejection(double step) {
    const bool unstable = on_trial_ && current_ == &first_ && w_.stats.steps == trial_start_ &&
                          stepper().keeps_stride();
    return unstable ? end_trial(false, step) : step;
}

bool MethodChoice::turn_stiff() {
    if (!automatic_ || current_ != &first_ || std::isinf(w_.dynamics().stiff_start_cost())) {
        return false;
    }
    on_trial_ = false;
    engage(stiff_);
    steps_to_review_ = stiff_.patience;
    return true;
}

} // namespace odewire::solve
