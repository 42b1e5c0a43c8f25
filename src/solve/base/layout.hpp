// Where a step keeps its numbers. Arrays, fused kernels and lanes all follow this.
#pragma once

#include <cstddef>
#include <cstdint>

namespace odewire::solve {

/// The time bank of a step.
struct Clock {
    enum Slot : std::uint8_t {
        time,
        step,
        rtol,
        // The memory of `StepControl`.
        last_ideal,
        most_growth,
        // For cruising. The time is origin + elapsed, and no step may take |elapsed| to the
        // horizon.
        origin,
        elapsed,
        horizon,
        steps_left,
        retries_left,
        slots
    };
};

/// One end of a step: three vectors, and then the clock that a cruising step sets for the next.
struct Point {
    enum Part : std::uint8_t { values, tolerances, rates, parts };

    static constexpr std::size_t slots(std::size_t size) { return parts * size + Clock::slots; }

    double* y = nullptr;
    double* atol = nullptr;
    double* rate = nullptr; ///< Kept up by the explicit methods alone.
};

/// The work bank of a step starts with these. `Workspace::peak_shares` and the rows follow.
struct Outcome {
    enum Slot : std::uint8_t { error, dense_error, trouble, ordinary, slots };
};

} // namespace odewire::solve
