// The recent solution as modified divided differences (Shampine and Gordon, Computer Solution of
// Ordinary Differential Equations, 1975). The formulas' coefficients follow the true past steps,
// so any sequence of steps is allowed and nothing is ever interpolated onto a new grid.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "solve/base/polynomial.hpp"

namespace odewire::solve {

class BdfHistory {
public:
    static constexpr std::size_t highest_order = 5;

    explicit BdfHistory(std::size_t size);

    /// Forgets the past. The next step, of order 1 and of this size, follows the trapezoidal rule
    /// instead: its polynomial then leaves in the rates' direction, which events rely on.
    void start(const double* rates, double step);

    /// Extrapolates the solution and its slope one step on from `y`. The formula then says that
    /// rates(prediction + correction) = slope + shift() * correction.
    void predict(std::size_t order, double step, const double* y, double* prediction,
                 double* slope);
    double shift() const { return shift_; }
    /// The error that the step adds to the solution, over its correction.
    double error_constant() const;

    /// Takes in the predicted step.
    void advance(const double* correction);
    /// The highest order whose error `steady_error` can tell after that.
    std::size_t highest_known_order() const { return known_ - 1; }
    /// The squared norm of the local error that an order would make in many steps like the
    /// last.
    double steady_error(std::size_t order, const double* weights) const;
    /// The last step's polynomial, which starts from `y`.
    void interpolate(const double* y, Polynomial& polynomial) const;

private:
    using Coefficients = std::array<double, highest_order + 3>;

    bool is_starting() const { return known_ == 1; }
    double* difference(std::size_t j) { return differences_.data() + (j - 1) * size_; }
    const double* difference(std::size_t j) const { return differences_.data() + (j - 1) * size_; }

    std::size_t size_;
    std::size_t order_ = 1;
    std::size_t known_ = 0; // Differences 1 to this.
    /// Difference j is y[t(0), ..., t(-j)] times the ages of the points 1 to j.
    std::vector<double> differences_;
    Coefficients ages_{};      // Of each past point, now.
    Coefficients next_ages_{}; // The same after the predicted step.
    Coefficients stretch_{};   // Takes a difference from the first ages to the second.
    double shift_ = 0;
};

} // namespace odewire::solve
