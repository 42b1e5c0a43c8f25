// The probability distributions that fits need: priors, and Student's t for intervals.
#pragma once

#include <cstddef>

#include "fit/base/scale.hpp"

namespace odewire::fit {

/// A negative logarithm of a density near a point. Its curvature is a model's, and never negative.
struct Penalty {
    double value = 0;
    double slope = 0;
    double curvature = 0;
};

/// The curvature of the parabola that touches |r| from above. Steps on it never climb.
double kink_curvature(double r);

struct Prior {
    /// `a` and `b` are a uniform's ends, a gamma's shape and scale, and else location and scale.
    enum class Family { uniform, normal, laplace, cauchy, gamma, rayleigh };

    Family family = Family::uniform;
    double a = 0;
    double b = 1;
    Scale scale = Scale::linear; ///< The family is that of the parameter on this scale.
    bool of_value = true;        ///< The density is per unit of the value, not of the scale.
    double mass = 1;             ///< The part that lies within the parameter's bounds.

    Penalty penalty(double value) const;
    /// The probability of a smaller value, if there were no bounds.
    double below(double value) const;
};

/// The half-width of a 95% interval, in standard errors. No `freedom` means a known variance.
double interval_factor(std::size_t freedom);

/// The point of a range at which a rising function meets `level`.
template <class Rising> double bisect(double low, double high, double level, Rising rising) {
    constexpr int halvings = 64;
    for (int i = 0; i < halvings; ++i) {
        const double middle = (low + high) / 2;
        (rising(middle) < level ? low : high) = middle;
    }
    return high;
}

} // namespace odewire::fit
