#include "solve/methods/adams_history.hpp"

#include <algorithm>
#include <cmath>

#include "solve/base/vectors.hpp"
#include "solve/methods/newton_basis.hpp"

namespace odewire::solve {
namespace {

using AdamsTerms = std::array<Term<double, const double*>, Polynomial::most_coefficients>;
using ByOrder = std::array<double, AdamsHistory::highest_order + 1>;

/// 1, 1/2, 1/3 and so on: the means of the powers of s over a step.
constexpr ByOrder means_of_powers = [] {
    ByOrder means{};
    for (std::size_t j = 0; j < means.size(); ++j) {
        means[j] = 1 / static_cast<double>(j + 1);
    }
    return means;
}();

/// The sizes of the implicit formulas' error constants with equal steps (Solving ODEs I, III.1).
constexpr ByOrder moulton_constants = [] {
    ByOrder constants{1};
    for (std::size_t j = 1; j < constants.size(); ++j) {
        constants[j] = means_of_powers[j];
        for (std::size_t i = 1; i < j; ++i) {
            constants[j] -= constants[i] * means_of_powers[j - i];
        }
    }
    return constants;
}();

} // namespace

AdamsHistory::AdamsHistory(std::size_t size)
    : size_(size), differences_((highest_order + 1) * size) {}

double* AdamsHistory::start() {
    known_ = 1;
    return difference(0);
}

void AdamsHistory::predict(std::size_t order, double step, const double* y, double* prediction,
                           double* rates) {
    order_ = order;
    stretch_[0] = integrals_[0] = 1;
    ages_after_[1] = step;
    for (std::size_t j = 1; j < std::min(known_, order + 1); ++j) {
        ages_after_[j + 1] = ages_[j] + step;
        stretch_[j] = stretch_[j - 1] * (ages_after_[j] / ages_[j]);
    }
    ByOrder moments = means_of_powers;
    for (std::size_t j = 1; j <= order; ++j) {
        const double share = step / ages_after_[j];
        for (std::size_t q = 0; q + j <= order; ++q) {
            moments[q] -= share * moments[q + 1];
        }
        integrals_[j] = moments[0];
    }
    AdamsTerms terms; // The smallest come first.
    for (std::size_t j = 0; j < order; ++j) {
        terms[order - 1 - j] = {stretch_[j], difference(j)};
    }
    combine(size_, rates, nullptr, {terms.data(), order});
    for (std::size_t j = 0; j < order; ++j) {
        terms[order - 1 - j].weight *= step * integrals_[j];
    }
    combine(size_, prediction, y, {terms.data(), order});
}

double AdamsHistory::error_share(double surprise, const double* weights) const {
    // Differences that grow with the order tell of a jump, of which the formula knows nothing.
    const std::size_t last = order_ - 1;
    if (last > 0 &&
        surprise > 2 * stretch_[last] * weighted_norm(size_, difference(last), weights)) {
        return 1;
    }
    return std::max(integrals_[last] - integrals_[order_], moulton_constants[order_]) /
           integrals_[order_];
}

void AdamsHistory::advance(const double* surprise) {
    const auto add = [&](double* sum, const double* base, double weight, const double* vector) {
        const Term<double, const double*> term{weight, vector};
        combine(size_, sum, base, {&term, 1});
    };
    ages_ = ages_after_;
    const bool knows_more = known_ > order_ && order_ < highest_order;
    if (knows_more) {
        add(difference(order_ + 1), surprise, -stretch_[order_], difference(order_));
    }
    known_ = order_ + (knows_more ? 2 : 1);
    std::copy_n(surprise, size_, difference(order_));
    for (std::size_t j = order_; j-- > 0;) {
        add(difference(j), difference(j + 1), stretch_[j], difference(j));
    }
}

double AdamsHistory::steady_error(std::size_t order, const double* weights) const {
    double equal_ages = moulton_constants[order] * last_step();
    for (std::size_t j = 2; j <= order; ++j) {
        equal_ages *= static_cast<double>(j) * ages_[1] / ages_[j];
    }
    return equal_ages * weighted_norm(size_, difference(order), weights);
}

void AdamsHistory::interpolate(const double* y, Polynomial& polynomial) const {
    const auto basis = newton_basis<highest_order>(ages_, order_);
    polynomial.reshape(size_, order_ + 1);
    std::copy_n(y, size_, polynomial[0]);
    for (std::size_t power = 0; power <= order_; ++power) {
        AdamsTerms terms;
        std::size_t count = 0;
        for (std::size_t j = order_ + 1; j-- > power;) {
            terms[count++] = {ages_[1] * means_of_powers[power] * basis[j][power], difference(j)};
        }
        combine(size_, polynomial[power + 1], nullptr, {terms.data(), count});
    }
}

} // namespace odewire::solve
