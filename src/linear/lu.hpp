// The ways to factor W = shift*I - J, among which a `Solver` chooses.
#pragma once

#include <memory>
#include <span>

#include "linear/plan.hpp"

namespace odewire::linear {

class Lu {
public:
    virtual ~Lu() = default;

    /// False if the factors are unfit for use.
    virtual bool factor(std::span<const double> jacobian, double shift) = 0;
    virtual void solve(const double* right_side, double* x) = 0;
    /// For interleaved vectors, as in lanes.hpp. False if it can only take one at a time.
    virtual bool solve_many(const double* /*right_sides*/, double* /*x*/, std::size_t /*width*/) {
        return false;
    }
};

// The plan must outlive what these return.

/// Diagonal pivots, for a plan with a `Fill`.
std::unique_ptr<Lu> make_row_lu(const Plan& plan);
/// Diagonal pivots, for a plan with `Fronts`.
std::unique_ptr<Lu> make_frontal_lu(const Plan& plan);
/// Row exchanges, for any plan. It fails only where W is singular or not finite.
std::unique_ptr<Lu> make_pivoting_lu(const Plan& plan);

} // namespace odewire::linear
