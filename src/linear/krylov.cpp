#include "linear/krylov.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linear/safety.hpp"

namespace odewire::linear {
namespace {

/// Past this many in one solve, a shorter step is the better remedy.
constexpr std::size_t most_iterations = 150;
/// Even a right side within the accuracy is solved this well, so that slow changes add up.
constexpr double least_reduction = 0.1;
/// A residual this far below its terms is their rounding, which complete factors would leave too.
constexpr double residual_rounding = 16 * std::numeric_limits<double>::epsilon();

} // namespace

Krylov::Krylov(const Plan::Data& plan)
    : pattern_(plan.pattern), size_(plan.variables), factors_(pattern_.entries()),
      solution_(pattern_.size()), step_(pattern_.size()), weights_(size_), residual_(size_),
      shadow_(size_), direction_(size_), direction_image_(size_), residual_image_(size_) {
    for (std::size_t i = 0; i < pattern_.size(); ++i) {
        diagonal_.push_back(static_cast<Index>(pattern_.diagonal(i)));
    }
}

bool Krylov::factor(std::span<const double> jacobian, double shift) {
    jacobian_.assign(jacobian.begin(), jacobian.end());
    shift_ = shift;
    const std::vector<Index>& columns = pattern_.columns;
    Vector& row = step_; // What lands outside a row's pattern is never read.
    for (std::size_t i = 0; i < pattern_.size(); ++i) {
        const Index end = pattern_.row_start[i + 1];
        for (Index e = pattern_.row_start[i]; e < end; ++e) {
            row[columns[e]] = -jacobian[e];
        }
        row[i] += i < size_ ? shift : 0;
        for (Index e = pattern_.row_start[i]; e < diagonal_[i]; ++e) {
            const Index k = columns[e];
            for (Index u = diagonal_[k] + 1; u < pattern_.row_start[k + 1]; ++u) {
                row[columns[u]] -= row[k] * factors_[u];
            }
        }
        const double reciprocal = 1 / row[i];
        for (Index e = pattern_.row_start[i]; e < end; ++e) {
            factors_[e] = row[columns[e]] * reciprocal;
        }
        factors_[diagonal_[i]] = reciprocal;
    }
    return all_finite(factors_);
}

void Krylov::precondition(const Vector& in, Vector& out) const {
    const Index* columns = pattern_.columns.data();
    for (std::size_t i = 0; i < pattern_.size(); ++i) {
        double sum = i < size_ ? in[i] * factors_[diagonal_[i]] : 0;
        for (Index e = pattern_.row_start[i]; e < diagonal_[i]; ++e) {
            sum -= factors_[e] * out[columns[e]];
        }
        out[i] = sum;
    }
    for (std::size_t i = pattern_.size(); i-- > 0;) {
        double sum = out[i];
        for (Index e = pattern_.row_start[i + 1]; --e > diagonal_[i];) {
            sum -= factors_[e] * out[columns[e]];
        }
        out[i] = sum;
    }
}

/// Gives the border the values that the variables imply, so that its rows have no residual.
void Krylov::complete_border(Vector& values) const {
    for (std::size_t i = size_; i < pattern_.size(); ++i) {
        double sum = 0;
        for (Index e = pattern_.row_start[i]; e < diagonal_[i]; ++e) {
            sum += jacobian_[e] * values[pattern_.columns[e]];
        }
        values[i] = -sum / jacobian_[diagonal_[i]];
    }
}

void Krylov::multiply(Vector& in, Vector& out) const {
    complete_border(in);
    for (std::size_t i = 0; i < size_; ++i) {
        double sum = shift_ * in[i];
        for (Index e = pattern_.row_start[i]; e < pattern_.row_start[i + 1]; ++e) {
            sum -= jacobian_[e] * in[pattern_.columns[e]];
        }
        out[i] = sum;
    }
}

double Krylov::dot(const Vector& a, const Vector& b) const {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < size_; ++i) {
        sum += (a[i] * weights_[i]) * (b[i] * weights_[i]);
    }
    return sum;
}

/// Moves the solution along `step_`, which W takes to `image`. Returns the residual's size.
double Krylov::advance(double length, const Vector& image) {
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (std::size_t i = 0; i < size_; ++i) {
        solution_[i] += length * step_[i];
        residual_[i] -= length * image[i];
        const double size = std::abs(residual_[i]) * weights_[i];
        largest = size > largest ? size : largest;
    }
    return largest;
}

// Where the system is dissipative, no error exceeds the largest residual over the shift.
/// Finds the true residual and the weights. Returns its size, in which 1 is the accuracy.
double Krylov::weigh_residual(const double* right_side, const Accuracy& accuracy) {
    complete_border(solution_);
    double largest = 0;
    for (std::size_t i = 0; i < size_; ++i) {
        double sum = right_side[i] - shift_ * solution_[i];
        double terms = std::abs(right_side[i]);
        for (Index e = pattern_.row_start[i]; e < pattern_.row_start[i + 1]; ++e) {
            const double term = jacobian_[e] * solution_[pattern_.columns[e]];
            sum += term;
            terms += std::abs(term);
        }
        const double allowed = accuracy.absolute[i] + accuracy.relative * std::abs(solution_[i]);
        residual_[i] = sum;
        weights_[i] = 1 / (std::abs(shift_) * allowed + residual_rounding * terms);
        const double size = std::abs(sum) * weights_[i];
        if (std::isnan(size)) {
            return size;
        }
        largest = std::max(largest, size);
    }
    return largest;
}

/// Stops at the goal, at the last iteration, or where the recurrence breaks down.
void Krylov::iterate(double goal, std::size_t last_iteration) {
    shadow_ = direction_ = residual_;
    double overlap = dot(shadow_, residual_);
    while (iterations_ < last_iteration) {
        ++iterations_;
        precondition(direction_, step_);
        multiply(step_, direction_image_);
        const double alpha = overlap / dot(shadow_, direction_image_);
        if (!std::isfinite(alpha) || advance(alpha, direction_image_) <= goal) {
            return;
        }
        precondition(residual_, step_);
        multiply(step_, residual_image_);
        const double omega =
            dot(residual_image_, residual_) / dot(residual_image_, residual_image_);
        if (!std::isfinite(omega) || advance(omega, residual_image_) <= goal) {
            return;
        }
        const double previous = overlap;
        overlap = dot(shadow_, residual_);
        const double beta = overlap / previous * (alpha / omega);
        for (std::size_t i = 0; i < size_; ++i) {
            direction_[i] = residual_[i] + beta * (direction_[i] - omega * direction_image_[i]);
        }
    }
}

bool Krylov::solve(const double* right_side, double* x, const Accuracy& accuracy) {
    std::copy_n(right_side, size_, residual_.begin());
    precondition(residual_, solution_);
    double size = weigh_residual(right_side, accuracy);
    double given = 0;
    for (std::size_t i = 0; i < size_; ++i) {
        given = std::max(given, std::abs(right_side[i]) * weights_[i]);
    }
    const double goal = std::min(1.0, least_reduction * given);
    const std::size_t last_iteration = iterations_ + most_iterations;
    // The recurrence's residual drifts from the true one, so only that is believed.
    while (size > goal && iterations_ < last_iteration) {
        iterate(goal, last_iteration);
        size = weigh_residual(right_side, accuracy);
    }
    std::copy_n(solution_.begin(), size_, x);
    return size <= 1;
}

} // namespace odewire::linear
