#include "solve/methods/bdf_newton.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "platform/processor.hpp"
#include "solve/base/vectors.hpp"
#include "solve/methods/bdf_history.hpp"

namespace odewire::solve {
namespace {

constexpr int most_newton_iterations = 4;
/// The ratio of one change to the one before, beyond which the iteration has failed.
constexpr double worst_contraction = 0.7;
/// A single iteration is trusted only while the contraction is expected to stay below this.
constexpr double trusted_contraction = 0.15;
constexpr double most_unchecked_steps = 10;
/// A change that owes less than this to the Jacobian, in tolerances, is safe even if that is wrong.
constexpr double harmless_reliance = 3;
/// What an iterative solve may leave, of the error that Newton's method may.
constexpr double linear_share = 0.25;

constexpr double oldest_jacobian = 50;
/// A Jacobian from a transient says little about the long steps after it.
constexpr double most_growth_on_one_jacobian = 100;
constexpr double largest_mismatch = 0.2;
constexpr double price_factor = 2;
/// In multiply-adds: the call, and the wait for its divisions.
constexpr double factor_overhead = 100;
constexpr double mismatch_waste = 5;

/// The contraction that factors made for another shift allow. Scaling each change by
/// 2 / (1 + ratio) shares it evenly between the stiff and the slow components (Brenan, Campbell and
/// Petzold, Numerical Solution of Initial-Value Problems in DAEs, 5.2).
double mismatch(double shift, double factored_shift) {
    return std::abs((shift - factored_shift) / (shift + factored_shift));
}

template <class Work> void for_each_variable(std::size_t size, Work work) {
    platform::run_vectorised<4>([=](auto) __attribute__((always_inline)) {
#pragma omp simd
        for (std::size_t i = 0; i < size; ++i) {
            work(i);
        }
    });
}

} // namespace

BdfNewton::BdfNewton(Workspace& workspace)
    : w_(workspace), first_rates_(w_.size), first_residual_(w_.size), residual_(w_.size),
      change_(w_.size), correction_(w_.size), weights_(w_.size), prediction_(w_.size) {}

void BdfNewton::restart() {
    const Linearisation& linear = w_.dynamics().linearisation();
    const double iteration = w_.dynamics().rate_cost() + linear.plan.solve_cost() +
                             4 * static_cast<double>(w_.size) + 50;
    factor_price_ = price_factor * (linear.plan.factor_cost() + factor_overhead) / iteration;
    jacobian_price_ = factor_price_ + price_factor * linear.cost / iteration;
    solves_are_cheap_ = linear.plan.solve_cost() < iteration / 10;
    jacobian_shift_ = 0;
    ageing_ = 1;
}

void BdfNewton::advance(double step_ratio) {
    ++age_;
    ++unchecked_;
    ageing_ *= std::max(step_ratio, 1.0);
}

bool BdfNewton::jacobian_is_due(double shift) const {
    return jacobian_shift_ == 0 || wasted_by_jacobian_ > jacobian_price_ ||
           age_ > std::max(oldest_jacobian, 4 * jacobian_price_) ||
           jacobian_shift_ / shift > most_growth_on_one_jacobian;
}

bool BdfNewton::factors_are_due(double shift) const {
    const double gap = mismatch(shift, factored_shift_);
    return gap > largest_mismatch || wasted_by_factors_ + mismatch_waste * gap > factor_price_;
}

bool BdfNewton::solve(const double* slope, double shift, double tolerance) {
    const double end = w_.time() + w_.step();
    std::copy_n(w_.next.y, w_.size, prediction_.begin());
    w_.right_side(end, w_.next.y, first_rates_.data());
    for (bool renew = jacobian_is_due(shift);; renew = true) {
        if (renew) {
            w_.matrix.linearise(end, prediction_.data());
            jacobian_shift_ = shift;
            wasted_by_jacobian_ = 0;
            age_ = 0;
        }
        if (renew || factors_are_due(shift)) {
            factored_shift_ = w_.matrix.factor(shift) ? shift : 0;
            wasted_by_factors_ = 0;
        }
        if (factored_shift_ != 0 && iterate(slope, shift, tolerance, renew)) {
            return true;
        }
        if (renew) {
            jacobian_shift_ = 0; // It was taken at a point that the solution may never come near.
            return false;
        }
        if (!std::all_of(first_rates_.begin(), first_rates_.end(),
                         [](double rate) { return std::isfinite(rate); })) {
            return false;
        }
    }
}

bool BdfNewton::iterate(const double* slope, double shift, double tolerance, bool fresh) {
    const double gap = mismatch(shift, factored_shift_);
    const double scale = 2 * factored_shift_ / (shift + factored_shift_);
    const double age = age_ + 1;
    for_each_variable(
        w_.size, [=, this](std::size_t i) { first_residual_[i] = first_rates_[i] - slope[i]; });
    for (const Id i : w_.dynamics().algebraic()) {
        first_residual_[i] = first_rates_[i];
    }
    w_.matrix.solve(first_residual_.data(), change_.data(), linear_share * tolerance);
    double size = update(scale, true);
    if (!std::isfinite(size)) {
        return false;
    }
    const double expected = gap + ageing_ * age;
    const bool trusted = expected < trusted_contraction && size * expected < tolerance &&
                         unchecked_ < most_unchecked_steps;
    const std::span<const Id> algebraic = w_.dynamics().algebraic();
    if (trusted &&
        (fresh || (algebraic.empty() && reliance_on_jacobian(shift) < harmless_reliance))) {
        return true;
    }

    for (int iteration = 1; iteration < most_newton_iterations; ++iteration) {
        w_.right_side(w_.time() + w_.step(), w_.next.y, change_.data());
        for_each_variable(w_.size, [=, this](std::size_t i) {
            residual_[i] = change_[i] - (slope[i] + shift * correction_[i]);
        });
        for (const Id i : algebraic) {
            residual_[i] = change_[i];
        }
        if (iteration == 1 && !fresh && is_stuck(shift)) {
            return false;
        }
        if (trusted && !solves_are_cheap_) {
            return true;
        }
        w_.matrix.solve(residual_.data(), change_.data(), linear_share * tolerance);
        const double previous = std::exchange(size, update(scale, false));
        const double contraction = size == 0 ? 0 : size / previous;
        if (!(contraction < worst_contraction)) {
            // Rounding errors do not contract.
            return size < 1e-3 * tolerance || size * w_.rtol() < 1e-15;
        }
        if (iteration == 1) {
            const double from_age = std::max(contraction - gap, contraction / 4);
            ageing_ = std::max(from_age / age, std::min(ageing_, 0.1 / age) / 4);
            unchecked_ = 0;
        }
        const double by_factors = gap / std::max({contraction, gap, 1e-9});
        wasted_by_factors_ += by_factors;
        wasted_by_jacobian_ += (1 - by_factors) * std::min(contraction * 100, 1.0);
        if (size * contraction < tolerance * (1 - contraction)) {
            return true;
        }
    }
    return false;
}

/// Applies the change, and returns its size.
double BdfNewton::update(double scale, bool first) {
    double* y = w_.next.y;
    if (first) {
        for_each_variable(w_.size, [=, this, rtol = w_.rtol()](std::size_t i) {
            correction_[i] = scale * change_[i];
            y[i] = prediction_[i] + correction_[i];
            const double from = std::abs(w_.now.y[i]);
            const double to = std::abs(y[i]);
            weights_[i] = 1 / (w_.now.atol[i] + rtol * (from < to ? to : from));
        });
    } else {
        for_each_variable(w_.size, [=, this](std::size_t i) {
            correction_[i] += scale * change_[i];
            y[i] = prediction_[i] + correction_[i];
        });
    }
    return scale * weighted_norm(w_.size, change_.data(), weights_.data());
}

/// How far the first change is from the one that a Jacobian of zero would have made.
double BdfNewton::reliance_on_jacobian(double shift) {
    const double step = 1 / shift;
    for_each_variable(w_.size, [=, this](std::size_t i) {
        change_[i] = step * first_residual_[i] - correction_[i];
    });
    return weighted_norm(w_.size, change_.data(), weights_.data());
}

// A Jacobian that is far stiffer than the system now is makes a variable's changes so small that
// they look converged. What gives it away is a residual that matters and has not moved.
bool BdfNewton::is_stuck(double shift) const {
    return platform::run_vectorised<4>([ =, this ](auto) __attribute__((always_inline)) {
        // The more variables there are, the closer one of them comes by chance.
        const double unmoved = 0.1 / static_cast<double>(w_.size);
        const double rate = std::abs(shift);
        std::uint64_t stuck = 0;
#pragma omp simd reduction(| : stuck)
        for (std::size_t i = 0; i < w_.size; ++i) {
            const double left = std::abs(residual_[i]);
            const bool moved = std::abs(residual_[i] - first_residual_[i]) > unmoved * left;
            const bool harmless = left * weights_[i] <= rate;
            stuck |= moved || harmless ? 0 : 1; // Neither holds of a residual that is not finite.
        }
        // An algebraic residual is no rate, so only its having moved can vouch for it.
        for (const Id i : w_.dynamics().algebraic()) {
            stuck |= std::abs(residual_[i] - first_residual_[i]) >= unmoved * std::abs(residual_[i])
                         ? 0
                         : 1;
        }
        return stuck != 0;
    });
}

} // namespace odewire::solve
