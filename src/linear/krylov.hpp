// Solves by iteration, for matrices whose complete factors would be too large.
#pragma once

#include <span>
#include <vector>

#include "linear/plan_data.hpp"
#include "linear/solver.hpp"

namespace odewire::linear {

/// BiCGSTAB (van der Vorst 1992), preconditioned on the right by LU factors without fill
/// (Meijerink and van der Vorst 1977). Libraries' versions stop on the residual's Euclidean norm,
/// which depends on the units and hides one variable's error among many; this holds each to its
/// own.
class Krylov {
public:
    /// The plan must outlive it.
    explicit Krylov(const Plan::Data& plan);

    /// False if the factors are unfit for use.
    bool factor(std::span<const double> jacobian, double shift);
    /// False if it does not reach the accuracy.
    bool solve(const double* right_side, double* x, const Accuracy& accuracy);

    std::size_t iterations() const { return iterations_; }

private:
    using Vector = std::vector<double>;

    void precondition(const Vector& in, Vector& out) const;
    void multiply(Vector& in, Vector& out) const;
    void complete_border(Vector& values) const;
    double dot(const Vector& a, const Vector& b) const;
    double advance(double length, const Vector& image);
    double weigh_residual(const double* right_side, const Accuracy& accuracy);
    void iterate(double goal, std::size_t last_iteration);

    const graph::Pattern& pattern_;
    std::size_t size_; // Without the border.
    std::vector<Index> diagonal_;
    Vector jacobian_;
    double shift_ = 0;
    Vector factors_; // Of W. The diagonal holds the pivots' reciprocals, which scale their rows.
    Vector solution_, step_; // These have a border.
    Vector weights_, residual_, shadow_, direction_, direction_image_, residual_image_;
    std::size_t iterations_ = 0;
};

} // namespace odewire::linear
