// The driver's side of a run with noise. Its steps are set by their stepper, outside the kernel,
// since their increments must be drawn there.
#include <utility>

#include "solve/driver/integrator.hpp"

namespace odewire::solve {

/// Null if there is no noise.
std::unique_ptr<Stepper> Integrator::make_noisy_stepper() {
    if (problem_.lowered().noise.empty()) {
        return nullptr;
    }
    auto made = std::make_unique<NoisyStepper>(
        w_, problem_.lowered(), listener_,
        NoisyStepper::Plan{settings_.from, settings_.to, settings_.method, settings_.step,
                           settings_.random, settings_.atol, problem_.fires_by_noise()});
    noisy_ = made.get();
    settings_.atol.clear(); // The stepper keeps them.
    return made;
}

void Integrator::begin_noisy_attempt(double most) {
    step_end_ = noisy_->prepare(most, timeline_.target);
    lands_ = step_end_ == timeline_.target;
}

bool Integrator::cruise_on(const double* work, const double* end, std::size_t spacing) {
    const bool is_quiet = !consults_ && !lands_ && !settings_.reports_steps && !keeps_steps_ &&
                          !(next_sample_ <= step_end_) && w_.stats.steps < allowance_.steps;
    if (!is_quiet || !noisy_->pass(work, end, spacing)) {
        return false;
    }
    ++w_.stats.steps;
    timeline_.elapsed += w_.step();
    timeline_.proposal = std::numeric_limits<double>::infinity();
    w_.clock[Clock::time] = step_end_;
    begin_noisy_attempt(settings_.limits.largest);
    return true;
}

void Integrator::attempt_with_noise() {
    const codegen::Kernel* fused = noisy_->fused();
    if (fused == nullptr) {
        return noisy_->attempt();
    }
    for (;; std::swap(w_.now, w_.next)) {
        (*fused)(w_.step_memory(), w_.scratch);
        if (!cruise_on(w_.work.data(), w_.next.y, 1)) {
            return noisy_->adopt_fused_attempt();
        }
    }
}

/// For an accepted step. It stands in for `report_inside`.
void Integrator::finish_noisy_step() {
    if (firings_) {
        fire_inside();
    } else if (step_.is_cut()) {
        noisy_->follow_cut(step_end_);
    }
    if (!step_.is_cut() && noisy_->has_crossed()) {
        step_.cut_at(step_end_);
        if (!lands_) {
            noisy_->expect_own_jump();
        }
    }
    while (is_sample_inside()) {
        noisy_->state_at(next_sample_, spare_.data());
        next_sample_ = listener_.sample(next_sample_, spare_.data());
    }
}

} // namespace odewire::solve
