#pragma once

#include "solve/compiled/safeguard.hpp"

namespace odewire::solve {

/// Puts the end of each step back on the invariants, so that a run never drifts off them (Hairer
/// and Wanner, Solving ODEs II, VII.2). The move is within the step's error, so no stepper
/// restarts.
class Projection final : public Safeguard {
public:
    Projection(const Scene& scene, bool adaptive) : Safeguard(scene), adaptive_(adaptive) {}

    Allowance allowance() const override { return {.steps = 0}; }
    Refusal inspect(Step& step) override {
        // A longer way back is no error: an invariant has jumped, which would take an impulse.
        constexpr double most_tolerances = 1e3;
        if (step.is_cut()) {
            return std::nullopt;
        }
        const double moved = w_.consistency().project(step.end(), w_.next.y);
        if (moved <= most_tolerances || (!adaptive_ && std::isfinite(moved))) {
            return std::nullopt;
        }
        if (!adaptive_ || std::abs(w_.step()) < shortest_telling_step * timeline_.span()) {
            throw Failure(Failure::impulse);
        }
        return 0.25;
    }

private:
    static constexpr double shortest_telling_step = 1e-10; // Of the span.

    bool adaptive_;
};

} // namespace odewire::solve
