// The driver's side of cruising, which must agree with what `record_course` has the kernel do.
#include "solve/driver/integrator.hpp"
#include "solve/formulas/cruise.hpp"
#include "solve/safeguards/peaks.hpp"

namespace odewire::solve {

/// Tells the fused step how far it may go before anything here is due.
void Integrator::allow_cruising() {
    const bool idle = methods_.is_idle() && (!tolerance_ || tolerance_->is_idle());
    const std::size_t most = idle && !lands_ && !interpolated_ ? watchdog_.quiet_attempts() / 2 : 0;
    steps_allowed_ = std::min(
        {most, methods_.steps_to_review() - 1, tolerance_ ? tolerance_->quiet_steps() : most});
    retries_allowed_ = tolerance_ ? std::min(most, tolerance_->quiet_rejections()) : most;
    const double goal = is_before(next_sample_, target_) ? next_sample_ : target_;
    const double rounding = 8 * epsilon * (std::abs(goal) + std::abs(origin_));
    w_.clock[Clock::origin] = origin_;
    w_.clock[Clock::elapsed] = elapsed_;
    w_.clock[Clock::horizon] = std::abs(goal - origin_) - rounding;
    w_.clock[Clock::steps_left] = static_cast<double>(steps_allowed_);
    w_.clock[Clock::retries_left] = static_cast<double>(retries_allowed_);
}

void Integrator::attempt() {
    const codegen::Kernel* fused = one_step() != nullptr ? one_step()->fused() : nullptr;
    if (fused == nullptr) {
        methods_.stepper().attempt();
        return;
    }
    graph::Memory memory = w_.step_memory();
    cruise(*fused, memory, w_.size, 1, w_.scratch);
    if (memory.time != w_.clock.data()) {
        std::copy_n(memory.time, Clock::slots, w_.clock.data());
    }
    if (memory.state != w_.now.y) {
        std::swap(w_.now, w_.next);
    }
    adopt_fused_attempt();
}

/// Catches up with the attempts that were cruised before it.
void Integrator::adopt_fused_attempt() {
    const std::size_t steps = steps_cruised();
    const std::size_t retries =
        retries_allowed_ - static_cast<std::size_t>(w_.clock[Clock::retries_left]);
    if (steps + retries > 0) {
        w_.stats.steps += steps;
        w_.stats.rejected += retries;
        watchdog_.count_quiet_attempts(steps + retries);
        methods_.count_quiet_steps(steps);
        if (tolerance_) {
            tolerance_->count_quiet_rejections(retries);
        }
        elapsed_ = w_.clock[Clock::elapsed];
        proposal_ = std::abs(w_.step());
        step_end_ = origin_ + (elapsed_ + w_.step());
        if (peaks_) {
            peaks_->restart();
        }
    }
    one_step()->adopt_fused_attempts(steps + retries + 1);
}

} // namespace odewire::solve
