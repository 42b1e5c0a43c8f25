#include "fit/base/distributions.hpp"

#include <algorithm>
#include <limits>

#include "graph/op.hpp"

namespace odewire::fit {
namespace {

using std::numbers::pi;

/// Unlike std::lgamma, it writes no global sign.
double log_gamma(double x) {
    return graph::apply(graph::Op::lgamma, x);
}

/// The regularised lower incomplete gamma function, by Abramowitz and Stegun 6.5.29.
double gamma_below(double shape, double x) {
    if (x <= 0 || x > shape + 40 + 12 * std::sqrt(shape)) {
        return x <= 0 ? 0 : 1;
    }
    double sum = 0;
    double term = 1;
    for (double k = 1; sum + term > sum; ++k) {
        sum += term;
        term *= x / (shape + k);
    }
    return sum * std::exp(shape * std::log(x) - x - log_gamma(shape + 1));
}

/// P(|t| < bound), by Abramowitz and Stegun 26.7.3 and 26.7.4.
double student_within(double bound, std::size_t freedom) {
    const double angle = std::atan(bound / std::sqrt(static_cast<double>(freedom)));
    const double cosine = std::cos(angle);
    const bool odd = freedom % 2 == 1;
    double sum = 0;
    double term = odd ? cosine : 1;
    for (std::size_t k = freedom % 2; k + 2 <= freedom; k += 2) {
        sum += term;
        term *= cosine * cosine * static_cast<double>(k + 1) / static_cast<double>(k + 2);
    }
    return odd ? 2 / pi * (angle + std::sin(angle) * sum) : std::sin(angle) * sum;
}

Penalty penalty_on_scale(const Prior& prior, double x) {
    const double a = prior.a;
    const double b = prior.b;
    const double r = (x - a) / b;
    switch (prior.family) {
    case Prior::Family::uniform:
        return {a <= x && x <= b ? std::log(b - a) : std::numeric_limits<double>::infinity()};
    case Prior::Family::normal:
        return {r * r / 2 + std::log(b * std::sqrt(2 * pi)), r / b, 1 / (b * b)};
    case Prior::Family::laplace:
        return {std::abs(r) + std::log(2 * b), graph::apply(graph::Op::sign, r) / b,
                kink_curvature(r) / (b * b)};
    case Prior::Family::cauchy:
        return {std::log(pi * b * (1 + r * r)), 2 * r / (b * (1 + r * r)),
                2 / (b * b * (1 + r * r))};
    case Prior::Family::gamma:
        if (a == 1) {
            return {x / b + std::log(b), 1 / b};
        }
        return {x / b - (a - 1) * std::log(x) + a * std::log(b) + log_gamma(a), 1 / b - (a - 1) / x,
                std::abs(a - 1) / (x * x)};
    case Prior::Family::rayleigh:
        return {r * r / 2 - std::log(r / b), (r - 1 / r) / b, (1 + 1 / (r * r)) / (b * b)};
    }
    return {};
}

} // namespace

double kink_curvature(double r) {
    constexpr double narrowest = 1e-6;
    return 1 / std::max(std::abs(r), narrowest);
}

Penalty Prior::penalty(double value) const {
    Penalty found = penalty_on_scale(*this, to_scale(scale, value));
    const double unit = unit_of(scale, value);
    found = {found.value + std::log(mass), found.slope / unit, found.curvature / (unit * unit)};
    if (of_value && scale != Scale::linear) {
        found.value += std::log(unit);
        found.slope += 1 / value;
    }
    return found;
}

double Prior::below(double value) const {
    if (scale != Scale::linear && value <= 0) {
        return 0;
    }
    const double x = to_scale(scale, value);
    const double r = (x - a) / b;
    switch (family) {
    case Family::uniform:
        return std::clamp((x - a) / (b - a), 0.0, 1.0);
    case Family::normal:
        return std::erfc(-r / std::numbers::sqrt2) / 2;
    case Family::laplace:
        return r < 0 ? std::exp(r) / 2 : 1 - std::exp(-r) / 2;
    case Family::cauchy:
        return 0.5 + std::atan(r) / pi;
    case Family::gamma:
        return gamma_below(a, x / b);
    case Family::rayleigh:
        return r < 0 ? 0 : -std::expm1(-r * r / 2);
    }
    return 0;
}

double interval_factor(std::size_t freedom) {
    constexpr double normal_quantile = 1.959963984540054;
    constexpr double widest = 13; // With one degree of freedom it is 12.7.
    return freedom == 0 ? normal_quantile : bisect(normal_quantile, widest, 0.95, [&](double t) {
        return student_within(t, freedom);
    });
}

} // namespace odewire::fit
