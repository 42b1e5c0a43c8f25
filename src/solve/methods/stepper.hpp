#pragma once

#include <memory>

#include "solve/base/polynomial.hpp"
#include "solve/compiled/workspace.hpp"

namespace odewire::solve {

struct Verdict {
    bool accepted = false;
    double factor = 1; ///< The next step over this one.
};

/// One method. It knows nothing of events or output: the driver sets the workspace's clock to any
/// step it likes, calls `attempt` and `judge`, and after an acceptance swaps `now` and `next`.
class Stepper {
public:
    virtual ~Stepper() = default;

    /// Comes before the first attempt, and whenever `now`, the inputs or the dynamics have changed
    /// other than by this stepper's own accepted step.
    virtual void restart() = 0;
    /// The error of a first step grows as this power of its size.
    virtual int starting_order() const = 0;
    /// Whether it can go on at full stride after a restart, as a one-step method can.
    virtual bool keeps_stride() const { return true; }

    /// Tries the step from `now` to `next`.
    virtual void attempt() = 0;
    /// With `interpolated`, the solution within the step must meet the tolerances too.
    /// An attempt that met NaN is rejected. It may throw Failure.
    virtual Verdict judge(bool interpolated) = 0;
    /// The solution across the step just accepted, before the swap.
    virtual void interpolant(Polynomial& polynomial) = 0;
    /// Says that the step just accepted has been cut at a time, and `next` read off the
    /// interpolant. A stepper that knows better may move it.
    virtual void follow_cut(double /*t*/) {}
    /// Says that the next restart only follows a crossing or a firing, which each random run has at
    /// a time of its own.
    virtual void expect_own_jump() {}
    /// An explicit method's estimate of |step * dominant eigenvalue| in that step, as a share of
    /// its stability limit.
    virtual double stiffness() { return 0; }
};

} // namespace odewire::solve
