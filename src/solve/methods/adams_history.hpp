// The recent rates as modified divided differences, whose polynomial Adams' formulas integrate
// (Hairer, Norsett and Wanner, Solving ODEs I, III.5). Any sequence of steps is allowed.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "solve/base/polynomial.hpp"

namespace odewire::solve {

class AdamsHistory {
public:
    /// Of the predictor. The corrector's is one more.
    static constexpr std::size_t highest_order = Polynomial::most_coefficients - 2;

    explicit AdamsHistory(std::size_t size);

    /// Forgets the past. Returns the place for the present rates.
    double* start();

    /// Extrapolates the solution and its rates one step on from `y`. The corrector then adds
    /// gain() times the surprise, which is the true rates there less those.
    void predict(std::size_t order, double step, const double* y, double* prediction,
                 double* rates);
    double gain() const { return ages_after_[1] * integrals_[order_]; }
    /// The error of the predictor's order over the corrector's change, given the surprise's norm.
    double error_share(double surprise, const double* weights) const;

    /// Takes in the predicted step.
    void advance(const double* surprise);
    double last_step() const { return std::abs(ages_[1]); }
    /// The highest order whose error `steady_error` can tell after that.
    std::size_t highest_known_order() const { return known_ - 1; }
    /// The norm of the local error that an order would make in many steps like the last.
    double steady_error(std::size_t order, const double* weights) const;
    /// The last step's polynomial, which starts from `y`.
    void interpolate(const double* y, Polynomial& polynomial) const;

private:
    using Coefficients = std::array<double, highest_order + 3>;

    double* difference(std::size_t j) { return differences_.data() + j * size_; }
    const double* difference(std::size_t j) const { return differences_.data() + j * size_; }

    std::size_t size_;
    std::size_t order_ = 1;
    std::size_t known_ = 0; // Differences from 0 to before this.
    /// Difference j is f[t(0), ..., t(-j)] times the ages of the points 1 to j.
    std::vector<double> differences_;
    Coefficients ages_{};       // Of each past point, now.
    Coefficients ages_after_{}; // The same after the predicted step.
    Coefficients stretch_{};    // Takes a difference from the first ages to the second.
    Coefficients integrals_{};  // The mean over that step of what each difference multiplies.
};

} // namespace odewire::solve
