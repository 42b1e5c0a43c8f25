// The variables in which the search moves, where a step of 1 is a factor of about e.
#pragma once

#include "fit/base/descent.hpp"
#include "fit/objective/problem.hpp"

namespace odewire::fit {

/// The logarithm of a parameter that must stay above zero. Any other gets an inverse hyperbolic
/// sine, which is a logarithm too until far below the start, and then passes through zero.
class Coordinate {
public:
    explicit Coordinate(const Parameter& parameter);

    double of(double value) const;
    /// Exactly the parameter's bound, at either end.
    double value(double z) const;
    /// d value / d z.
    double slope(double z) const;
    double low() const { return low_; }
    double high() const { return high_; }

private:
    const Parameter* parameter_;
    double knee_ = 0; // Where the sine turns linear. 0 for a logarithm.
    double low_;
    double high_;
};

class Coordinates {
public:
    explicit Coordinates(const std::vector<Parameter>& parameters);

    const Coordinate& operator[](std::size_t k) const { return each_[k]; }
    const Box& box() const { return box_; }
    /// The nearest point of the box.
    Vector of(const Vector& values) const;
    Vector values(const Vector& point) const;
    /// Turns the derivatives by the values at `point` into derivatives by the coordinates.
    void pull_back(const Vector& point, Quadratic& quadratic) const;

private:
    std::vector<Coordinate> each_;
    Box box_;
};

} // namespace odewire::fit
