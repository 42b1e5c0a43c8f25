#include "fit/petab/parameters.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "io/cell.hpp"
#include "text/number.hpp"

namespace odewire::fit::petab {
namespace {

using Family = Prior::Family;

struct PriorKind {
    enum On { value, logarithm, parameter_scale };

    const char* name;
    Family family;
    On on = value;
    std::size_t numbers = 2;
};

/// Version 1's names, and then those that version 2 adds.
constexpr auto prior_kinds = std::to_array<PriorKind>({
    {"parameterScaleUniform", Family::uniform, PriorKind::parameter_scale},
    {"parameterScaleNormal", Family::normal, PriorKind::parameter_scale},
    {"parameterScaleLaplace", Family::laplace, PriorKind::parameter_scale},
    {"uniform", Family::uniform},
    {"normal", Family::normal},
    {"laplace", Family::laplace},
    {"logNormal", Family::normal, PriorKind::logarithm},
    {"logLaplace", Family::laplace, PriorKind::logarithm},
    {"log-normal", Family::normal, PriorKind::logarithm},
    {"log-laplace", Family::laplace, PriorKind::logarithm},
    {"log-uniform", Family::uniform, PriorKind::logarithm},
    {"cauchy", Family::cauchy},
    {"gamma", Family::gamma},
    {"chisquare", Family::gamma, PriorKind::value, 1},
    {"exponential", Family::gamma, PriorKind::value, 1},
    {"rayleigh", Family::rayleigh, PriorKind::value, 1},
});

/// As `Prior` has them.
std::pair<double, double> prior_numbers(const PriorKind& kind, const Row& row,
                                        const std::string& column) {
    Vector numbers;
    for (const std::string& part : row.list(column)) {
        numbers.push_back(io::plain_number(part).value_or(no_number));
    }
    if (numbers.size() != kind.numbers) {
        row.refuse(column,
                   fmt::format("the prior {} takes {}", kind.name,
                               kind.numbers == 1 ? "one number" : "two numbers, as in 0;1"));
    }
    const std::string_view name = kind.name;
    const double first = numbers[0];
    return name == "chisquare"     ? std::pair(first / 2, 2.0)
           : name == "exponential" ? std::pair(1.0, first)
           : name == "rayleigh"    ? std::pair(0.0, first)
           : name == "log-uniform" ? std::pair(std::log(first), std::log(numbers[1]))
                                   : std::pair(first, numbers[1]);
}

/// It is cut off at the parameter's bounds.
std::optional<Prior> read_prior(const Row& row, const std::string& kind_column,
                                const std::string& numbers_column, const Parameter& parameter) {
    if (row[kind_column].empty() && row[numbers_column].empty()) {
        return std::nullopt;
    }
    std::vector<std::string> names;
    std::ranges::transform(prior_kinds, std::back_inserter(names), &PriorKind::name);
    const PriorKind& kind = prior_kinds[row.choice(kind_column, names)];
    Prior prior{.family = kind.family,
                .scale = kind.on == PriorKind::value       ? Scale::linear
                         : kind.on == PriorKind::logarithm ? Scale::log
                                                           : parameter.scale,
                .of_value = kind.on != PriorKind::parameter_scale};
    std::tie(prior.a, prior.b) =
        kind.family == Family::uniform && row[numbers_column].empty()
            ? std::pair(to_scale(prior.scale, parameter.low), to_scale(prior.scale, parameter.high))
            : prior_numbers(kind, row, numbers_column);
    if (!std::isfinite(prior.a + prior.b) ||
        prior.b <= (kind.family == Family::uniform ? prior.a : 0) ||
        (kind.family == Family::gamma && prior.a <= 0)) {
        row.refuse(numbers_column, fmt::format("no prior {} has these numbers", kind.name));
    }
    prior.mass = prior.below(parameter.high) - prior.below(parameter.low);
    if (!(prior.mass > 0)) {
        row.refuse(numbers_column, "this prior gives no weight to any value within the bounds");
    }
    return prior;
}

/// Outside its prior's support a parameter has no posterior, so the search must not go there.
void narrow_to_prior(Parameter& parameter, const Prior& prior) {
    if (prior.family == Family::uniform) {
        if (prior.a >
            to_scale(prior.scale,
                     std::max(parameter.low, prior.scale == Scale::linear ? -infinity : 0))) {
            parameter.low = from_scale(prior.scale, prior.a);
        }
        if (prior.b < to_scale(prior.scale, parameter.high)) {
            parameter.high = from_scale(prior.scale, prior.b);
        }
    } else if (prior.scale != Scale::linear || prior.family == Family::gamma ||
               prior.family == Family::rayleigh) {
        parameter.low = std::max(parameter.low, 0.0);
    }
}

bool is_estimated(const Row& row) {
    const std::string word = io::lower_case(row.required("estimate"));
    const auto number = io::plain_number(word);
    if (word != "true" && word != "false" && number != 0.0 && number != 1.0) {
        row.refuse("estimate", "it must be 1, 0, true or false");
    }
    return word == "true" || number == 1.0;
}

/// Equal bounds leave nothing to estimate. A value outside them is refused like any such start.
bool is_pinned(const Row& row, double value) {
    const double low = row.number("lowerBound");
    return low == row.number("upperBound") && (std::isnan(value) || value == low);
}

Parameter read_estimated(const Row& row, double value, int version) {
    Parameter parameter{row.required("parameterId"), value, row.number("lowerBound"),
                        row.number("upperBound"),
                        static_cast<Scale>(row.choice("parameterScale", {"lin", "log", "log10"}))};
    if (!(parameter.low <= parameter.high)) {
        row.refuse("lowerBound", "it is above the upper bound");
    }
    if (parameter.scale != Scale::linear && (parameter.low < 0 || value < 0)) {
        row.refuse(value < 0 ? "nominalValue" : "lowerBound",
                   "it is negative, but the parameter's scale is logarithmic");
    }
    if (version == 1) {
        parameter.prior =
            read_prior(row, "objectivePriorType", "objectivePriorParameters", parameter);
        parameter.start_prior =
            read_prior(row, "initializationPriorType", "initializationPriorParameters", parameter);
    } else {
        parameter.prior = read_prior(row, "priorDistribution", "priorParameters", parameter);
        parameter.start_prior = parameter.prior;
    }
    if (parameter.prior) {
        narrow_to_prior(parameter, *parameter.prior);
    }
    return parameter;
}

double middle_of(const Parameter& parameter) {
    const double middle = parameter.low > 0 ? std::sqrt(parameter.low) * std::sqrt(parameter.high)
                                            : parameter.low / 2 + parameter.high / 2;
    return std::isfinite(middle) ? middle : std::clamp(1.0, parameter.low, parameter.high);
}

/// In version 2, once one parameter has a prior, those without are uniform within their bounds.
void add_default_priors(std::vector<Parameter>& parameters) {
    if (std::ranges::any_of(parameters,
                            [](const Parameter& one) { return one.prior.has_value(); })) {
        for (Parameter& one : parameters) {
            if (!one.prior && std::isnormal(one.high - one.low)) {
                one.prior = Prior{Family::uniform, one.low, one.high};
            }
        }
    }
}

} // namespace

TableParameters read_parameters(const Tables& tables, Problem& problem) {
    const auto rows = index_by(tables.parameters, "parameterId");
    const Settings& settings = problem.options.run.set;
    for (const auto& [name, value] : settings) {
        if (!rows.contains(name) || !std::holds_alternative<double>(value.content)) {
            throw ModelError(fmt::format("cannot set '{}': in a PEtab problem, only the parameter "
                                         "table's names can be set, and only to numbers{}",
                                         name, rows.contains(name) ? "" : hint_among(name, rows)));
        }
    }
    TableParameters all;
    for (const Row& row : tables.parameters) {
        const std::string id = row.required("parameterId");
        const auto set = settings.find(id);
        const bool estimated = is_estimated(row);
        TableParameter entry{&row,
                             set != settings.end() ? std::get<double>(set->second.content)
                             : estimated           ? row.number("nominalValue", no_number)
                                                   : row.number("nominalValue"),
                             {}};
        if (estimated && is_pinned(row, entry.value)) {
            entry.value = row.number("lowerBound");
        } else if (estimated) {
            Parameter parameter = read_estimated(row, entry.value, tables.version);
            if (std::isnan(entry.value)) {
                entry.value = parameter.start = middle_of(parameter);
                problem.warnings.push_back(
                    fmt::format("{}: '{}' has no nominal value, so {} stands in", row.place(), id,
                                text::rounded(entry.value)));
            }
            entry.index = problem.parameters.size();
            problem.parameters.push_back(std::move(parameter));
        }
        all.emplace(id, entry);
    }
    if (tables.version == 2) {
        add_default_priors(problem.parameters);
    }
    return all;
}

} // namespace odewire::fit::petab
