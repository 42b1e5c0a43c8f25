#include "fit/objective/likelihood.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "text/number.hpp"

namespace odewire::fit {
namespace {

[[noreturn]] void refuse(const Observable& observable, const Measurement& measurement,
                         const std::string& cause) {
    throw SolveError(fmt::format("{}: '{}' {}", measurement.place, observable.name, cause),
                     measurement.time);
}

/// Calls `visit` with the observable, measurement and prediction of each that was made.
template <class Visit>
void for_each_made(const Problem& problem, const Predictions& predictions, Visit visit) {
    for (std::size_t m = 0; m < problem.measurements.size(); ++m) {
        if (predictions.each[m].made) {
            const Measurement& measurement = problem.measurements[m];
            visit(problem.observables[measurement.observable], measurement, predictions.each[m]);
        }
    }
}

struct NoiseGroup {
    double count = 0;
    double squares = 0;
    double floor = 0;
    Vector log_noise_gradient{};
};

/// Adds `weight` v vᵀ to the lower triangle, where v is zero but for the parameters of the slopes.
void add_outer(Square& sum, const std::vector<Prediction::Slope>& slopes, const Vector& v,
               double weight) {
    for (std::size_t a = 0; a < slopes.size(); ++a) {
        double* row = &sum(slopes[a].parameter, 0);
        const double factor = weight * v[a];
        for (std::size_t b = 0; factor != 0 && b <= a; ++b) {
            row[slopes[b].parameter] += factor * v[b];
        }
    }
}

void add_curvature(Square& sum, Curvature kind, const Observable& observable,
                   const Prediction& prediction, const Misfit& misfit) {
    const bool expected = kind == Curvature::information;
    Vector residual_slopes(prediction.slopes.size());
    Vector log_noise_slopes(prediction.slopes.size());
    for (std::size_t a = 0; a < prediction.slopes.size(); ++a) {
        log_noise_slopes[a] = prediction.slopes[a].noise / misfit.noise;
        residual_slopes[a] = misfit.residual_per_value * prediction.slopes[a].value -
                             (expected ? 0 : misfit.residual * log_noise_slopes[a]);
    }
    add_outer(sum, prediction.slopes, residual_slopes,
              observable.laplace && !expected ? kink_curvature(misfit.residual) : 1);
    add_outer(sum, prediction.slopes, log_noise_slopes, expected && !observable.laplace ? 2 : 1);
}

/// Fills the upper triangle, and takes out what each group's unknown factor can stand in for.
void finish_curvature(Square& sum, Curvature kind, const std::vector<NoiseGroup>& groups) {
    for (std::size_t i = 0; i < sum.size(); ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
            for (const NoiseGroup& group : groups) {
                sum(i, j) -= (kind == Curvature::information ? 2 : 1) *
                             group.log_noise_gradient[i] * group.log_noise_gradient[j] /
                             std::max(group.count, 1.0);
            }
            sum(j, i) = sum(i, j);
        }
    }
}

} // namespace

Misfit::Misfit(const Observable& observable, const Measurement& measurement,
               const Prediction& prediction, double factor)
    : noise(prediction.noise) {
    const double scaled = to_scale(observable.scale, prediction.value);
    if (!std::isfinite(scaled)) {
        refuse(observable, measurement,
               fmt::format("is {} there{}", text::rounded(prediction.value),
                           std::isfinite(prediction.value) ? ", which has no logarithm" : ""));
    }
    if (!(noise > 0) || std::isinf(noise)) {
        refuse(observable, measurement,
               fmt::format("is {} there, and its noise is {}, but must be above 0{}",
                           text::rounded(prediction.value), text::rounded(noise),
                           prediction.value == 0
                               ? "; if it is 0 in any case, leave that measurement out"
                               : ""));
    }
    residual = (scaled - to_scale(observable.scale, measurement.value)) / (factor * noise);
    residual_per_value = 1 / (factor * noise * unit_of(observable.scale, prediction.value));
    pull = observable.laplace ? graph::apply(graph::Op::sign, residual) : residual;
}

Score score(const Problem& problem, const Predictions& predictions, Curvature curvature,
            double accuracy, double inflation) {
    const std::size_t size = problem.parameters.size();
    Score result{
        {0, predictions.rest_of_gradient, Square(curvature == Curvature::none ? 0 : size)}, 0, {}};
    std::vector<NoiseGroup> groups(problem.noise_groups, {.log_noise_gradient = Vector(size)});
    for_each_made(problem, predictions, [&](const auto& observable, const auto& m, const auto& p) {
        const Misfit misfit(observable, m, p);
        result.rss += misfit.residual * misfit.residual;
        if (observable.noise_group) {
            NoiseGroup& group = groups[*observable.noise_group];
            const double reach = observable.scale == Scale::linear ? m.value / misfit.noise : 1;
            ++group.count;
            group.squares += misfit.residual * misfit.residual;
            group.floor += accuracy * accuracy * reach * reach;
        }
    });
    for (const NoiseGroup& group : groups) {
        constexpr double least_variance = 1e-200;
        const double variance = (group.squares + group.floor) / std::max(group.count, 1.0);
        result.noise_factors.push_back(std::sqrt(inflation * variance + least_variance));
        result.nllh.value += group.floor / (2 * (variance + least_variance));
    }

    Quadratic& nllh = result.nllh;
    for_each_made(problem, predictions, [&](const auto& observable, const auto& m, const auto& p) {
        const double factor =
            observable.noise_group ? result.noise_factors[*observable.noise_group] : 1;
        const Misfit misfit(observable, m, p, factor);
        const double width = factor * misfit.noise * unit_of(observable.scale, m.value);
        nllh.value += observable.laplace ? std::abs(misfit.residual) + std::log(2 * width)
                                         : misfit.residual * misfit.residual / 2 +
                                               std::log(std::sqrt(2 * std::numbers::pi) * width);
        for (const Prediction::Slope& slope : p.slopes) {
            if (!std::isfinite(slope.value + slope.noise)) {
                refuse(observable, m,
                       "has no derivative there by " + problem.parameters[slope.parameter].name);
            }
            nllh.gradient[slope.parameter] +=
                misfit.by_value() * slope.value + misfit.by_noise() * slope.noise;
            if (observable.noise_group) {
                groups[*observable.noise_group].log_noise_gradient[slope.parameter] +=
                    slope.noise / misfit.noise;
            }
        }
        if (curvature != Curvature::none) {
            add_curvature(nllh.curvature, curvature, observable, p, misfit);
        }
    });
    finish_curvature(nllh.curvature, curvature, groups);
    return result;
}

void add_priors(const std::vector<Parameter>& parameters, const Vector& values, Quadratic& sum) {
    for (std::size_t k = 0; k < parameters.size(); ++k) {
        if (const auto& prior = parameters[k].prior) {
            const Penalty penalty = prior->penalty(values[k]);
            sum.value += penalty.value;
            sum.gradient[k] += penalty.slope;
            if (sum.curvature.size() > 0) {
                sum.curvature(k, k) += penalty.curvature;
            }
        }
    }
}

} // namespace odewire::fit
