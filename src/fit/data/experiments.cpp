#include "fit/data/experiments.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/delays.hpp"
#include "show/views.hpp"
#include "text/number.hpp"
#include "text/suggest.hpp"

namespace odewire::fit {
namespace {

/// The rows that share their settings and labels.
struct Experiment {
    std::string name;
    std::string label; ///< The part of the name that comes from labels.
    Settings settings;
    std::vector<std::size_t> rows{};
};

bool has_measurement(const Readings& readings, std::size_t row) {
    return std::ranges::any_of(readings.measured, [&](const Readings::Column& column) {
        return !std::isnan(column.numbers[row]);
    });
}

Experiment experiment_of(const Readings& readings, std::size_t row) {
    const auto refuse_empty = [&](const std::string& name) {
        readings.refuse(row, fmt::format("column '{}' is empty, but every row needs it to tell its "
                                         "experiment",
                                         name));
    };
    std::vector<std::string> parts;
    for (const auto& [name, cells] : readings.labels) {
        if (cells[row].empty()) {
            refuse_empty(name);
        }
        parts.push_back(name + "=" + cells[row]);
    }
    const std::string label = fmt::to_string(fmt::join(parts, ", "));
    Settings settings;
    for (const auto& [name, numbers] : readings.settings) {
        if (std::isnan(numbers[row])) {
            refuse_empty(name);
        }
        settings[name] = numbers[row];
        if (!readings.labels.contains(name)) {
            parts.push_back(name + "=" + text::shortest(numbers[row] + 0));
        }
    }
    return {fmt::to_string(fmt::join(parts, ", ")), label, std::move(settings)};
}

std::vector<Experiment> split_experiments(const Readings& readings) {
    std::vector<Experiment> experiments;
    std::map<std::string, std::size_t> positions;
    std::set<std::string> labels;
    for (std::size_t row = 0; row < readings.lines.size(); ++row) {
        if (has_measurement(readings, row)) {
            Experiment experiment = experiment_of(readings, row);
            const auto [position, is_new] = positions.emplace(experiment.name, experiments.size());
            if (is_new) {
                labels.insert(experiment.label);
                experiments.push_back(std::move(experiment));
            }
            experiments[position->second].rows.push_back(row);
        }
    }
    if (experiments.empty()) {
        throw ModelError(readings.origin + " holds no measurements");
    }
    for (Experiment& experiment : experiments) {
        if (labels.size() == experiments.size() && !experiment.label.empty()) {
            experiment.name = experiment.label;
        }
    }
    return experiments;
}

std::size_t slot_to_estimate(const run::Compiled& compiled, const std::string& name) {
    if (const auto slot = compiled.slot_of(name)) {
        return *slot;
    }
    const model::System& system = compiled.written();
    const auto is_among = [&](const auto& items) {
        return std::ranges::any_of(items, [&](const auto& item) { return item.name == name; });
    };
    std::vector<std::string> known;
    for (const model::Input& input : system.inputs) {
        known.push_back(input.name);
    }
    for (const model::Variable& variable : system.variables) {
        known.push_back(variable.name + "(0)");
    }
    const std::size_t bracket = std::min(name.rfind('('), name.size());
    const std::string stem = name.substr(0, bracket);
    const auto element = std::ranges::find_if(
        known, [&](const std::string& one) { return one.starts_with(stem + "["); });
    const bool is_at_other_time = bracket < name.size() && !name.ends_with("(0)") &&
                                  std::ranges::count(known, stem + "(0)") > 0;
    const std::string cause =
        is_among(system.variables) ? "it is a variable; its initial value is " + name + "(0)"
        : is_among(system.outputs) ? "it follows its formula; estimate what it is made of"
        : is_among(system.inputs)  ? "its value shapes the model"
        : element != known.end()   ? "it is a list; name each of its elements, such as " + *element
        : is_at_other_time
            ? "the initial value is called " + stem + "(0), whenever the model starts"
            : "the model has no input or initial value of that name" +
                  text::did_you_mean(name, known);
    throw ModelError(fmt::format("cannot estimate '{}': {}", name, cause));
}

class Assembly {
public:
    Assembly(const run::Family& family, const Readings& readings, const FitOptions& options)
        : family_(family), readings_(readings), options_(options) {}

    Problem run() {
        model::refuse_delays(family_.system(), "a fit", "'run' and 'sweep' can");
        problem_.options = options_;
        problem_.warnings = readings_.warnings;
        gather_unknowns();
        add_observables();
        const std::vector<Experiment> experiments = split_experiments(readings_);
        for (const Experiment& experiment : experiments) {
            add_period(experiment, experiments.size() == 1);
        }
        add_measurements(experiments);
        warn_of_staggered_dates(experiments);
        complete(problem_);
        problem_.model_text = [source = family_.source(), settings = family_.settings(),
                               parameters = problem_.parameters,
                               shared = shared_.size()](const Vector& values) {
            Settings all = settings;
            std::string remarks;
            for (std::size_t k = 0; k < values.size(); ++k) {
                if (k < shared) {
                    all[parameters[k].name] = values[k];
                } else {
                    remarks += fmt::format("# {:s} = {}\n", one_line(parameters[k].name),
                                           text::shortest(values[k]));
                }
            }
            return show::as_model(source->build(all)) +
                   (remarks.empty() ? "" : "\n# The estimates for single experiments:\n" + remarks);
        };
        return std::move(problem_);
    }

private:
    static std::string one_line(std::string text) {
        std::ranges::replace_if(
            text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
        return text;
    }

    void gather_unknowns() {
        separate_ = options_.each;
        for (const Unknown& unknown : options_.estimate) {
            const auto own = std::ranges::find(separate_, unknown.name, &Unknown::name);
            if (own == separate_.end()) {
                shared_.push_back(unknown);
            } else {
                own->low = std::max(own->low, unknown.low);
                own->high = std::min(own->high, unknown.high);
            }
        }
        std::set<std::string> seen;
        for (const auto* unknowns : {&shared_, &separate_}) {
            for (const auto& [name, low, high] : *unknowns) {
                if (!(low < high)) {
                    throw ModelError(fmt::format(
                        "the lower bound of '{}' must be below the upper, but they are {}:{}", name,
                        text::shortest(low), text::shortest(high)));
                }
                if (!seen.insert(name).second) {
                    throw ModelError(fmt::format("'{}' is to be estimated twice", name));
                }
            }
        }
        for (const Readings::Column& column : readings_.settings) {
            if (seen.contains(column.name)) {
                throw ModelError(fmt::format("cannot estimate '{}': a column of {} sets it",
                                             column.name, readings_.origin));
            }
        }
        if (seen.empty()) {
            throw ModelError(Advice{"say what to estimate, with ", Remedy{"estimate"}});
        }
    }

    /// Additive noise of unknown size is the same in all columns, which makes the fit least
    /// squares.
    void add_observables() {
        std::vector<std::string> names;
        std::optional<std::size_t> additive_group;
        graph::Graph graph;
        for (const Readings::Column& column : readings_.measured) {
            const auto stated = options_.errors.find(column.name);
            const ErrorModel model =
                stated == options_.errors.end() ? ErrorModel::additive : stated->second;
            const graph::Id value = graph.symbol(column_bank, names.size());
            Observable observable{.name = column.name,
                                  .formulas = {},
                                  .scale =
                                      model == ErrorModel::lognormal ? Scale::log : Scale::linear};
            graph::Id noise = model == ErrorModel::proportional ? graph.make(graph::Op::abs, value)
                                                                : graph.constant(1);
            if (readings_.deviations.contains(column.name)) {
                if (model != ErrorModel::additive) {
                    throw ModelError(fmt::format("'{0}' has both an error model and the column "
                                                 "'{0}_sd'; keep one of the two",
                                                 column.name));
                }
                noise = graph.symbol(number_bank, 0);
            } else if (model == ErrorModel::additive && additive_group) {
                observable.noise_group = additive_group;
            } else {
                observable.noise_group = problem_.noise_groups++;
                additive_group =
                    model == ErrorModel::additive ? observable.noise_group : additive_group;
            }
            observable.formulas = Formulas(graph, std::array{value, noise});
            problem_.observables.push_back(std::move(observable));
            names.push_back(column.name);
        }
        for (const auto& [name, model] : options_.errors) {
            if (std::ranges::count(names, name) == 0) {
                throw ModelError(
                    fmt::format("'{}' has an error model, but {} does not measure it{}", name,
                                readings_.origin, text::did_you_mean(name, names)));
            }
        }
        for (const auto& [name, numbers] : readings_.deviations) {
            if (std::ranges::count(names, name) == 0) {
                problem_.warnings.push_back(fmt::format(
                    "the column '{0}_sd' of {1} is left out, since there is no column '{0}'", name,
                    readings_.origin));
            }
        }
        measured_ = std::move(names);
    }

    void add_period(const Experiment& experiment, bool alone) {
        const run::Instance instance =
            family_.instantiate({.from = options_.run.from, .set = experiment.settings});
        const run::Compiled& compiled = *instance.compiled;
        auto& columns = columns_[instance.compiled];
        if (!columns) {
            columns = compiled.columns(measured_);
            for (const std::string& warning : compiled.warnings()) {
                if (std::ranges::count(problem_.warnings, warning) == 0) {
                    problem_.warnings.push_back(warning);
                }
            }
        }
        runs_backward_ = runs_backward_ || instance.to.value_or(infinity) < instance.from;
        Period period{alone ? "" : "the experiment " + experiment.name, instance.compiled, columns,
                      instance.from};
        graph::Graph graph;
        std::vector<graph::Id> values;
        const auto give = [&](std::size_t slot, graph::Id value) {
            period.slots.push_back(slot);
            values.push_back(value);
        };
        const auto estimate = [&](const Unknown& unknown, std::size_t k, const std::string& name) {
            const std::size_t slot = slot_to_estimate(compiled, unknown.name);
            give(slot, graph.symbol(parameter_bank, k));
            if (k == problem_.parameters.size()) {
                const double start = slot < compiled.state_slot()
                                         ? instance.inputs[slot]
                                         : instance.state[slot - compiled.state_slot()];
                problem_.parameters.push_back({name, start, unknown.low, unknown.high});
            }
        };
        for (std::size_t k = 0; k < shared_.size(); ++k) {
            estimate(shared_[k], k, shared_[k].name);
        }
        for (const Unknown& unknown : separate_) {
            estimate(unknown, problem_.parameters.size(),
                     alone ? unknown.name : unknown.name + "[" + experiment.name + "]");
        }
        for (const auto& [name, value] : experiment.settings) {
            if (const auto slot = compiled.slot_of(name)) { // The others are built in.
                give(*slot, graph.constant(std::get<double>(value.content)));
            }
        }
        if (options_.run.from) {
            give(compiled.from_slot(), graph.constant(instance.from));
        }
        period.start = Formulas(graph, values);
        problem_.periods.push_back(std::move(period));
        problem_.experiments.push_back(experiment.name);
    }

    /// In the order of the table.
    void add_measurements(const std::vector<Experiment>& experiments) {
        std::map<std::size_t, std::size_t> experiment_of_row;
        for (std::size_t e = 0; e < experiments.size(); ++e) {
            for (const std::size_t row : experiments[e].rows) {
                experiment_of_row[row] = e;
            }
        }
        for (const auto& [row, e] : experiment_of_row) {
            Period& period = problem_.periods[e];
            const double time = readings_.times[row] + (readings_.from_dates ? period.from : 0);
            if (std::isnan(time)) {
                readings_.refuse(row, "the time is missing; fill it in or remove the row");
            }
            if (time < period.from && runs_backward_) {
                throw ModelError(fmt::format("a fit cannot take a backward span, as the model's is "
                                             "from {}; start the model at or before the first time",
                                             text::shortest(period.from)));
            }
            if (time < period.from) {
                readings_.refuse(row,
                                 fmt::format("the time {} is before the model's start, at {}",
                                             text::shortest(time), text::shortest(period.from)));
            }
            for (std::size_t c = 0; c < measured_.size(); ++c) {
                if (const double value = readings_.measured[c].numbers[row]; !std::isnan(value)) {
                    period.measurements.push_back(problem_.measurements.size());
                    problem_.measurements.push_back(
                        {c, e, time, value, checked_numbers(c, row), readings_.place(row)});
                }
            }
        }
    }

    /// Regions may share a calendar, while each patient has a day 0 of their own.
    void warn_of_staggered_dates(const std::vector<Experiment>& experiments) {
        const auto first_day = [&](const Experiment& experiment) {
            double first = infinity;
            for (const std::size_t row : experiment.rows) {
                first = std::min(first, readings_.times[row]);
            }
            return first;
        };
        const auto [early, late] = std::ranges::minmax_element(experiments, {}, first_day);
        if (const double gap = first_day(*late) - first_day(*early);
            readings_.from_dates && gap > 0) {
            problem_.warnings.push_back(fmt::format(
                "all experiments start at the earliest date of {}, though {} is first measured {} "
                "days after {}; if each has its own start, give the times since then as numbers",
                readings_.origin, late->name, text::rounded(gap), early->name));
        }
    }

    Vector checked_numbers(std::size_t c, std::size_t row) const {
        const double value = readings_.measured[c].numbers[row];
        if (problem_.observables[c].scale == Scale::log && value <= 0) {
            readings_.refuse(row, fmt::format("'{}' in column '{}' is not above 0, as lognormal "
                                              "noise needs; empty the cell to leave it out",
                                              text::shortest(value), measured_[c]));
        }
        const auto deviations = readings_.deviations.find(measured_[c]);
        if (deviations == readings_.deviations.end()) {
            return {};
        }
        const double deviation = deviations->second[row];
        if (!(deviation > 0)) {
            readings_.refuse(
                row, fmt::format("column '{}_sd' has {}, but a measurement's deviation is above 0",
                                 measured_[c],
                                 std::isnan(deviation) ? "an empty cell"
                                                       : "'" + text::shortest(deviation) + "'"));
        }
        return {deviation};
    }

    const run::Family& family_;
    const Readings& readings_;
    const FitOptions& options_;
    Problem problem_;
    std::vector<Unknown> shared_;
    std::vector<Unknown> separate_;
    std::vector<std::string> measured_;
    bool runs_backward_ = false;
    std::map<std::shared_ptr<const run::Compiled>, std::shared_ptr<const run::Columns>> columns_;
};

} // namespace

Problem problem_of(const run::Family& family, const Readings& readings, const FitOptions& options) {
    return Assembly(family, readings, options).run();
}

} // namespace odewire::fit
