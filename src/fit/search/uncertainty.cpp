#include "fit/search/uncertainty.hpp"

#include <algorithm>

#include "fit/objective/objective.hpp"

namespace odewire::fit {
namespace {

/// Of the information scaled to a unit diagonal. It is the square of a slope that is a hundred
/// times the error of the slopes themselves.
constexpr double least_information = 1e-12;
constexpr double sharp_rtol = 1e-9;
/// A parameter has no effect if doubling it would move the predictions by less than this part.
constexpr double least_effect = 1e-11;

Square information_of(const Problem& problem, const Vector& values, const Predictions& predictions,
                      double inflation) {
    Quadratic sum = score(problem, predictions, Curvature::information, rounding, inflation).nllh;
    add_priors(problem.parameters, values, sum);
    return std::move(sum.curvature);
}

/// A slope that is all rounding must not be scaled up to pass for an effect.
std::vector<bool> have_effect(const Problem& problem, const Vector& values,
                              const Predictions& predictions) {
    std::vector<bool> found(values.size());
    for (const Prediction& prediction : predictions.each) {
        for (const auto [k, value, noise] : prediction.slopes) {
            const double size =
                std::max(std::abs(values[k]), std::abs(problem.parameters[k].start));
            found[k] = found[k] || size == 0 ||
                       size * std::abs(value) > least_effect * std::abs(prediction.value) ||
                       size * std::abs(noise) > least_effect * prediction.noise;
        }
    }
    for (std::size_t k = 0; k < values.size(); ++k) {
        const auto& prior = problem.parameters[k].prior;
        found[k] = found[k] || (prior && prior->penalty(values[k]).curvature > 0);
    }
    return found;
}

/// Gauss and Jordan's elimination, after which each direction has a parameter that no other has.
void separate(std::vector<Vector>& directions) {
    for (Vector& pivot_row : directions) {
        const auto by_size = [](double a, double b) { return std::abs(a) < std::abs(b); };
        const auto pivot = static_cast<std::size_t>(
            std::max_element(pivot_row.begin(), pivot_row.end(), by_size) - pivot_row.begin());
        for (Vector& row : directions) {
            const double factor = &row == &pivot_row ? 0 : row[pivot] / pivot_row[pivot];
            for (std::size_t k = 0; factor != 0 && k < row.size(); ++k) {
                row[k] -= factor * pivot_row[k];
            }
        }
    }
}

/// Fills in the covariance, and what is free.
void invert(Square information, const std::vector<bool>& has_effect, Uncertainty& result) {
    const std::size_t size = information.size();
    Vector units(size);
    for (std::size_t k = 0; k < size; ++k) {
        units[k] = has_effect[k] && information(k, k) > 0 ? 1 / std::sqrt(information(k, k)) : 0;
    }
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = 0; j < size; ++j) {
            information(i, j) = information(i, j) * units[i] * units[j];
        }
    }
    const Spectrum spectrum = spectrum_of(information);
    result.covariance = Square(size);
    result.free_directions.clear();
    Vector fixed_variance(size);
    Vector free_variance(size); // At least, had the free directions the least information.
    for (std::size_t e = 0; e < size; ++e) {
        const auto v = spectrum.vectors.row(e);
        const bool free = spectrum.values[e] < least_information;
        for (std::size_t i = 0; i < size; ++i) {
            const double part = v[i] / std::max(spectrum.values[e], least_information);
            (free ? free_variance : fixed_variance)[i] += part * v[i];
            for (std::size_t j = 0; !free && j < size; ++j) {
                result.covariance(i, j) += units[i] * part * v[j] * units[j];
            }
        }
        if (free) {
            result.free_directions.emplace_back(v.begin(), v.end());
        }
    }
    separate(result.free_directions);
    result.identifiable.resize(size);
    for (std::size_t k = 0; k < size; ++k) {
        result.identifiable[k] = free_variance[k] < fixed_variance[k];
    }
    for (Vector& direction : result.free_directions) {
        constexpr double least_share = 1e-4;
        const double length = std::sqrt(dot(direction, direction));
        for (std::size_t k = 0; k < size; ++k) {
            const bool counts =
                !result.identifiable[k] && std::abs(direction[k]) > least_share * length;
            direction[k] *= !counts ? 0 : units[k] > 0 ? units[k] : 1;
        }
    }
}

} // namespace

double Uncertainty::interval_factor() const {
    return freedom == 0U ? no_number : fit::interval_factor(freedom.value_or(0));
}

Uncertainty uncertainty_at(const Problem& problem, const Vector& values, Watch& watch) {
    Effort effort{problem.options.run, threads_of(problem)};
    effort.run.rtol = std::min(effort.run.rtol, sharp_rtol);
    Uncertainty result;
    try {
        result.predictions = predict(problem, values, Detail::slopes, effort, watch);
    } catch (const SolveError&) { // A fit that ends at the edge of what can be solved is kept.
        effort.run = problem.options.run;
        result.predictions = predict(problem, values, Detail::slopes, effort, watch);
    }
    result.score = score(problem, result.predictions, Curvature::none, rounding);
    const std::vector<bool> has_effect = have_effect(problem, values, result.predictions);
    invert(information_of(problem, values, result.predictions, 1), has_effect, result);
    if (problem.noise_groups > 0) {
        const std::size_t count = problem.measurements.size();
        const std::size_t fixed = std::min(count, values.size() - result.free_directions.size());
        result.freedom = count - fixed;
        const double inflation = static_cast<double>(count) /
                                 static_cast<double>(std::max<std::size_t>(count - fixed, 1));
        invert(information_of(problem, values, result.predictions, inflation), has_effect, result);
    }
    return result;
}

} // namespace odewire::fit
