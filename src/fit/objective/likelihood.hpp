// From predictions to the likelihood, its gradient and a model of its curvature.
#pragma once

#include "fit/base/descent.hpp"
#include "fit/objective/predict.hpp"

namespace odewire::fit {

/// One prediction against its measurement.
struct Misfit {
    /// `factor` multiplies the noise. Throws SolveError, naming the row, if there is no likelihood.
    Misfit(const Observable& observable, const Measurement& measurement,
           const Prediction& prediction, double factor = 1);

    /// The derivatives of this measurement's negative log-likelihood.
    double by_value() const { return pull * residual_per_value; }
    double by_noise() const { return (1 - pull * residual) / noise; }

    double noise;
    double residual;           ///< In widths of the noise.
    double residual_per_value; ///< d residual / d prediction.
    double pull;               ///< d nllh / d residual.
};

enum class Curvature {
    none,
    for_steps,  ///< Gauss and Newton's, on the residuals and the logarithms of the noise.
    information ///< Fisher's, with the unknown factors of the noise estimated too.
};

struct Score {
    Quadratic nllh;       ///< By the linear values of the parameters.
    double rss = 0;       ///< Before the unknown factors of the noise.
    Vector noise_factors; ///< The likeliest, for each group.
};

/// The likeliest factor of a group's noise is at least `accuracy` of its measurements' size, since
/// residuals beneath the error of the runs tell nothing. Variances are multiplied by `inflation`.
Score score(const Problem& problem, const Predictions& predictions, Curvature curvature,
            double accuracy, double inflation = 1);

/// Adds the negative logarithm of the priors, and of its derivatives those that have room.
void add_priors(const std::vector<Parameter>& parameters, const Vector& values, Quadratic& sum);

} // namespace odewire::fit
