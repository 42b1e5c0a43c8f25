// The matrix shift*M - J that implicit methods solve with. They need not know whether J has a
// border, or whether the solves are direct or iterative.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "linear/solver.hpp"

namespace odewire::solve {

class Workspace;

class IterationMatrix {
public:
    explicit IterationMatrix(Workspace& workspace) : w_(workspace) {}

    /// Forgets all that belongs to the former dynamics.
    void reset();

    /// For steps that cannot be shortened: a solve that fails turns to complete factors at once.
    void insist_on_solutions() { insists_ = true; }

    /// Takes J at a point. An entry that is not finite, as at the root of sqrt, becomes zero.
    void linearise(double t, const double* y);
    /// J as it was taken last, in the order of `Linearisation::pattern`. Empty before that.
    std::span<const double> jacobian() const { return jacobian_; }
    /// False if the matrix is singular.
    bool factor(double shift);
    /// An iterative solve may be off by `share` of each variable's tolerance. If it cannot get so
    /// close, or the matrix is singular, x is NaN, which makes every method refuse the step.
    void solve(const double* right_side, double* x, double share);
    /// The factors, if they are of J at this time and with this shift. Otherwise null.
    linear::Solver* factors_for(double t, double shift) {
        return regular_ && time_ == t && shift_ == shift ? &*solver_ : nullptr;
    }

private:
    Workspace& w_;
    std::vector<double> jacobian_;
    std::optional<linear::Solver> solver_;
    double time_ = 0;
    double shift_ = 0;
    bool regular_ = false;
    bool insists_ = false;
    std::vector<double> allowed_errors_; // Empty unless the solves iterate.
};

} // namespace odewire::solve
