// Keeps a run from hanging: it heeds interruptions, and ends a run that would take too many steps.
#pragma once

#include "solve/compiled/safeguard.hpp"

namespace odewire::solve {

class Watchdog final : public Safeguard {
public:
    /// Only a run that chooses its steps needs `forecasts` of how many it will take.
    Watchdog(const Scene& scene, std::size_t most_attempts, bool forecasts)
        : Safeguard(scene), most_attempts_(most_attempts), forecasts_(forecasts) {}

    double prepare(double size) override;
    Allowance allowance() const override;

private:
    std::size_t attempts() const { return w_.stats.steps + w_.stats.rejected; }
    bool is_hopeless();

    std::size_t most_attempts_;
    bool forecasts_;
    std::size_t next_check_ = 0; // In attempts.
    double checkpoint_ = never;
    double last_progress_ = never;
    std::size_t checkpoint_attempts_ = 0;
};

} // namespace odewire::solve
