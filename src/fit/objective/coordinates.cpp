#include "fit/objective/coordinates.hpp"

#include <algorithm>

namespace odewire::fit {
namespace {

constexpr double knee_below_start = 1e-3;
/// Some 87 decades: the square of a slope must still be a number.
constexpr double farthest = 200;

} // namespace

Coordinate::Coordinate(const Parameter& parameter) : parameter_(&parameter) {
    if (parameter.low <= 0 && parameter.scale == Scale::linear) {
        const double width = parameter.high - parameter.low;
        knee_ = std::isnormal(parameter.start) ? knee_below_start * std::abs(parameter.start)
                : std::isnormal(width)         ? std::min(knee_below_start * width, 1.0)
                                               : 1;
    }
    low_ = std::max(of(parameter.low), -farthest);
    high_ = std::max(low_, std::min(of(parameter.high), farthest));
}

double Coordinate::of(double value) const {
    return knee_ > 0 ? std::asinh(value / knee_) : std::log(value);
}

double Coordinate::value(double z) const {
    if (z == of(parameter_->low) || z == of(parameter_->high)) {
        return z == low_ ? parameter_->low : parameter_->high;
    }
    return std::clamp(knee_ > 0 ? knee_ * std::sinh(z) : std::exp(z), parameter_->low,
                      parameter_->high);
}

double Coordinate::slope(double z) const {
    return knee_ > 0 ? knee_ * std::cosh(z) : std::exp(z);
}

Coordinates::Coordinates(const std::vector<Parameter>& parameters)
    : each_(parameters.begin(), parameters.end()) {
    for (const Coordinate& coordinate : each_) {
        box_.low.push_back(coordinate.low());
        box_.high.push_back(coordinate.high());
    }
}

Vector Coordinates::of(const Vector& values) const {
    Vector point(values.size());
    for (std::size_t k = 0; k < point.size(); ++k) {
        const double z = each_[k].of(values[k]);
        point[k] = std::isnan(z) ? box_.low[k] : std::clamp(z, box_.low[k], box_.high[k]);
    }
    return point;
}

Vector Coordinates::values(const Vector& point) const {
    Vector values(point.size());
    for (std::size_t k = 0; k < point.size(); ++k) {
        values[k] = each_[k].value(point[k]);
    }
    return values;
}

void Coordinates::pull_back(const Vector& point, Quadratic& quadratic) const {
    Vector slopes(point.size());
    for (std::size_t k = 0; k < point.size(); ++k) {
        slopes[k] = each_[k].slope(point[k]);
        quadratic.gradient[k] *= slopes[k];
    }
    for (std::size_t i = 0; i < point.size(); ++i) {
        for (std::size_t j = 0; j < point.size(); ++j) {
            quadratic.curvature(i, j) *= slopes[i] * slopes[j];
        }
    }
}

} // namespace odewire::fit
