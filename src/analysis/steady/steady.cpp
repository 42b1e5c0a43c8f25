#include "analysis/steady/steady.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "analysis/common/formula.hpp"
#include "analysis/modes/spectrum.hpp"
#include "analysis/steady/delayed.hpp"
#include "analysis/steady/find_rest.hpp"
#include "analysis/steady/threshold.hpp"
#include "run/compiled.hpp"

namespace odewire::analysis {
namespace {

bool is_stable(std::span<const Mode> modes) {
    return count_of(modes, Mode::Kind::decaying) + count_of(modes, Mode::Kind::conserved) ==
           modes.size();
}

std::string verdict_on(std::span<const Mode> modes) {
    const std::size_t growing = count_of(modes, Mode::Kind::growing);
    if (growing > 0) {
        const bool saddle = count_of(modes, Mode::Kind::decaying) > 0;
        return fmt::format("unstable: {}{} growing mode{}", saddle ? "a saddle, with " : "",
                           growing, growing > 1 ? "s" : "");
    }
    if (count_of(modes, Mode::Kind::neutral) > 0) {
        return "marginal: an eigenvalue is zero, so the linear terms do not decide";
    }
    if (count_of(modes, Mode::Kind::undamped) > 0) {
        return "marginal: a centre, with an undamped oscillation";
    }
    if (moving_modes(modes).empty()) {
        return "stable: nothing moves";
    }
    const Mode& slowest = moving_modes(modes).back();
    return fmt::format("stable: a disturbance {} with time constant {}",
                       slowest.eigenvalue.imag() == 0 ? "dies away" : "spirals in",
                       decimal(slowest.time_constant));
}

std::string verdict_on(Fate fate) {
    constexpr std::array verdicts{"of unknown stability: the rates are undefined beside it",
                                  "stable: runs from beside it come back",
                                  "marginal: a run from beside it neither comes back nor leaves",
                                  "unstable: a run from beside it leaves"};
    return verdicts.at(static_cast<std::size_t>(fate));
}

SteadyState steady_with_delays(const run::Instance& instance, Options options) {
    if (instance.compiled->written().implicit) {
        throw ModelError("steady cannot take delays together with algebraic equations; 'run' can");
    }
    options.set.clear();
    SteadyState rest = steady(undelayed(instance), options);
    take_delayed_modes(instance, options.at.empty() ? instance.from : options.at[0], rest);
    if (!rest.modes.empty()) {
        rest.stable = is_stable(rest.modes);
        rest.verdict = verdict_on(rest.modes);
    }
    return rest;
}

/// Throws ModelError if one of them follows a time that is not frozen.
void require_fixed(const model::System& system, std::span<const graph::Id> ids,
                   const std::function<std::string(std::size_t)>& name_of, const Options& options) {
    if (options.at.size() > 1) {
        throw ModelError(
            Advice{"steady freezes the rates at one time, but ", Remedy{"at"}, " gives several"});
    }
    for (std::size_t i = 0; i < ids.size() && options.at.empty(); ++i) {
        if (system.graph.uses(ids[i], bit(graph::Bank::time))) {
            throw ModelError(
                Advice{fmt::format("{} depends on {}, so the model has no fixed equilibrium; add ",
                                   name_of(i), system.time_name),
                       Remedy{"at", "T"}, " to freeze the rates at a time"});
        }
    }
}

/// For a model whose equations have all been solved into formulas.
SteadyState steady_without_rates(const run::Instance& instance, const Options& options) {
    model::System system = instance.system();
    const Written written(system.graph, *instance.compiled);
    require_fixed(
        system, written.ids, [&](std::size_t i) { return written.names[i]; }, options);
    const Point point{options.at.empty() ? instance.from : options.at[0], {}, instance.inputs};
    SteadyState result{.variables = written.names,
                       .values = written.at(point),
                       .stable = true,
                       .verdict = verdict_on(std::span<const Mode>()),
                       .constrained = true};
    add_outputs(result, instance, point, options);
    return result;
}

} // namespace

void add_outputs(SteadyState& rest, const run::Instance& instance, const Point& at,
                 const Options& options) {
    graph::Graph graph = instance.system().graph;
    const Written variables(graph, *instance.compiled);
    const Written columns(graph, *instance.compiled, options.columns);
    std::set<std::pair<graph::Id, std::string_view>> shown;
    for (std::size_t i = 0; i < variables.ids.size(); ++i) {
        shown.emplace(variables.ids[i], variables.names[i]);
    }
    const Vector values = columns.at(at);
    for (std::size_t k = 0; k < values.size(); ++k) {
        if (!shown.contains({columns.ids[k], columns.names[k]})) {
            rest.outputs.push_back(columns.names[k]);
            rest.output_values.push_back(values[k]);
        }
    }
}

Point first_guess(const run::Family& family, const VectorField& field, const std::vector<Law>& laws,
                  const Options& options) {
    const model::System& system = field.system();
    require_fixed(
        system, field.rate_ids(),
        [&](std::size_t i) {
            return field.algebraic()[i] ? "the equation for " + field.names()[i]
                                        : field.names()[i] + "'";
        },
        options);
    require_fixed(
        system, field.invariant_ids(), [](std::size_t) { return "a constraint"; }, options);
    require_fixed(
        system, field.written().ids, [&](std::size_t i) { return field.written().names[i]; },
        options);
    Point start = field.start();
    const auto unknown = [&](const Law& law) { return std::isnan(law.total(start.state)); };
    if (std::any_of(laws.begin(), laws.end(), unknown)) {
        start =
            VectorField(family, options).start(); // This names the initial values that are missing.
    }
    std::replace_if(
        start.state.begin(), start.state.end(), [](double value) { return std::isnan(value); },
        1.0);
    start.time = options.at.empty() ? start.time : options.at[0];
    return start;
}

SteadyState described(const VectorField& field, const std::vector<Law>& laws, const Point& rest,
                      const Vector& sizes, const Options& options) {
    SteadyState result{.variables = field.written().names,
                       .values = field.written().at(rest),
                       .conserved = named_laws(laws, field, rest.state),
                       .constrained = !field.written().are_states};
    if (const auto spectrum = spectrum_at(field, laws, rest, sizes, largest_dense_block)) {
        result.modes = spectrum->modes();
        result.estimated = spectrum->estimated();
        result.stable = is_stable(result.modes);
        result.verdict = verdict_on(result.modes);
    } else {
        const Fate fate = fate_when_nudged(field, laws, rest, sizes, options);
        result.stable = fate == Fate::returns;
        result.verdict = verdict_on(fate);
        result.notes.emplace_back("The rates have a jump, a kink or an infinite slope there, so "
                                  "a few runs stand in for the eigenvalues.");
    }
    if (result.estimated) {
        result.notes.emplace_back(
            "The model is large, so its stability is estimated from the extreme eigenvalues.");
    }
    return result;
}

SteadyState steady(const run::Family& family, const Options& options) {
    const run::Instance given =
        family.instantiate({.from = options.from, .set = options.set}, false);
    if (!given.system().delays.empty()) {
        return steady_with_delays(given, options);
    }
    if (given.system().variables.empty() && !given.compiled->written().variables.empty()) {
        return steady_without_rates(given, options);
    }
    const VectorField field(given);
    const std::vector<Law> laws = conservation_laws(field);
    const Point start = first_guess(family, field, laws, options);
    const FoundRest found = find_rest(field, laws, start, options);
    const Point rest{start.time, found.state, start.inputs};

    SteadyState result = described(field, laws, rest, found.sizes, options);
    result.conserved = named_laws(laws, field, start.state);
    result.integrated = found.integrated;
    if (!found.settles_at.empty()) {
        result.settles_at = field.written().at({start.time, found.settles_at, start.inputs});
    }
    add_outputs(result, given, rest, options);
    if (found.has_negative_amounts) {
        result.notes.emplace(result.notes.begin(),
                             "A run from the initial values does not settle, and no "
                             "equilibrium was found without negative values.");
    }
    if (!field.system().events.empty()) {
        result.notes.emplace_back("The model's events are left out.");
    }
    return result;
}

} // namespace odewire::analysis
