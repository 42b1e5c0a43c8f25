#include "solve/methods/bdf_history.hpp"

#include <algorithm>
#include <cmath>

#include "platform/processor.hpp"
#include "solve/base/vectors.hpp"
#include "solve/methods/newton_basis.hpp"

namespace odewire::solve {
namespace {

/// The error constant with equal steps. It is what a step adds to the global error (Hairer, Norsett
/// and Wanner, Solving ODEs I, III.2). The error at the step's own end is up to 2.3 times less, but
/// the later steps extrapolate it.
double steady_constant(std::size_t order) {
    return 1 / static_cast<double>(order + 1);
}

template <std::size_t order = BdfHistory::highest_order, class Work>
[[gnu::always_inline]] inline void choose_order(std::size_t wanted, const Work& work) {
    if (wanted == order) {
        work(std::integral_constant<std::size_t, order>{});
    } else if constexpr (order > 1) {
        choose_order<order - 1>(wanted, work);
    }
}

/// Calls `work` with the order as a constant, so that one pass over the variables can hold all of
/// their differences in registers.
template <class Work> void with_order(std::size_t order, Work work) {
    platform::run_vectorised<4>([=](auto)
                                    __attribute__((always_inline)) { choose_order(order, work); });
}

} // namespace

BdfHistory::BdfHistory(std::size_t size) : size_(size), differences_((highest_order + 1) * size) {}

void BdfHistory::start(const double* rates, double step) {
    for (std::size_t i = 0; i < size_; ++i) {
        difference(1)[i] = step * rates[i];
    }
    ages_[1] = step;
    known_ = 1;
}

void BdfHistory::predict(std::size_t order, double step, const double* y, double* prediction,
                         double* slope) {
    order_ = order;
    stretch_[0] = 1;
    next_ages_[1] = step;
    for (std::size_t j = 1; j <= std::min(known_, order + 1); ++j) {
        next_ages_[j + 1] = ages_[j] + step;
        stretch_[j] = stretch_[j - 1] * (next_ages_[j] / ages_[j]);
    }
    Coefficients in_slope{};
    shift_ = 0;
    for (std::size_t j = 1; j <= order; ++j) {
        shift_ += 1 / next_ages_[j];
        in_slope[j] = stretch_[j] * shift_;
    }
    shift_ *= is_starting() ? 2 : 1;
    with_order(
        order, [ =, this, in_value = stretch_ ](auto last) __attribute__((always_inline)) {
#pragma omp simd
            for (std::size_t i = 0; i < size_; ++i) {
                double change = 0;
                double rate = 0;
#pragma GCC unroll 5
                for (std::size_t j = last; j > 0; --j) {
                    change += in_value[j] * difference(j)[i];
                    rate += in_slope[j] * difference(j)[i];
                }
                prediction[i] = y[i] + change;
                slope[i] = rate;
            }
        });
}

// After a sharp cut of the step the formula's own constant is tiny, but it relies on a smoothness
// that the cut has put in doubt.
double BdfHistory::error_constant() const {
    return is_starting()
               ? 1
               : std::max(next_ages_[1] / next_ages_[order_ + 1], steady_constant(order_));
}

void BdfHistory::advance(const double* correction) {
    ages_ = next_ages_;
    if (is_starting()) { // As if its parabola had been followed for two steps.
        for (std::size_t i = 0; i < size_; ++i) {
            difference(1)[i] += correction[i];
            difference(2)[i] = 2 * correction[i];
        }
        order_ = known_ = 2;
        return;
    }
    // The highest difference is meaningless if the one below it was not known.
    known_ = std::min({known_ + 1, order_ + 2, highest_order + 1});
    with_order(
        order_, [ =, this, stretch = stretch_ ](auto last) __attribute__((always_inline)) {
#pragma omp simd
            for (std::size_t i = 0; i < size_; ++i) {
                double sum = correction[i];
                if constexpr (last < highest_order) {
                    difference(last + 2)[i] = sum - stretch[last + 1] * difference(last + 1)[i];
                }
                difference(last + 1)[i] = sum;
#pragma GCC unroll 5
                for (std::size_t j = last; j > 0; --j) {
                    sum += stretch[j] * difference(j)[i];
                    difference(j)[i] = sum;
                }
            }
        });
}

double BdfHistory::steady_error(std::size_t order, const double* weights) const {
    double scale = steady_constant(order);
    for (std::size_t j = 2; j <= order + 1; ++j) {
        scale *= static_cast<double>(j) * ages_[1] / ages_[j];
    }
    const double error = scale * weighted_norm(size_, difference(order + 1), weights);
    return error * error;
}

void BdfHistory::interpolate(const double* y, Polynomial& polynomial) const {
    const auto basis = newton_basis<highest_order>(ages_, order_);
    polynomial.reshape(size_, order_);
    std::copy_n(y, size_, polynomial[0]);
    for (std::size_t power = 1; power <= order_; ++power) {
        std::array<Term<double, const double*>, highest_order> terms{};
        std::size_t count = 0;
        for (std::size_t j = order_; j >= power; --j) {
            terms[count++] = {basis[j][power], difference(j)};
        }
        combine(size_, polynomial[power], nullptr, std::span(terms).first(count));
    }
}

} // namespace odewire::solve
