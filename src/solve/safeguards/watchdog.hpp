// Keeps a run from hanging: it heeds interruptions, and ends a run that would take too many steps.
#pragma once

#include "solve/base/grid.hpp"
#include "solve/base/listener.hpp"
#include "solve/compiled/workspace.hpp"

namespace odewire::solve {

class Watchdog {
public:
    /// Only a run that chooses its steps needs `forecasts` of how many it will take.
    Watchdog(const Workspace& workspace, Listener& listener, double to, std::size_t most_attempts,
             bool forecasts)
        : w_(workspace), listener_(listener), to_(to), most_attempts_(most_attempts),
          forecasts_(forecasts) {}

    /// Throws Failure.
    void before_attempt() {
        if (--attempts_to_check_ == 0) {
            check();
        }
    }
    /// How many attempts may begin before it must hear of one, and how many then did.
    std::size_t quiet_attempts() const { return attempts_to_check_ - 1; }
    void count_quiet_attempts(std::size_t count) { attempts_to_check_ -= count; }

private:
    void check();
    bool is_hopeless(std::size_t attempts);

    const Workspace& w_;
    Listener& listener_;
    double to_;
    std::size_t most_attempts_;
    bool forecasts_;
    std::size_t attempts_to_check_ = 1;
    double checkpoint_ = never;
    double last_progress_ = never;
    std::size_t checkpoint_attempts_ = 0;
};

} // namespace odewire::solve
