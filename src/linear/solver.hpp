#pragma once

#include <memory>
#include <span>

#include "linear/plan.hpp"

namespace odewire::linear {

/// The error that an iterative solve may leave in x[i]: absolute[i] + relative * |x[i]|.
struct Accuracy {
    std::span<const double> absolute;
    double relative = 0;
};

/// One run's factors of W = shift*I - J. It follows the plan, and pivots where that is unsafe.
class Solver {
public:
    explicit Solver(const Plan& plan);
    Solver(Solver&&) noexcept;
    Solver& operator=(Solver&&) noexcept;
    ~Solver();

    /// `jacobian` is in the pattern's order. False if W is singular or not finite.
    bool factor(std::span<const double> jacobian, double shift);
    /// Solves W x = right_side with the last factors. The two must not overlap. Only a plan that
    /// iterates needs the accuracy, and only it can fail.
    bool solve(const double* right_side, double* x, const Accuracy& accuracy = {});
    /// The same for interleaved vectors, as in lanes.hpp. The factors must be complete.
    void solve_many(const double* right_sides, double* x, std::size_t width);
    /// Turns to complete factors, which `factor` must then make. False if it has those already, or
    /// if they would be too large.
    bool stop_iterating();
    /// Whether the last factors needed pivoting.
    bool pivoted() const;
    /// Of all solves so far.
    std::size_t iterations() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace odewire::linear
