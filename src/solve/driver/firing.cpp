// The driver's side of firings, which happen inside a step that has been accepted.
#include "solve/driver/integrator.hpp"

namespace odewire::solve {

/// It reports what falls inside the step as it goes, and may cut the step short.
void Integrator::fire_inside() {
    std::optional<Failure> failure;
    bool ends_step = true;
    try {
        ends_step = follow_firings() == Firings::Halt::ends_step;
    } catch (const Failure& caught) {
        failure = caught;
    }
    if (ends_step) {
        step_.cut_at(firings_->time());
        step_.failure = failure; // Any other lay further on.
        if (jumps_ != nullptr) {
            jumps_->expect_firing(firings_->last_changes());
        }
        methods_.stepper().expect_own_jump();
    }
    step_end_ = step_.end();
    if (step_.is_cut()) {
        methods_.stepper().follow_cut(step_end_);
    }
    firings_->copy_counts(w_.next.y);
}

/// At the time that the firings have got to. With noise, their own path is too smooth to report.
const double* Integrator::fired_state() {
    if (noisy_ == nullptr) {
        return firings_->state();
    }
    noisy_->state_at(firings_->time(), spare_.data());
    firings_->copy_counts(spare_.data());
    return spare_.data();
}

Firings::Halt Integrator::follow_firings() {
    const bool reports_each = settings_.reports_steps && settings_.step == 0;
    firings_->enter(step_.segment());
    // The solution from one firing to the next.
    std::optional<Segment> piece;
    if (settings_.reports_segments) {
        piece = step_.segment();
    }
    while (true) {
        const bool samples = is_sample_inside();
        const auto halt =
            firings_->advance(samples ? next_sample_ : step_end_, reports_each || piece);
        if (halt == Firings::Halt::reached && samples) {
            next_sample_ = listener_.sample(next_sample_, fired_state());
            continue;
        }
        if (piece) {
            piece->to = firings_->time();
            listener_.segment(*piece);
            piece->from = piece->to;
            firings_->copy_counts(piece->polynomial[0]);
        }
        if (halt != Firings::Halt::fired) {
            return halt;
        }
        if (reports_each) {
            listener_.step(firings_->time(), fired_state());
        }
    }
}

} // namespace odewire::solve
