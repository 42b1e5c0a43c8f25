#include "analysis/orbits/cycle.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/common/formula.hpp"
#include "analysis/common/wander.hpp"
#include "analysis/orbits/forcing.hpp"
#include "analysis/orbits/search.hpp"
#include "run/collect.hpp"
#include "run/compiled.hpp"

namespace odewire::analysis {
namespace {

/// The monodromy matrix is dense.
constexpr std::size_t most_cycle_variables = 1000;
constexpr double cycle_rtol = 1e-12;

/// The model with its schedules tied to its own start, so that a run may begin at any time.
std::shared_ptr<const run::Compiled> restartable(const VectorField& field) {
    if (field.system().events.empty()) {
        return field.instance().compiled;
    }
    model::System system = field.instance().system();
    for (model::Event& event : system.events) {
        if (event.action.period != graph::none && event.action.first == graph::none) {
            event.action.first = system.graph.constant(field.start().time);
        }
        event.action.fires_at_start = false;
    }
    return std::make_shared<const run::Compiled>(std::move(system), run::Stopwatch());
}

/// The end of the model's span, if it has one. Under forcing it is a whole number of periods on,
/// and a bit if there are events, since those tend to fall on round times.
Point after_transient(const VectorField& field, double period, const Options& options) {
    Point point = field.start();
    double length = std::max(field.end().value_or(point.time) - point.time, 0.0);
    if (period > 0) {
        length =
            (std::ceil(length / period) + (field.system().events.empty() ? 0 : 0.381966)) * period;
    }
    if (length > 0) {
        const double end = point.time + length;
        visit_rows(field.instance().compiled, field.start(), end,
                   {.at = {end}, .progress = options.progress}, [&](const Point& row) {
                       point = row;
                       return true;
                   });
    }
    return point;
}

std::string verdict_on(const Orbit& orbit) {
    if (orbit.exponents.empty() || std::exp(orbit.exponents[0].real()) == 0) {
        return "stable: a disturbance is gone within a period";
    }
    const double growth = orbit.exponents[0].real();
    if (growth == 0) {
        return "marginal: a disturbance neither grows nor shrinks, as in a conservative model";
    }
    return fmt::format("{}stable: each period multiplies a disturbance by up to {}",
                       growth > 0 ? "un" : "", decimal(std::exp(growth)));
}

/// A cycle's equations, with the inputs that events have left at a point.
struct Setting {
    Setting(const VectorField& field, const std::vector<Law>& laws, const Point& point,
            const std::shared_ptr<const run::Compiled>& compiled, const Options& options)
        : flow(field, point, laws, {.columns = options.columns, .keeps_time = true}),
          map(field.system().events.empty() ? FlowMap(flow, options)
                                            : FlowMap(flow, options, compiled, point.inputs)) {
        map.rtol = cycle_rtol;
    }

    Flow flow;
    FlowMap map;
};

} // namespace

Cycle cycle(const run::Family& family, const Options& options, std::optional<double> given_period) {
    const VectorField field(family, {.from = options.from, .to = options.to, .set = options.set});
    if (field.names().size() > most_cycle_variables) {
        throw ModelError(fmt::format("cycle takes at most {} variables, and this model has {}",
                                     most_cycle_variables, field.names().size()));
    }
    field.instance().compiled->columns(options.columns); // A bad name should cost no work.
    const Forcing repetition = forcing_of(field, given_period);
    const double forcing = repetition.period;
    const auto compiled = restartable(field);
    const std::vector<Law> laws =
        field.system().events.empty() ? conservation_laws(field) : std::vector<Law>();
    std::optional<Setting> setting;
    const auto refine = [&](const Orbit& guess) {
        setting.emplace(field, laws, guess.point, compiled, options);
        return refined(setting->flow, setting->map, guess, forcing);
    };
    const Point start = after_transient(field, forcing, options);
    const Orbit orbit = OrbitSearch{compiled, field.names(), forcing, 4, refine}.from(
        start, field.jacobian(start).norm(), {.rtol = 1e-10, .progress = options.progress});

    const double from = forcing > 0 ? orbit.point.time : 0;
    Cycle result{.variables = field.written().names,
                 .values = field.written().at(orbit.point),
                 .time_name = field.system().time_name,
                 .time = field.start().time,
                 .period = orbit.period,
                 .forcing_period = forcing,
                 .multipliers = ComplexVector(forcing > 0 ? 0 : 1, 1.0),
                 .stable = orbit.is_stable(),
                 .verdict = verdict_on(orbit),
                 .columns = setting->flow.column_names};
    if (forcing > 0) {
        const double laps = (from - result.time) / orbit.period;
        const double rest = laps - std::floor(laps + 1e-9);
        result.time += rest < 1e-9 ? 0 : rest * orbit.period;
    }
    for (const Complex exponent : orbit.exponents) {
        const Complex value = std::exp(exponent);
        result.multipliers.push_back(std::abs(value.imag()) < 1e-14 * std::abs(value) ? value.real()
                                                                                      : value);
    }
    std::ranges::stable_sort(result.multipliers, {}, [](Complex z) { return -std::abs(z); });
    setting->map.widen_extremes(orbit.point.state, from, orbit.period, result.least,
                                result.greatest);
    result.picture = plot(run::collect(
        {compiled, orbit.point.inputs, orbit.point.state, result.time, result.time + orbit.period},
        {.points = 801, .each_step = true, .columns = result.columns, .rtol = 1e-10}));
    if (!repetition.is_proved) {
        result.notes.push_back(fmt::format(
            "The model follows {} in a way that may not repeat for ever. Samples of its first two "
            "periods agree, but if it changes later, this cycle does not last.",
            result.time_name));
    }
    if (!orbit.attracts_run) {
        result.notes.emplace_back(
            "A long run does not settle on this orbit or on any other: it may "
            "be chaotic or quasiperiodic, or only slow to settle.");
    }
    if (!setting->map.is_smooth()) {
        result.notes.emplace_back(
            "The model has jumps, so the multipliers come from runs to either "
            "side of the orbit, and have about six digits.");
    }
    if (!laws.empty()) {
        result.notes.emplace_back("The conserved totals are held, and have no multipliers.");
    }
    return result;
}

} // namespace odewire::analysis
