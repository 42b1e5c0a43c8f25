#include "fit/search/outcome.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "text/arrange.hpp"
#include "text/number.hpp"

namespace odewire::fit {
namespace {

constexpr double strong_correlation = 0.95;
constexpr std::size_t most_pairs_named = 6;

/// What the data fix of two parameters that are free to move by `da` and `db` together.
std::string fixed_combination(const Estimate& a, double da, const Estimate& b, double db) {
    const auto alike = [](double x, double y) { return std::abs(x - y) < 1e-3 * std::abs(x + y); };
    std::vector<std::string> found;
    const auto consider = [&](bool fits, const char* sign, double value) {
        if (fits) {
            found.push_back(a.name + sign + b.name + " = " + text::rounded(value));
        }
    };
    consider(alike(da, -db), " + ", a.value + b.value);
    consider(alike(da, db), " - ", a.value - b.value);
    consider(alike(da * b.value, -db * a.value), "*", a.value * b.value);
    consider(alike(da * b.value, db * a.value), "/", a.value / b.value);
    // Where the two are of one size, a sum and a product have the same tangent.
    return found.size() > 1 ? "one combination, such as " + found[0] + " or " + found[1]
                            : (found.empty() ? "" : found[0]);
}

std::string note_on_free(const std::vector<Estimate>& estimates, const Vector& direction) {
    std::vector<std::size_t> members;
    std::vector<std::string> names;
    for (std::size_t k = 0; k < direction.size(); ++k) {
        if (direction[k] != 0) {
            members.push_back(k);
            names.push_back(estimates[k].name);
        }
    }
    if (members.size() < 2) {
        return members.empty() ? "" : names[0] + " is unidentifiable: it has no effect on the fit.";
    }
    const std::string lead = text::listed(names) + " are unidentifiable: ";
    if (const std::string fixed = fixed_combination(estimates[members[0]], direction[members[0]],
                                                    estimates[members[1]], direction[members[1]]);
        members.size() == 2 && !fixed.empty()) {
        return lead + "the data fix only " + fixed + ".";
    }
    const bool relative =
        std::ranges::all_of(members, [&](std::size_t k) { return estimates[k].value != 0; });
    const auto change = [&](std::size_t k) {
        return direction[k] / (relative ? estimates[k].value : 1);
    };
    std::vector<std::string> changes;
    changes.reserve(members.size());
    for (const std::size_t k : members) {
        changes.push_back(
            fmt::format("{:+.3g}{}", change(k) / change(members[0]), relative ? "%" : ""));
    }
    return lead + "the fit stays as it is when they change together, in the proportions " +
           text::listed(changes) + ".";
}

std::string note_on_correlations(const Fit& fit) {
    const std::size_t size = fit.estimates.size();
    std::vector<std::pair<double, std::string>> pairs;
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = i + 1; j < size; ++j) {
            if (const double r = fit.correlations[i * size + j]; std::abs(r) > strong_correlation) {
                pairs.emplace_back(-std::abs(r),
                                   fmt::format("{} with {} ({:.3f})", fit.estimates[i].name,
                                               fit.estimates[j].name, r));
            }
        }
    }
    std::ranges::sort(pairs);
    std::vector<std::string> named;
    named.reserve(pairs.size());
    for (const auto& pair : pairs) {
        named.push_back(pair.second);
    }
    return named.empty() ? ""
                         : "Strongly correlated: " + text::listed(named, most_pairs_named) + ".";
}

void add_notes(Fit& fit, const Uncertainty& uncertainty) {
    if (uncertainty.freedom == 0U) {
        fit.notes.emplace_back("There are no standard errors: with as many parameters as "
                               "measurements, nothing tells the size of the noise.");
    }
    for (const Vector& direction : uncertainty.free_directions) {
        fit.notes.push_back(note_on_free(fit.estimates, direction));
    }
    std::vector<std::string> bounded;
    for (const Estimate& estimate : fit.estimates) {
        if (estimate.at_bound) {
            bounded.push_back(estimate.name);
        }
    }
    if (!bounded.empty()) {
        fit.notes.push_back(
            "At a bound, where a standard error is only a guide: " + text::listed(bounded) + ".");
    }
    fit.notes.push_back(note_on_correlations(fit));
    std::erase(fit.notes, "");
}

/// The interval is symmetric on the parameter's scale, and ends at its bounds.
void set_interval(Estimate& estimate, const Parameter& parameter, double factor) {
    const double centre = to_scale(parameter.scale, estimate.value);
    const double half = factor * estimate.standard_error / unit_of(parameter.scale, estimate.value);
    estimate.low = std::max(from_scale(parameter.scale, centre - half), parameter.low);
    estimate.high = std::min(from_scale(parameter.scale, centre + half), parameter.high);
}

} // namespace

void set_values(Fit& fit, const Problem& problem, const Vector& values) {
    fit.point = point_of(problem, values);
    for (const Parameter& parameter : problem.parameters) {
        const double value = values[fit.estimates.size()];
        fit.estimates.push_back({.name = parameter.name,
                                 .value = value,
                                 .at_bound = value <= parameter.low || value >= parameter.high});
    }
}

void set_uncertainty(Fit& fit, const Problem& problem, const Uncertainty& uncertainty) {
    const std::size_t size = fit.estimates.size();
    const double factor = uncertainty.interval_factor();
    for (std::size_t k = 0; k < size; ++k) {
        Estimate& estimate = fit.estimates[k];
        estimate.identifiable = uncertainty.identifiable[k];
        if (estimate.identifiable && !std::isnan(factor)) {
            estimate.standard_error = std::sqrt(uncertainty.covariance(k, k));
            set_interval(estimate, problem.parameters[k], factor);
        }
        if (const auto& prior = problem.parameters[k].prior) {
            fit.log_prior -= prior->penalty(estimate.value).value;
        }
    }
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = 0; j < size; ++j) {
            fit.correlations.push_back(uncertainty.covariance(i, j) /
                                       fit.estimates[i].standard_error /
                                       fit.estimates[j].standard_error);
        }
    }
    for (const Prediction& prediction : uncertainty.predictions.each) {
        fit.predictions.push_back(prediction.value);
    }
    fit.rss = uncertainty.score.rss;
    fit.nllh = uncertainty.score.nllh.value;
    fit.warnings = uncertainty.predictions.warnings;
    add_notes(fit, uncertainty);
}

} // namespace odewire::fit
