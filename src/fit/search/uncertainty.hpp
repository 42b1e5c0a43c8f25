// What the data leave open about the parameters, from Fisher's information at one point.
#pragma once

#include "fit/objective/likelihood.hpp"

namespace odewire::fit {

struct Uncertainty {
    Predictions predictions;
    Score score;
    /// Over the combinations that the data fix. It is right for any quantity that they fix.
    Square covariance;
    std::vector<bool> identifiable;
    /// Changes of the parameters that leave the fit as it is, each in as few of them as may be.
    std::vector<Vector> free_directions;
    /// Measurements less fixed combinations, where the size of the noise is estimated from them.
    std::optional<std::size_t> freedom;

    /// The half-width of a 95% interval in standard errors; NaN if the noise cannot be told.
    double interval_factor() const;
};

Uncertainty uncertainty_at(const Problem& problem, const Vector& values, Watch& watch);

} // namespace odewire::fit
