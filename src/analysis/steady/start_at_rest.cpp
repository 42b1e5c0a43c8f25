#include "analysis/steady/start_at_rest.hpp"

#include <cmath>
#include <set>

#include <fmt/format.h>

#include "analysis/common/written.hpp"
#include "analysis/steady/rest_slopes.hpp"
#include "analysis/steady/steady.hpp"
#include "model/delays.hpp"
#include "run/collect.hpp"
#include "run/compiled.hpp"
#include "text/elements.hpp"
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

/// Those of the variables at a rest.
struct Values {
    explicit Values(const SteadyState& rest) {
        for (std::size_t i = 0; i < rest.variables.size(); ++i) {
            const double value = (rest.settles_at.empty() ? rest.values : rest.settles_at)[i];
            by_name[rest.variables[i]] = value;
            largest = std::max(largest, std::abs(value));
        }
    }

    bool has_moved(const std::string& name, double now) const {
        constexpr double rounding = 1e-11; // Of the largest, which is all that a zero can go by.
        const double was = by_name.at(name);
        return std::abs(now - was) > telling_change * std::abs(was) + rounding * largest;
    }

    ByName by_name;
    double largest = 0;
};

std::set<std::string> assigned_variables(const model::System& system) {
    std::set<std::string> names;
    for (const model::Event& event : system.events) {
        for (const graph::Assignment& assignment : event.action.assignments) {
            if (const graph::Node target = system.graph[assignment.target];
                target.bank() == graph::Bank::state) {
                names.insert(system.variables[target.index()].name);
            }
        }
    }
    return names;
}

SteadyState rest_of_drift(const run::Family& family, const Options& search) {
    const bool is_noisy = !family.compiled_for(search)->system().noise_terms.empty();
    return steady(is_noisy ? *family.drift() : family, search);
}

/// As in R' = k*R(0) - k*R, rates may read an initial value, which the rest is about to replace.
/// It must still be the rest then.
void refuse_moved_baseline(const run::Family& family, Options search, const run::Instance& before,
                           const SteadyState& rest) {
    Settings start = rest.initial_values();
    for (const auto& setting : search.set) {
        if (!start.contains(text::with_brackets_toggled(setting.first))) {
            start.insert(setting);
        }
    }
    search.set = std::move(start);
    const ByName was = inputs_of(before);
    const ByName now = inputs_of(family.instantiate(search, false));
    const auto moved = std::ranges::find_if(now, [&](const auto& input) {
        const auto old = was.find(input.first);
        return old != was.end() &&
               std::abs(input.second - old->second) > telling_change * std::abs(old->second);
    });
    if (moved == now.end()) {
        return;
    }
    const Values first(rest);
    const ByName second = Values(rest_of_drift(family, search)).by_name;
    for (const auto& [name, value] : first.by_name) {
        if (first.has_moved(name, second.at(name))) {
            throw ModelError(fmt::format(
                "the run cannot start at rest, since its rates read an initial value: starting "
                "there would move the rest of '{}' from {} to {}; give that baseline a name of its "
                "own, as in x0 = 1; x(0) = x0",
                name, text::rounded(value), text::rounded(second.at(name))));
        }
    }
}

std::set<std::string> declared_variables(const model::System& system) {
    std::set<std::string> names;
    for (const model::Variable& variable : system.variables) {
        if (variable.role != model::Variable::Role::tracker) {
            names.insert(variable.name);
        }
    }
    return names;
}

void refuse_other_variables(const model::System& searched, const run::Family& family) {
    if (family.is_built() && declared_variables(searched) != declared_variables(family.system())) {
        throw ModelError("the run cannot start at rest, since the settings of that rest give the "
                         "model other variables than the run has");
    }
}

/// Under its new inputs, a constraint may move what otherwise changes only by degrees.
void warn_of_jump(const run::Family& rested, std::optional<double> from, const Values& rest,
                  const Observer& observer) {
    Options first_row{.from = from};
    std::optional<Result> start;
    try {
        const run::Instance instance = rested.instantiate(first_row);
        first_row.at = {instance.from};
        first_row.columns = differentiated_names(instance.compiled->written());
        const std::set<std::string> assigned = assigned_variables(instance.compiled->written());
        std::erase_if(first_row.columns, [&](const std::string& name) {
            return !rest.by_name.contains(name) || assigned.contains(name);
        });
        start = run::collect(rested.instantiate(first_row), first_row);
    } catch (const Error&) {
        return; // The run has yet to give a setting, or will meet this error itself.
    }
    for (const std::string& name : first_row.columns) {
        if (const double value = (*start)[name][0]; rest.has_moved(name, value)) {
            return observer.warning(fmt::format(
                "'{}' jumps at the start, from its rest at {} to {}. That conserves no charge or "
                "momentum; to have those shared, write the step as a formula of time",
                name, text::rounded(rest.by_name.at(name)), text::rounded(value)));
        }
    }
}

} // namespace

std::shared_ptr<const run::Family> start_at_rest(const run::Family& family, const Options& before,
                                                 const Observer& observer) {
    if (family.starts_at_rest()) {
        throw ModelError("this model starts at rest already; ask the original for another rest");
    }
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
    refuse_other_variables(start.compiled->written(), *undisturbed);
    const SteadyState rest = rest_of_drift(*undisturbed, search);
    refuse_moved_baseline(*undisturbed, search, start, rest);
    if (!rest.stable && rest.settles_at.empty() && !start.system().has_fast_reactions &&
        observer.warning) {
        observer.warning("the run starts at a steady state that is " + rest.verdict);
    }
    Settings at_rest = rest.initial_values();
    Settings displaced; // Each disturbance, by every name that the rest may have for it.
    for (const auto& [name, value] : disturbances) {
        const std::string at_zero = name.substr(0, name.rfind('(')) + "(0)";
        for (const std::string& spelling : {at_zero, text::with_brackets_toggled(at_zero)}) {
            at_rest.erase(spelling);
            at_rest.erase(spelling + "~");
            displaced.emplace(spelling, value);
        }
    }
    run::StartSeeds seeds = seeds_from_rest(undisturbed, search, rest, std::move(displaced));
    if (!start.compiled->written().delays.empty()) { // It has been at that rest all along.
        ByName past = Values(rest).by_name;
        past.merge(inputs_of(start));
        undisturbed = std::make_shared<const run::Family>(
            model::with_still_past(family.source(), std::move(past)), inputs);
    }
    const bool may_jump = rest.constrained && disturbances.empty();
    disturbances.merge(at_rest);
    std::shared_ptr<const run::Family> rested = undisturbed->with(disturbances, std::move(seeds));
    if (may_jump && observer.warning) {
        warn_of_jump(*rested, before.from, Values(rest), observer);
    }
    return rested;
}

} // namespace odewire::analysis
