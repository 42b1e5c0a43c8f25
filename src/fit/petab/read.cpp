#include "fit/petab/read.hpp"

#include <fmt/format.h>

#include "fit/petab/observables.hpp"
#include "fit/petab/periods.hpp"
#include "show/views.hpp"

namespace odewire::fit::petab {
namespace {

auto model_writer(Entities& entities) {
    return [system = entities.system(), estimated = entities.estimated()](const Vector& values) {
        model::System fitted = system;
        for (const auto& [symbol, parameter] : estimated) {
            default_of(fitted, symbol) =
                fitted.graph.constant(values[fitted.graph[parameter].index()]);
        }
        return show::as_model(std::move(fitted));
    };
}

void add_part(const Tables& tables, const Part& part, const model::Source& source,
              const TableParameters& parameters, Problem& problem) {
    Entities entities(source, tables, part, parameters);
    if (tables.parts.size() == 1) {
        problem.model_text = model_writer(entities);
    }
    ColumnList columns;
    Observables observables(part.observables, entities, columns, problem);
    Experiments experiments(part, tables.version);
    std::map<const Experiment*, std::size_t> positions;
    std::vector<std::pair<const Experiment*, std::vector<std::size_t>>> measured;
    for (const Row& row : part.measurements) {
        const Experiment& experiment = experiments.of(row);
        const auto [position, is_new] = positions.emplace(&experiment, measured.size());
        if (is_new) {
            measured.push_back({&experiment, {}});
        }
        measured[position->second].second.push_back(problem.measurements.size());
        problem.measurements.push_back(observables.measurement(row));
        problem.measurements.back().experiment = problem.experiments.size() + position->second;
    }
    Periods periods(experiments, entities, tables.version, problem);
    for (const auto& [experiment, measurements] : measured) {
        periods.add(*experiment, measurements);
        problem.experiments.push_back(experiment->name);
    }
    periods.finish(columns);
}

void warn_of_unread(const TableParameters& parameters, Problem& problem) {
    std::set<std::size_t> read;
    const auto note = [&](const Formulas& formulas) {
        for (const Formulas::Symbol symbol : formulas.arguments()) {
            if (symbol.bank == parameter_bank) {
                read.insert(symbol.index);
            }
        }
    };
    std::ranges::for_each(problem.periods, note, &Period::start);
    std::ranges::for_each(problem.observables, note, &Observable::formulas);
    for (const auto& [id, parameter] : parameters) {
        if (parameter.index && !read.contains(*parameter.index)) {
            problem.warnings.push_back(
                fmt::format("{}: '{}' is estimated, but nothing that is measured depends on it",
                            parameter.row->place(), id));
        }
    }
}

} // namespace

Problem read_problem(const std::string& yaml_path, const FitOptions& options,
                     const FitProblem::Reader& read, const LoadModel& load) {
    const Tables tables = read_tables(yaml_path, read);
    Problem problem;
    problem.options = options;
    problem.warnings = misspelt_columns(tables);
    const TableParameters parameters = read_parameters(tables, problem);
    problem.model_text = [](const Vector&) -> std::string {
        throw ModelError("a problem with several models cannot be saved as one");
    };
    Rows measurements;
    for (const Part& part : tables.parts) {
        add_part(tables, part, *load(part.model_path), parameters, problem);
        measurements.insert(measurements.end(), part.measurements.begin(), part.measurements.end());
    }
    if (measurements.empty()) {
        throw ModelError(yaml_path + ": its tables hold no measurements");
    }
    problem.measurement_table = as_text(measurements);
    problem.parameter_table = as_text(tables.parameters);
    complete(problem);
    warn_of_unread(parameters, problem);
    return problem;
}

} // namespace odewire::fit::petab
