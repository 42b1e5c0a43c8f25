#include "analysis/steady/start_at_rest.hpp"

#include <cmath>

#include <fmt/format.h>

#include "analysis/common/written.hpp"
#include "analysis/steady/rest_slopes.hpp"
#include "analysis/steady/steady.hpp"
#include "model/delays.hpp"
#include "run/collect.hpp"
#include "run/compiled.hpp"
#include "text/number.hpp"

namespace odewire::analysis {
namespace {

using ByName = std::map<std::string, double>;

/// Of a value. A search for an equilibrium is far more exact.
constexpr double telling_change = 1e-6;

ByName inputs_of(const run::Instance& instance) {
    ByName values;
    for (std::size_t k = 0; k < instance.inputs.size(); ++k) {
        values[instance.system().inputs[k].name] = instance.inputs[k];
    }
    return values;
}

ByName values_at(const SteadyState& rest) {
    ByName values;
    for (std::size_t i = 0; i < rest.variables.size(); ++i) {
        values[rest.variables[i]] = (rest.settles_at.empty() ? rest.values : rest.settles_at)[i];
    }
    return values;
}

/// As in R' = k*R(0) - k*R, rates may read an initial value, which the rest is about to replace.
void refuse_moved_baseline(const run::Family& family, Options search, const run::Instance& before,
                           const SteadyState& rest) {
    const model::System& system = before.system();
    std::vector<graph::Id> rates;
    std::ranges::transform(system.variables, std::back_inserter(rates), &model::Variable::rate);
    Settings start = rest.initial_values();
    start.merge(search.set);
    search.set = std::move(start);
    const ByName after = inputs_of(family.instantiate(search, false));
    for (const graph::Id id : system.graph.reachable(rates)) {
        const graph::Node node = system.graph[id];
        if (node.op != graph::Op::symbol || node.bank() != graph::Bank::input) {
            continue;
        }
        const auto now = after.find(system.inputs[node.index()].name);
        const double was = before.inputs[node.index()];
        if (now != after.end() && std::abs(now->second - was) > telling_change * std::abs(was)) {
            throw ModelError(fmt::format(
                "the run cannot start at rest, since its rates read an initial value: '{}' would "
                "go from {} to {}; give that baseline a name of its own, as in x0 = 1; x(0) = x0",
                now->first, text::rounded(was), text::rounded(now->second)));
        }
    }
}

/// Under its new inputs, a constraint may move what otherwise changes only by degrees.
void warn_of_jump(const run::Family& rested, std::optional<double> from, const ByName& rest,
                  const Observer& observer) {
    Options first_row{.from = from};
    std::optional<Result> start;
    try {
        const run::Instance instance = rested.instantiate(first_row);
        first_row.at = {instance.from};
        first_row.columns = differentiated_names(instance.compiled->written());
        std::erase_if(first_row.columns, [&](const auto& name) { return !rest.contains(name); });
        start = run::collect(rested.instantiate(first_row), first_row);
    } catch (const Error&) {
        return; // The run has yet to give a setting, or will meet this error itself.
    }
    double scale = 0;
    for (const std::string& name : first_row.columns) {
        scale = std::max({scale, std::abs(rest.at(name)), std::abs((*start)[name][0])});
    }
    for (const std::string& name : first_row.columns) {
        if (const double value = (*start)[name][0];
            std::abs(value - rest.at(name)) > telling_change * scale) {
            return observer.warning(fmt::format(
                "'{}' jumps at the start, from its rest at {} to {}. That conserves no charge or "
                "momentum; to have those shared, write the step as a formula of time",
                name, text::rounded(rest.at(name)), text::rounded(value)));
        }
    }
}

} // namespace

std::shared_ptr<const run::Family> start_at_rest(const run::Family& family, const Options& before,
                                                 const Observer& observer) {
    Settings inputs;
    Settings disturbances;
    for (const auto& setting : family.settings()) {
        (setting.first.ends_with(')') || setting.first.ends_with('~') ? disturbances : inputs)
            .insert(setting);
    }
    auto undisturbed = std::make_shared<const run::Family>(family.source(), inputs);
    Options search = before;
    search.stochastic = false;
    const run::Instance start = undisturbed->instantiate(search, false);
    search.at = {start.from};
    const SteadyState rest =
        steady(start.system().noise_terms.empty() ? *undisturbed : *undisturbed->drift(), search);
    refuse_moved_baseline(*undisturbed, search, start, rest);
    if (!rest.stable && rest.settles_at.empty() && !start.system().has_fast_reactions &&
        observer.warning) {
        observer.warning("the run starts at a steady state that is " + rest.verdict);
    }
    run::StartSeeds seeds = seeds_from_rest(undisturbed, search, rest, disturbances);
    if (!start.compiled->written().delays.empty()) { // It has been at that rest all along.
        ByName past = values_at(rest);
        past.merge(inputs_of(start));
        undisturbed = std::make_shared<const run::Family>(
            model::with_still_past(family.source(), std::move(past)), inputs);
    }
    const bool may_jump = rest.constrained && disturbances.empty();
    Settings at_rest = rest.initial_values();
    for (const auto& disturbance : disturbances) {
        at_rest.erase(disturbance.first + "~");
    }
    disturbances.merge(at_rest);
    std::shared_ptr<const run::Family> rested = undisturbed->with(disturbances, std::move(seeds));
    if (may_jump && observer.warning) {
        warn_of_jump(*rested, before.from, values_at(rest), observer);
    }
    return rested;
}

} // namespace odewire::analysis
