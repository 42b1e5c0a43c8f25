// Building a `FitProblem`, and what it tells without a run.
#include "odewire/fit.hpp"

#include <array>

#include <fmt/format.h>

#include "api/source_from_bytes.hpp"
#include "fit/data/experiments.hpp"
#include "fit/petab/read.hpp"
#include "fit/search/state.hpp"
#include "io/cell.hpp"
#include "io/read_file.hpp"
#include "odewire/model.hpp"
#include "run/elements.hpp"
#include "run/firing_check.hpp"
#include "run/settings.hpp"
#include "text/suggest.hpp"

namespace odewire {
namespace {

void check_fit_options(const FitOptions& options) {
    run::refuse_stochastic(options.run, "a fit");
    constexpr std::size_t most_starts = 1'000'000;
    if (options.starts > most_starts) {
        throw ModelError(fmt::format("a fit takes at most {} starts", most_starts));
    }
    if (!(options.run.rtol > 0 && options.run.rtol < 1)) {
        throw ModelError("rtol must lie between 0 and 1");
    }
    if (options.run.step || options.run.to) {
        throw ModelError("a fit chooses its own steps, and runs as far as its data");
    }
}

fit::Vector scaled(const fit::Problem& problem, double fit::Parameter::*member) {
    return fit::point_of(problem, fit::each(problem.parameters, member));
}

/// A fit would leave a start at rest where it is, whatever the estimates.
void refuse_to_move_rest(const run::Family& family, const std::vector<std::string>& estimated) {
    if (!family.starts_at_rest()) {
        return;
    }
    const run::Instance start = family.instantiate({}, false);
    for (const std::string& name : estimated) {
        if (std::ranges::any_of((*start.start_seeds)(*start.compiled, {.sensitivity = {name}}),
                                [](const solve::Seed& seed) { return seed.weight != 0; })) {
            throw ModelError(fmt::format(
                "cannot estimate '{}', since it moves the rest that the model starts at; write "
                "that rest as initial values, or use a PEtab problem's pre-equilibration",
                name));
        }
    }
}

} // namespace

Unknown Unknown::parse(std::string_view text) {
    const std::size_t equals = std::min(text.find('='), text.size());
    Unknown unknown{std::string(io::trimmed(text.substr(0, equals)))};
    if (equals == text.size()) {
        return unknown;
    }
    const std::string_view bounds = text.substr(equals + 1);
    const auto read = [](std::string_view part, double& bound) {
        const auto number = io::plain_number(io::trimmed(part));
        bound = number.value_or(bound);
        return number.has_value() || io::trimmed(part).empty();
    };
    const std::size_t colon = bounds.find(':');
    if (colon == std::string_view::npos || !read(bounds.substr(0, colon), unknown.low) ||
        !read(bounds.substr(colon + 1), unknown.high)) {
        throw ModelError(
            Advice{fmt::format("bounds are written {0}=0.1:10, or {0}=0: for one side "
                               "alone; a starting value comes from the model, or from ",
                               unknown.name),
                   Remedy{"set", "1", unknown.name}});
    }
    return unknown;
}

ErrorModel parse_error_model(std::string_view name) {
    const std::array<std::string, 3> names{"additive", "proportional", "lognormal"};
    const auto* const found = std::ranges::find(names, name);
    if (found == names.end()) {
        throw ModelError(fmt::format("the error models are additive, proportional and lognormal, "
                                     "not '{}'{}",
                                     name, text::did_you_mean(name, names)));
    }
    return static_cast<ErrorModel>(found - names.begin());
}

FitProblem::FitProblem(const Model& model, const FitData& data, const FitOptions& options,
                       const Reader& read) {
    check_fit_options(options);
    std::vector<std::string> names;
    for (const auto* unknowns : {&options.estimate, &options.each}) {
        std::ranges::transform(*unknowns, std::back_inserter(names), &Unknown::name);
    }
    const Settings set = run::with_elements_freed(model.family(), options.run, names).set;
    const Model settled = set.empty() ? model : model.with(set);
    const run::Family& family = settled.family();
    run::refuse_noise(family.system(), "a fit");
    const fit::Readings readings =
        data.path.empty() ? fit::readings_in_memory(data, family.system(), options.by)
                          : fit::readings_in_file(read ? read(data.path) : io::read_file(data.path),
                                                  data.path, family.system(), options.by);
    fit::Problem problem = fit::problem_of(family, readings, options);
    refuse_to_move_rest(family, names);
    if (!data.path.empty()) {
        problem.files.push_back(data.path);
    }
    state_ = std::make_shared<const State>(std::move(problem));
}

FitProblem FitProblem::petab(const std::string& path, const FitOptions& options,
                             const Reader& read) {
    check_fit_options(options);
    if (!options.estimate.empty() || !options.each.empty() || !options.by.empty() ||
        !options.errors.empty() || options.run.from) {
        throw ModelError("a PEtab problem's own tables say what is estimated, which experiments "
                         "there are, when they start and what their noise is");
    }
    std::vector<std::string> files;
    const Reader noting = [&](const std::string& file) {
        files.push_back(file);
        return read ? read(file) : io::read_file(file);
    };
    fit::Problem problem =
        fit::petab::read_problem(path, options, noting, [&](const std::string& file) {
            return api::source_from_bytes(noting(file), file, noting);
        });
    problem.files = std::move(files);
    return FitProblem(std::make_shared<const State>(std::move(problem)));
}

Fit Model::fit(const FitData& data, const FitOptions& options) const {
    return FitProblem(*this, data, options).fit();
}

const std::vector<std::string>& FitProblem::warnings() const {
    return state_->problem.warnings;
}

const std::vector<std::string>& FitProblem::files() const {
    return state_->problem.files;
}

std::vector<std::string> FitProblem::names() const {
    std::vector<std::string> all;
    for (const fit::Parameter& parameter : state_->problem.parameters) {
        all.push_back(parameter.name);
    }
    return all;
}

std::vector<double> FitProblem::start() const {
    return scaled(state_->problem, &fit::Parameter::start);
}

std::vector<double> FitProblem::lower_bounds() const {
    return scaled(state_->problem, &fit::Parameter::low);
}

std::vector<double> FitProblem::upper_bounds() const {
    return scaled(state_->problem, &fit::Parameter::high);
}

const Estimate& Fit::operator[](std::string_view name) const {
    const auto found = std::ranges::find(estimates, name, &Estimate::name);
    if (found == estimates.end()) {
        throw ModelError(fmt::format("there is no estimate of '{}'{}", name,
                                     text::did_you_mean(name, problem.names())));
    }
    return *found;
}

} // namespace odewire
