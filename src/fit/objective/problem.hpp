// What is fitted, whether it came from a model and a table or from PEtab.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fit/base/distributions.hpp"
#include "fit/base/formulas.hpp"
#include "odewire/fit.hpp"
#include "run/compiled.hpp"

namespace odewire::fit {

using Vector = std::vector<double>;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double no_number = std::numeric_limits<double>::quiet_NaN();
constexpr double rounding = std::numeric_limits<double>::epsilon();

/// Values and bounds are linear. The scale only says how the public API states them.
struct Parameter {
    std::string name;
    double start = no_number;
    double low = -infinity;
    double high = infinity;
    Scale scale = Scale::linear;
    std::optional<Prior> prior{};
    std::optional<Prior> start_prior{}; ///< Where further starts are drawn from.
};

struct Observable {
    std::string name;
    /// The prediction, and the width of its noise on `scale`.
    Formulas formulas;
    Scale scale = Scale::linear;
    bool laplace = false;
    /// The noise of a group's observables has one unknown factor.
    std::optional<std::size_t> noise_group{};
    /// How many of a measurement's numbers the prediction reads. The rest are the noise's.
    std::size_t own_numbers = 0;
};

struct Measurement {
    std::size_t observable = 0;
    std::size_t experiment = 0;
    double time = 0; ///< Infinite at the steady state.
    double value = 0;
    Vector numbers{};    ///< Its observable's `number_bank`.
    std::string place{}; ///< The file and row, for messages.
};

/// A stretch of an experiment that one run covers. Experiments may share those that they start
/// with.
struct Period {
    std::string name; ///< For messages; empty if it is the only one.
    std::shared_ptr<const run::Compiled> compiled;
    std::shared_ptr<const run::Columns> columns{};
    double from = 0; ///< At the starting values. Runs follow the model unless `start` sets it.
    /// The earlier period whose last row `start` reads.
    std::optional<std::size_t> before{};
    /// Where it ends if another follows. Infinity is its steady state.
    std::optional<double> to{};
    /// The starting values that are not the model's defaults, and where each goes.
    Formulas start{};
    std::vector<std::size_t> slots{};
    std::vector<std::size_t> measurements{};

    // `complete` fills in the rest.
    std::vector<std::uint32_t> directions{}; ///< The parameters that reach it, in order.
    std::size_t depth = 0;                   ///< The number of periods before it.
};

/// Rows of text under a header.
using TextTable = std::vector<std::vector<std::string>>;

struct Problem {
    std::vector<Parameter> parameters;
    std::vector<Observable> observables;
    std::vector<Measurement> measurements;
    std::vector<Period> periods;
    std::vector<std::string> experiments; ///< Their names.
    std::size_t noise_groups = 0;
    FitOptions options;
    std::vector<std::string> warnings;
    std::vector<std::string> files;

    /// The text of the model with these values of the parameters in place.
    std::function<std::string(const Vector&)> model_text;
    /// PEtab's own tables, if it came from there. The first has a row for each measurement.
    TextTable measurement_table;
    TextTable parameter_table;
};

/// The parameters' values at a point, whose numbers are on their scales, and the reverse.
Vector values_at(const Problem& problem, std::span<const double> point);
Vector point_of(const Problem& problem, const Vector& values);

/// Throws ModelError for a start outside its bounds, and for more parameters than data.
void check_can_fit(const Problem& problem);

/// Sorts each period's measurements by time, and finds its directions and depth.
void complete(Problem& problem);

/// One member of each parameter.
inline Vector each(const std::vector<Parameter>& parameters, double Parameter::*member) {
    Vector values;
    values.reserve(parameters.size());
    for (const Parameter& parameter : parameters) {
        values.push_back(parameter.*member);
    }
    return values;
}

} // namespace odewire::fit
