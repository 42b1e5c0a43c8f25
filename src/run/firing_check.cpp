#include "run/firing_check.hpp"

#include <fmt/format.h>

#include "model/jump_process.hpp"
#include "run/autopsy.hpp"
#include "run/compiled.hpp"
#include "solve/base/counts.hpp"
#include "text/number.hpp"

namespace odewire::run {
namespace {

std::string not_a_count(double value) {
    const char* kind = "a fractional count";
    if (!(value >= 0 && value <= solve::largest_count)) {
        kind = value < 0 ? "a negative count" : "a count beyond the limit of 1e15";
    }
    return fmt::format("{}, {}", kind, text::shortest(value));
}

std::string bad_rate(const model::System& system, const model::Reaction& reaction,
                     const solve::Workspace& w) {
    double t = w.time();
    std::vector<double> inputs = w.inputs;
    const graph::Memory memory{&t, w.now.y, inputs.data()};
    const double rate = graph::evaluate(system.graph, {&reaction.forward, 1}, memory)[0];
    const std::string subject = "the rate of " + model::described(reaction);
    if (rate < 0) {
        std::string cause = reaction.at.file != nullptr
                                ? ""
                                : "; a reaction that goes both ways needs a law for each way";
        for (const model::Participant& species : reaction.reactants) {
            const double value = graph::evaluate(system.graph, {&species.value, 1}, memory)[0];
            if (!solve::as_count(value) && value < system.graph[species.count].value() - 1) {
                cause = fmt::format(", as '{}' is held at {}", species.name, not_a_count(value));
            }
        }
        return fmt::format("{} is negative, {}{}", subject, text::rounded(rate), cause);
    }
    if (std::isnan(rate)) {
        const std::string cause = undefined_operation(system, reaction.forward, memory);
        return fmt::format("{} is undefined{}{}", subject, cause.empty() ? "" : ": ", cause);
    }
    return subject + " has no finite bound just after this time, as at a pole, outside its domain, "
                     "or if an outside function makes it vary";
}

std::string exhausted(const model::System& system, const solve::Integrator& integrator,
                      std::size_t channel) {
    std::string name;
    for (const auto& [species, amount] : integrator.problem().channels()[channel].changes) {
        name = integrator.workspace().now.y[species] + amount < 0 ? system.variables[species].name
                                                                  : name;
    }
    return fmt::format("{} fires and would leave a negative count of {}; its rate must be 0 when "
                       "too few are left",
                       model::described(system.reactions[channel]), name);
}

} // namespace

void check_counts(Instance& instance) {
    const model::System& system = instance.system();
    if (!system.fires_reactions) {
        return;
    }
    if (instance.to && *instance.to < instance.from) {
        throw ModelError(fmt::format("a stochastic run cannot go over a backward span, as from {} "
                                     "to {}",
                                     instance.from, *instance.to));
    }
    for (const graph::Id i : instance.compiled->problem().species()) {
        const std::optional<double> count = solve::as_count(instance.state[i]);
        if (!count) {
            throw ModelError(fmt::format("a stochastic run needs a whole number of each species, "
                                         "but '{}' starts at {}",
                                         system.variables[i].name, not_a_count(instance.state[i])));
        }
        instance.state[i] = *count;
    }
}

void refuse_stochastic(const Options& options, const std::string& what) {
    if (options.stochastic) {
        throw ModelError(Advice{what + " cannot be combined with ", Remedy{"stochastic"},
                                ", which 'run' and 'sweep' take; without it, reactions are "
                                "rate equations"});
    }
}

std::string firing_failure(const model::System& system, const solve::Integrator& integrator,
                           const solve::Failure& failure) {
    const solve::Workspace& w = integrator.workspace();
    switch (failure.cause) {
    case solve::Failure::bad_propensity:
        return bad_rate(system, system.reactions[failure.index], w);
    case solve::Failure::negative_count:
        return exhausted(system, integrator, failure.index);
    case solve::Failure::bad_count:
        return fmt::format("an event has left the species '{}' at {}; use round or max in it",
                           system.variables[failure.index].name,
                           not_a_count(w.now.y[failure.index]));
    case solve::Failure::hasty_firing:
        return fmt::format(
            "the waits of {} are lost in the rounding of time, so the variables that "
            "read its species cannot follow it",
            model::described(system.reactions[failure.index]));
    default:
        return fmt::format("the run would take more than the limit of {} firings, the next being "
                           "of {}; raise the limit, or run such large counts deterministically",
                           integrator.settings().limits.firings,
                           model::described(system.reactions[failure.index]));
    }
}

} // namespace odewire::run
