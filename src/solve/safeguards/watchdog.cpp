#include "solve/safeguards/watchdog.hpp"

#include <utility>

#include "solve/base/failure.hpp"

namespace odewire::solve {
namespace {

/// Multiply-adds between checks: about a millisecond's worth.
constexpr double work_between_checks = 2e6;
constexpr std::size_t attempts_between_forecasts = 250'000;

} // namespace

void Watchdog::check() {
    const std::size_t attempts = w_.stats.steps + w_.stats.rejected;
    if (attempts > 0 && !listener_.should_go_on(w_.time())) {
        throw Failure(Failure::interrupted);
    }
    if (attempts >= most_attempts_ || (forecasts_ && is_hopeless(attempts))) {
        throw Failure(Failure::too_many_steps);
    }
    const double work = 10 * (w_.dynamics().rate_cost() + 20 * static_cast<double>(w_.size) + 20);
    attempts_to_check_ = std::min(1 + static_cast<std::size_t>(work_between_checks / work),
                                  most_attempts_ - attempts);
}

/// Whether the run has stopped gaining speed, and needs a thousand times its limit.
bool Watchdog::is_hopeless(std::size_t attempts) {
    if (attempts - checkpoint_attempts_ < attempts_between_forecasts) {
        return false;
    }
    checkpoint_attempts_ = attempts;
    const double progress = std::abs(w_.time() - std::exchange(checkpoint_, w_.time()));
    const double needed = std::abs(to_ - w_.time()) / progress * attempts_between_forecasts;
    return progress <= 1.01 * std::exchange(last_progress_, progress) &&
           needed > 1e3 * static_cast<double>(most_attempts_);
}

} // namespace odewire::solve
