// Newton's method for a BDF step, with a Jacobian and factors kept from earlier steps.
#pragma once

#include <cstdint>
#include <vector>

#include "solve/compiled/workspace.hpp"

namespace odewire::solve {

/// Old factors cost extra iterations, and new ones cost their making. It renews the factors, or
/// the Jacobian too, once the iterations that they have wasted would have paid for that.
class BdfNewton {
public:
    explicit BdfNewton(Workspace& workspace);

    void restart();

    /// Moves `next.y` on from the prediction that it holds, until the rates there equal
    /// slope + shift * correction. `tolerance` is the error that may remain, in units of the run's
    /// tolerances. False if it fails even with a new Jacobian.
    bool solve(const double* slope, double shift, double tolerance);
    /// Tells it that the step was accepted, and the size of the next over it.
    void advance(double step_ratio);

    const double* correction() const { return correction_.data(); }
    /// The reciprocals of the tolerances in this step.
    const double* weights() const { return weights_.data(); }

private:
    bool jacobian_is_due(double shift) const;
    bool factors_are_due(double shift) const;
    bool iterate(const double* slope, double shift, double tolerance, bool fresh);
    double update(double scale, bool first);
    double reliance_on_jacobian(double shift);
    bool is_stuck(double shift) const;

    Workspace& w_;
    std::vector<double> first_rates_, first_residual_, residual_, change_, correction_, weights_;
    std::vector<double> prediction_;

    bool solves_are_cheap_ = false; // Beside the rates.
    // In iterations.
    double jacobian_price_ = 0;
    double factor_price_ = 0;
    double wasted_by_jacobian_ = 0;
    double wasted_by_factors_ = 0;

    double jacobian_shift_ = 0; // When each was made; 0 if there is none.
    double factored_shift_ = 0;
    std::uint32_t age_ = 0;       // Of the Jacobian, in steps.
    std::uint32_t unchecked_ = 0; // Steps since the contraction was last measured.
    double ageing_ = 1;           // What each step of age adds to the contraction.
};

} // namespace odewire::solve
