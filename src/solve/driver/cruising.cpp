// The driver's side of cruising, which must agree with what `record_course` has the kernel do.
#include "solve/driver/integrator.hpp"
#include "solve/formulas/cruise.hpp"

namespace odewire::solve {

/// Tells the fused step how far it may go before anything here is due.
void Integrator::allow_cruising() {
    const bool idle = methods_.is_idle() && !consults_ && !lands_ && !interpolated_;
    steps_allowed_ =
        idle ? std::min(allowance_.steps - w_.stats.steps, methods_.steps_to_review() - 1) : 0;
    retries_allowed_ = idle ? allowance_.retries - w_.stats.rejected : 0;
    double goal = is_before(next_sample_, timeline_.target) ? next_sample_ : timeline_.target;
    goal = is_before(allowance_.horizon, goal) ? allowance_.horizon : goal;
    w_.clock[Clock::origin] = timeline_.origin;
    w_.clock[Clock::elapsed] = timeline_.elapsed;
    w_.clock[Clock::horizon] =
        std::abs(goal - timeline_.origin) - resolution(std::abs(goal) + std::abs(timeline_.origin));
    w_.clock[Clock::largest_step] = allowance_.largest;
    w_.clock[Clock::steps_left] = static_cast<double>(steps_allowed_);
    w_.clock[Clock::retries_left] = static_cast<double>(retries_allowed_);
}

void Integrator::attempt() {
    if (noisy_ != nullptr) {
        return attempt_with_noise();
    }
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
        methods_.count_quiet_steps(steps);
        timeline_.elapsed = w_.clock[Clock::elapsed];
        timeline_.proposal = std::abs(w_.step());
        step_end_ = timeline_.origin + (timeline_.elapsed + w_.step());
    }
    one_step()->adopt_fused_attempts(steps + retries + 1);
}

} // namespace odewire::solve
