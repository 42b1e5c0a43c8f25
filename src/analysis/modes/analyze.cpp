#include "analysis/modes/analyze.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/common/conservation.hpp"
#include "analysis/common/formula.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/modes/spectrum.hpp"

namespace odewire::analysis {
namespace {

constexpr std::size_t most_variables_with_formulas = 200;
constexpr std::size_t most_variables_for_rosenbrock = 200;
constexpr double stiff_ratio = 100;
/// Fastest time constants within the shortest time of interest: enough to make a model with a
/// high ratio stiff, and enough to make any model so.
constexpr double mild_separation = 50;
constexpr double wide_separation = 1000;

double fastest_decay(std::span<const Mode> modes) {
    double rate = 0;
    for (const Mode& mode : modes) {
        rate = std::max(rate, -mode.eigenvalue.real());
    }
    return rate;
}

/// The rate of the quickest change that any method must follow, because it does not die away.
double lasting_pace(std::span<const Mode> modes, std::optional<double> span) {
    const std::span<const Mode> moving = moving_modes(modes);
    double pace = span ? 1 / *span : (moving.empty() ? 0 : 1 / moving.back().time_constant);
    for (const Mode& mode : modes) {
        const double decay = -mode.eigenvalue.real();
        const bool rings = decay < 0.1 * std::abs(mode.eigenvalue) &&
                           decay < fastest_decay(modes.first(1)) / stiff_ratio;
        if (decay <= 0 || rings) {
            pace = std::max(pace, std::abs(mode.eigenvalue));
        }
    }
    return pace;
}

void judge(Analysis& result, std::optional<double> span) {
    const double decay = fastest_decay(result.modes);
    const double separation = decay / lasting_pace(result.modes, span);
    const bool high_ratio = result.stiffness_ratio >= stiff_ratio;
    result.stiff = separation >= (high_ratio ? mild_separation : wide_separation);
    if (result.stiff) {
        result.recommended = result.variables.size() <= most_variables_for_rosenbrock
                                 ? Method::rodas5p
                                 : Method::bdf;
        result.verdict = fmt::format(
            "{}. The fastest mode dies away with time constant {}, yet it holds an explicit "
            "method to steps of about that size{}. Use an implicit method: {}.",
            separation >= wide_separation ? "Stiff" : "Mildly stiff", decimal(1 / decay, 3),
            span ? " over the whole span of " + decimal(*span) : "", to_string(result.recommended));
        return;
    }
    result.recommended =
        count_of(result.modes, Mode::Kind::undamped) > 0 ? Method::vern7 : Method::tsit5;
    result.verdict = fmt::format("Not stiff. {} Use an explicit method: {}.",
                                 high_ratio ? "The ratio is high, but no mode dies away much "
                                              "faster than the changes that the run must follow."
                                            : "Accuracy limits the step before stability does.",
                                 to_string(result.recommended));
}

void add_notes(Analysis& result, const VectorField& field) {
    if (result.variables != field.written().names) {
        result.notes.emplace_back(
            "The algebraic equations determine the other variables, which have "
            "no modes of their own.");
    }
    if (result.estimated) {
        result.notes.emplace_back("The model is large, so the extreme eigenvalues are estimated "
                                  "iteratively: the largest, and those nearest zero.");
    }
    if (const std::size_t count = count_of(result.modes, Mode::Kind::growing); count > 0) {
        result.notes.push_back(
            fmt::format("{} growing: nearby solutions part, and errors grow with them.",
                        count == 1 ? "One mode is" : fmt::format("{} modes are", count)));
    }
    if (count_of(result.modes, Mode::Kind::undamped) > 0) {
        result.notes.emplace_back("Undamped modes are left out of the ratio. Forward Euler makes "
                                  "them grow at any step, and backward Euler damps them.");
    }
    if (count_of(result.modes, Mode::Kind::neutral) > 0) {
        result.notes.emplace_back("Zero eigenvalues are left out of the ratio.");
    }
    if (!result.conserved.empty() && !field.system().events.empty()) {
        result.notes.emplace_back("The conservation laws hold between events.");
    }
    if (field.end() && *field.end() < field.start().time) {
        result.notes.emplace_back("The span runs backward, where decay and growth trade places. "
                                  "These figures are for forward time.");
    }
}

/// Throws ModelError, naming the first entry that is not finite.
void require_finite(const Block& free, const VectorField& field, double time) {
    free.matrix.for_each([&](Index i, Index j, double value) {
        if (!std::isfinite(value)) {
            throw ModelError(Advice{
                fmt::format(
                    "the derivative of {}' by {} is {} at {} = {}, so there are no eigenvalues",
                    field.names()[free.variables[i]], field.names()[free.variables[j]],
                    std::isnan(value) ? "undefined" : "infinite", field.system().time_name,
                    decimal(time)),
                "; choose another time with ", Remedy{"at"}});
        }
    });
}

std::vector<Analysis::Derivative> derivatives(const VectorField& field, const Sparse& jacobian) {
    std::vector<Analysis::Derivative> result;
    if (field.is_constrained()) {
        jacobian.for_each([&](Index i, Index j, double value) { result.push_back({i, j, value}); });
        return result;
    }
    const std::vector<graph::Id>& entries = field.jacobian_ids().entries;
    std::vector<std::string> formulas(entries.size());
    if (jacobian.size() <= most_variables_with_formulas) {
        model::System system = field.system();
        const std::vector<graph::Polynomial> expanded = expand(system.graph, entries);
        for (std::size_t k = 0; k < entries.size(); ++k) {
            formulas[k] = formula(system, entries[k], expanded[k]);
        }
    }
    for (Index i = 0; i < jacobian.size(); ++i) {
        for (Index k = jacobian.pattern.row_start[i]; k < jacobian.pattern.row_start[i + 1]; ++k) {
            if (!field.graph().is_constant(entries[k], 0)) {
                result.push_back({i, jacobian.pattern.columns[k], jacobian.values[k] + 0.0,
                                  std::move(formulas[k])});
            }
        }
    }
    return result;
}

Analysis analysis_at(const VectorField& field, const Point& point, const std::vector<Law>& laws,
                     std::optional<double> end) {
    const Block free = free_jacobian(field, point);
    const Sparse& jacobian = free.matrix;
    require_finite(free, field, point.time);
    const Spectrum spectrum(jacobian, laws.size());
    Analysis result{.time_name = field.system().time_name,
                    .time = point.time,
                    .jacobian = derivatives(field, jacobian),
                    .modes = spectrum.modes(),
                    .estimated = spectrum.estimated(),
                    .conserved = named_laws(laws, field, point.state),
                    .stiffness_ratio = stiffness_ratio(spectrum.modes()),
                    .euler_step_limit = euler_step_limit(spectrum.modes())};
    for (const Index i : free.variables) {
        result.variables.push_back(field.names()[i]);
        result.state.push_back(point.state[i]);
    }
    if (const std::span<const Mode> moving = moving_modes(spectrum.modes()); !moving.empty()) {
        result.fastest = spectrum.participants(moving.front(), result.variables);
        result.slowest = spectrum.participants(moving.back(), result.variables);
    }
    const double span = std::abs(end.value_or(missing) - field.start().time);
    judge(result, span > 0 ? std::optional(span) : std::nullopt);
    if (!result.stiff && !field.system().algebraic.empty()) {
        result.recommended = Method::rodas5p;
        result.verdict = "Not stiff, but its algebraic equations need an implicit method: rodas5p.";
    }
    add_notes(result, field);
    return result;
}

Analysis::Sample sample_of(double time, std::span<const Mode> modes) {
    const std::span<const Mode> moving = moving_modes(modes);
    return {time, stiffness_ratio(modes), euler_step_limit(modes),
            moving.empty() ? missing : moving.front().time_constant,
            moving.empty() ? missing : moving.back().time_constant};
}

} // namespace

Point point_at(const run::Family& family, const Options& options) {
    const VectorField field(family,
                            {.from = options.from, .to = options.at[0], .set = options.set});
    Point point;
    field.follow(options, [&](const Point& row) { point = row; });
    if (point.state.empty() || point.time != options.at[0]) {
        throw ModelError(
            fmt::format("an event stops the run before {} = {}; choose an earlier time",
                        field.system().time_name, decimal(options.at[0])));
    }
    return point;
}

Analysis analyze(const run::Family& family, const Options& options) {
    if (options.at.size() > 1) {
        throw ModelError(
            Advice{"analyze looks at one time; use ", Remedy{"along"}, " to follow several"});
    }
    Options whole = options;
    whole.at.clear();
    VectorField field(family, whole, !options.at.empty());
    if (!all_finite(field.start().state) && field.jacobian_uses(bit(graph::Bank::state))) {
        field = VectorField(family, whole); // This names the initial values that are missing.
    }
    Point point = field.start();
    std::optional<double> end = field.end();
    if (!options.at.empty()) {
        point = point_at(family, options);
        end = std::abs(end.value_or(missing) - field.start().time) >
                      std::abs(point.time - field.start().time)
                  ? end
                  : point.time;
    }
    Analysis result = analysis_at(field, point, conservation_laws(field), end);
    if (!field.has_constant_jacobian()) {
        result.notes.emplace_back("The Jacobian changes during a run, so these figures hold only "
                                  "here. An analysis along the run follows them.");
    }
    return result;
}

Analysis analyze_along(const run::Family& family, const Options& options) {
    const VectorField field(family, options);
    const std::vector<Law> laws = conservation_laws(field);
    Options rows = options;
    if (rows.at.empty() && !rows.points && !rows.every && !rows.each_step) {
        rows.points = field.names().size() <= largest_quick_block ? 201 : 21;
    }

    std::vector<Analysis::Sample> samples;
    std::optional<Spectrum> spectrum;
    Point stiffest = field.start();
    double decay = -1;
    field.follow(rows, [&](const Point& point) {
        if (!spectrum || !field.has_constant_jacobian()) {
            const Sparse jacobian = free_jacobian(field, point).matrix;
            if (!all_finite(jacobian.values)) {
                samples.push_back({point.time, missing, missing, missing, missing});
                return;
            }
            spectrum.emplace(jacobian, laws.size(), largest_quick_block);
        }
        samples.push_back(sample_of(point.time, spectrum->modes()));
        if (const double here = fastest_decay(spectrum->modes()); here > decay) {
            decay = here;
            stiffest = point;
        }
    });
    Analysis result =
        analysis_at(field, stiffest, laws, samples.empty() ? field.end() : samples.back().time);
    result.along = std::move(samples);
    if (spectrum && spectrum->estimated() && !result.estimated) {
        result.notes.emplace_back(
            "Along the run, the extreme eigenvalues are estimated iteratively.");
    }
    return result;
}

} // namespace odewire::analysis
