#include "run/settings.hpp"

#include <fmt/format.h>

#include "odewire/error.hpp"
#include "solve/compiled/diffusion.hpp"
#include "solve/formulas/tableaus.hpp"

namespace odewire::run {
namespace {

constexpr double tightest_rtol = 1e-15;

void check_step(const Options& options, double span) {
    if (!options.step) {
        if (solve::needs_fixed_step(options.method)) {
            throw ModelError(
                Advice{fmt::format("{} takes steps of one size: give it, as in ",
                                   to_string(options.method)),
                       Remedy{"step", fmt::format("{:g}", span > 0 ? span / 100 : 0.1)}});
        }
        return;
    }
    if (!(*options.step > 0) || std::isinf(*options.step)) {
        throw ModelError(
            fmt::format("the step must be above 0, in a backward run too, not {}", *options.step));
    }
    if (solve::is_multistep(options.method)) {
        throw ModelError(fmt::format(
            "{} chooses its own steps; for a fixed step use {}", to_string(options.method),
            options.method == Method::bdf ? "backward-euler or rodas5p" : "rk4 or tsit5"));
    }
    if (span / *options.step > static_cast<double>(options.limits.count)) {
        throw ModelError(fmt::format("a step of {} would take {:g} steps, and the limit is {}; "
                                     "take a larger one, or leave the step to the solver",
                                     *options.step, span / *options.step, options.limits.count));
    }
}

void check_noise(const Options& options, const Instance& instance) {
    if (instance.system().noise_terms.empty()) {
        return;
    }
    if (*instance.to < instance.from) {
        throw ModelError("noise cannot be followed through a backward span, since Ito's calculus "
                         "has only one direction of time");
    }
    if (options.method != Method::automatic &&
        std::ranges::count(solve::noisy_methods, options.method) == 0) {
        throw ModelError(Advice{fmt::format("{} cannot handle noise; use tsit5, rodas5p for a "
                                            "stiff model, euler with a fixed step, or ",
                                            to_string(options.method)),
                                Remedy{"method", "auto"}});
    }
}

std::vector<double> absolute_tolerances(const Options& options, std::size_t variables) {
    if (!options.atols.empty() && options.atols.size() != variables) {
        throw ModelError(fmt::format("there are {} absolute tolerances for {} variables",
                                     options.atols.size(), variables));
    }
    std::vector<double> atol = options.atols;
    if (atol.empty() && options.atol) {
        atol.push_back(*options.atol);
    }
    for (const double value : atol) {
        if (!(value >= 0) || std::isinf(value)) {
            throw ModelError(fmt::format("atol must be 0 or more, not {}", value));
        }
    }
    return atol;
}

} // namespace

bool is_random(const model::System& system, const Options& options) {
    return options.stochastic || !system.noise_terms.empty();
}

void refuse_noise(const model::System& system, std::string_view job) {
    if (!system.noise_terms.empty()) {
        throw ModelError(fmt::format(
            "{} needs one smooth solution, and the noise '{}' gives a random path; run and sweep "
            "can follow that, and steady, analyze and the like work on the drift",
            job, system.noises[system.noise_terms[0].noise]));
    }
}

void refuse_fast_reactions(const model::System& system, std::string_view job) {
    if (system.has_fast_reactions) {
        throw ModelError(
            fmt::format("{} cannot handle fast reactions, whose speed drowns all slower "
                        "motion; 'run', 'sweep' and 'steady' can",
                        job));
    }
}

solve::Settings solver_settings(const Options& options, const Instance& instance) {
    if (!instance.to) {
        const double end = instance.from + std::max(10.0, 1e-6 * std::abs(instance.from));
        throw ModelError(
            Advice{"the run has no end: give one, as in ", Remedy{"to", fmt::format("{}", end)},
                   fmt::format(", or in a .odw model add a line such as 'time {} to {}'",
                               instance.from, end)});
    }
    if (!std::isfinite(*instance.to - instance.from)) {
        throw ModelError(fmt::format("the span from {} to {} has no finite length", instance.from,
                                     *instance.to));
    }
    if (!(options.rtol >= tightest_rtol && options.rtol < 1)) {
        throw ModelError(fmt::format("rtol must be at least {} and below 1, not {}", tightest_rtol,
                                     options.rtol));
    }
    const StepLimits& limits = options.limits;
    const auto is_time = [](double time) { return !std::isnan(time); };
    if (!(limits.first >= 0 && limits.smallest >= 0 && limits.largest > 0 &&
          limits.largest >= limits.smallest && limits.count > 0) ||
        !std::all_of(limits.stops.begin(), limits.stops.end(), is_time)) {
        throw ModelError("limits on steps must be positive, with the smallest below the largest");
    }
    if (const model::System& system = instance.system();
        !system.algebraic.empty() &&
        (solve::is_explicit(options.method) || options.method == Method::adams)) {
        throw ModelError(Advice{
            fmt::format("{} is explicit, so it cannot solve the algebraic equation for {}; use "
                        "rodas5p, bdf, backward-euler or ",
                        to_string(options.method), system.variables[system.algebraic[0]].name),
            Remedy{"method", "auto"}});
    }
    check_noise(options, instance);
    check_step(options, std::abs(*instance.to - instance.from));
    if (options.step && *options.step < 4 * solve::epsilon * std::abs(*instance.to)) {
        throw ModelError(fmt::format("a step of {} is lost in the rounding of times near {}",
                                     *options.step, *instance.to));
    }
    return {.from = instance.from,
            .to = *instance.to,
            .method = options.method,
            .step = options.step.value_or(0),
            .rtol = options.rtol,
            .atol = absolute_tolerances(options, instance.state.size()),
            .limits = limits,
            .random = {options.seed, options.run_number}};
}

} // namespace odewire::run
