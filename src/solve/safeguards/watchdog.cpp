#include "solve/safeguards/watchdog.hpp"

#include <utility>

namespace odewire::solve {
namespace {

/// Multiply-adds between checks: about a millisecond's worth.
constexpr double work_between_checks = 2e6;
constexpr std::size_t attempts_between_forecasts = 250'000;
/// A run that would need this multiple of its limit is ended early.
constexpr double hopeless_excess = 1e3;

} // namespace

double Watchdog::prepare(double size) {
    if (attempts() < next_check_) {
        return size;
    }
    if (attempts() > 0 && !listener_.should_go_on(w_.time())) {
        throw Failure(Failure::interrupted);
    }
    if (attempts() >= most_attempts_ || (forecasts_ && is_hopeless())) {
        throw Failure(Failure::too_many_steps);
    }
    const double work = 10 * (w_.dynamics().rate_cost() + 20 * static_cast<double>(w_.size) + 20);
    next_check_ = std::min(attempts() + 1 + static_cast<std::size_t>(work_between_checks / work),
                           most_attempts_);
    return size;
}

Allowance Watchdog::allowance() const {
    const std::size_t quiet = next_check_ - attempts() - 1;
    return {.steps = quiet - quiet / 4, .retries = quiet / 4};
}

/// Whether the run has stopped gaining speed, far too slow to finish.
bool Watchdog::is_hopeless() {
    if (attempts() - checkpoint_attempts_ < attempts_between_forecasts) {
        return false;
    }
    checkpoint_attempts_ = attempts();
    const double progress = std::abs(w_.time() - std::exchange(checkpoint_, w_.time()));
    const double needed =
        std::abs(timeline_.to - w_.time()) / progress * attempts_between_forecasts;
    return progress <= 1.01 * std::exchange(last_progress_, progress) &&
           needed > hopeless_excess * static_cast<double>(most_attempts_);
}

} // namespace odewire::solve
