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
        peak_share, ///< Each atol follows this share of its variable's largest size.
        // The memory of `StepControl`.
        last_ideal,
        most_growth,
        // For cruising. The time is origin + elapsed, and no step may take |elapsed| to the
        // horizon.
        origin,
        elapsed,
        horizon,
        largest_step,
        steps_left,
        retries_left,
        slots,
        /// The length of a run with noise. Its kernel never cruises, so that slot is free.
        span = horizon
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

/// The work bank of a step starts with these. `Workspace::alarms` and the rows follow.
struct Outcome {
    enum Slot : std::uint8_t {
        error,
        dense_error,
        trouble,
        ordinary,
        // A step needs a closer look if one of these is below zero.
        edge_margin,
        leap_margin,
        switch_margin,
        alarm_margin,
        slots
    };

    /// Where the first two rows are. After an attempt they hold the changes that the solution's
    /// tangent at its start (0) and at its end (1) would make over it.
    static constexpr std::size_t slope(std::size_t end, std::size_t size) {
        return slots + (1 + end) * size;
    }
    /// The third holds how far each variable may have been from the mean of the step's ends.
    static constexpr std::size_t reach(std::size_t size) { return slope(2, size); }
};

} // namespace odewire::solve
