#include "analysis/branches/bifurcation.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/branches/diagram.hpp"
#include "analysis/common/formula.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/steady/all.hpp"
#include "analysis/steady/find_rest.hpp"
#include "analysis/steady/newton.hpp"
#include "analysis/steady/steady.hpp"
#include "analysis/steady/threshold.hpp"
#include "run/compiled.hpp"

namespace odewire::analysis {
namespace {

/// Each step along a branch of cycles costs the square of this.
constexpr std::size_t most_variables_with_cycles = 100;

/// A model at any value of the varied input.
class Varied {
public:
    Varied(const run::Family& family, const Range& vary, const Options& options)
        : family_(family), vary_(vary), options_(options) {}

    /// The model's own value, or the nearest in the range. Throws ModelError if it cannot vary.
    double own_value() const {
        run::Instance own;
        try {
            own = family_.instantiate({.from = options_.from, .set = options_.set}, false);
        } catch (const ModelError&) {
            return vary_.low; // It may have none. Any other fault comes up again.
        }
        if (std::ranges::count(own.system().outputs, vary_.name, &model::Output::name) > 0) {
            return vary_.low; // It follows a formula, which a number may replace.
        }
        const std::size_t slot = free_slot(*own.compiled, vary_.name);
        const std::size_t inputs = own.inputs.size();
        const double value = slot < inputs ? own.inputs[slot] : own.state[slot - inputs];
        return std::isnan(value) ? vary_.low : std::clamp(value, vary_.low, vary_.high);
    }

    Options options_at(double value) const {
        Options options{.from = options_.from, .set = options_.set, .progress = options_.progress};
        options.set[vary_.name] = value;
        return options;
    }

    VectorField field_at(double value) const { return {family_, options_at(value), false}; }

    /// None if the model has no start there, as where its algebraic equations have no solution.
    std::optional<VectorField> field_if_any(double value) const {
        try {
            return field_at(value);
        } catch (const Interrupted&) {
            throw;
        } catch (const Error&) {
            return std::nullopt;
        }
    }

    /// A value at which the model has a start: well inside the range, or else ever nearer to its
    /// own. A round one might change the equations, as a rate of zero does.
    double ordinary_value(double own, double along) const {
        for (const double share : {1.0, 0.1, 1e-3, 1e-6}) {
            const double offset = share * (std::lerp(vary_.low, vary_.high, along) - own);
            for (const double value : {own + offset, own - offset}) {
                if (value > vary_.low && value < vary_.high && field_if_any(value)) {
                    return value;
                }
            }
        }
        return own;
    }

    /// Those of a field, which must hold at another value too.
    std::vector<Law> laws(const VectorField& field, double own) const {
        std::vector<Law> laws = conservation_laws(field);
        if (!laws.empty() &&
            !std::ranges::equal(laws, conservation_laws(field_at(ordinary_value(own, 0.707107))),
                                {}, &Law::weights, &Law::weights)) {
            throw ModelError(fmt::format("{} weighs the variables in a conserved total, which "
                                         "bifurcation cannot follow; write the model in amounts",
                                         vary_.name));
        }
        return laws;
    }

    Point first_guess_in(const VectorField& field, const std::vector<Law>& laws,
                         double value) const {
        Options options = options_at(value);
        options.at = options_.at;
        return first_guess(family_, field, laws, options);
    }

private:
    const run::Family& family_;
    const Range& vary_;
    const Options& options_;
};

std::vector<Vector> equilibria_at(const VectorField& field, const std::vector<Law>& laws,
                                  const Point& start, const std::vector<Range>& within,
                                  Diagram& diagram) {
    if (within.empty()) {
        return {find_rest(field, laws, start, {.progress = diagram.options.progress}).state};
    }
    const auto [all, states] =
        equilibria_in(box_of(within, field.written().names), field, laws, start, diagram.options);
    if (states.empty()) {
        throw SolveError("no equilibrium found in the box", start.time);
    }
    if (!all.complete) {
        diagram.note("The box may hold more equilibria to start from: " + all.reason + ".");
    }
    return states;
}

/// Starts at the model's own value. If there is no equilibrium there, or a special point, it
/// tries beside that and then across the range.
void follow_from_somewhere(Diagram& diagram, const Varied& varied, double own,
                           const std::vector<Law>& laws, const std::vector<Range>& within) {
    const Range& vary = diagram.result.vary;
    const double aside = 0.0137 * diagram.width();
    std::string failure;
    for (const double at : {own, own + aside, own - aside, vary.low + aside, vary.high - aside,
                            std::lerp(vary.low, vary.high, 0.4871)}) {
        if (at < vary.low || at > vary.high || (at != own && !varied.field_if_any(at))) {
            continue;
        }
        try {
            const VectorField field = varied.field_at(at);
            if (field.names() != diagram.flow.names) {
                continue; // A zero has changed the structure of the equations.
            }
            const Point start = varied.first_guess_in(field, laws, at);
            Vector sizes;
            widen(sizes, start.state);
            std::vector<Vector> starts = equilibria_at(field, laws, start, within, diagram);
            const auto is_rough = [&](const Vector& x) {
                return !is_smooth_at(field, {start.time, x, start.inputs}, sizes);
            };
            if (std::erase_if(starts, is_rough) > 0) {
                diagram.note("An equilibrium where the rates are not smooth is left out.");
            }
            for (Vector& u : starts) {
                u.push_back(at);
            }
            if (!starts.empty() && follow_equilibria(diagram, starts, sizes)) {
                return;
            }
            throw SolveError("the equilibrium has a zero eigenvalue, or rates that are not smooth, "
                             "so no single branch runs through it",
                             start.time);
        } catch (const Interrupted&) {
            throw;
        } catch (const SolveError& error) {
            diagram.result.notes.clear();
            if (failure.empty()) {
                failure = fmt::format("at {} = {}, {}", vary.name, decimal(at), error.what());
            }
        }
    }
    throw SolveError(failure + ". Other values in the range do no better", 0);
}

/// Rounds off what lies beyond the accuracy of the special points, so that a zero is one.
void tidy(Bifurcation& result, const Diagram& diagram) {
    Vector sizes(result.columns.size());
    for (const Bifurcation::Branch& branch : result.branches) {
        widen(sizes, branch.points[branch.points.size() / 2].values);
    }
    for (Bifurcation::Special& special : result.special) {
        Bifurcation::Point& point = special.point;
        point.at = snapped(point.at, 1e-11 * diagram.width());
        for (std::size_t k = 0; k < point.values.size(); ++k) {
            point.values[k] = snapped(point.values[k], 1e-10 * sizes[k]);
        }
    }
    std::ranges::stable_sort(result.special, {}, [](const Bifurcation::Special& special) {
        return std::pair(special.kind > Bifurcation::Kind::hopf, special.point.at);
    });
}

} // namespace

void Diagram::note(const std::string& text) {
    if (std::ranges::count(result.notes, text) == 0) {
        result.notes.push_back(text);
    }
}

void Diagram::add_halves(Bifurcation::Branch backward, const Bifurcation::Branch& forward) {
    std::vector<Bifurcation::Point>& points = backward.points;
    std::ranges::reverse(points);
    points.resize(points.size() - (points.empty() ? 0 : 1));
    points.insert(points.end(), forward.points.begin(), forward.points.end());
    result.branches.push_back(
        {forward.cycles, std::move(points), backward.last_end, forward.last_end});
}

Bifurcation bifurcation(const run::Family& family, const BifurcationOptions& how,
                        const Options& options) {
    check_range(how.vary);
    const Varied varied(family, how.vary, options);
    const double own = varied.own_value();
    const double inside = varied.ordinary_value(own, 0.381966);
    const VectorField field = varied.field_at(inside);
    const std::vector<Law> laws = varied.laws(field, own);
    const Point start = varied.first_guess_in(field, laws, inside);
    const Flow flow(field, start, laws,
                    {.free = {how.vary.name}, .given = options.set, .columns = options.columns});

    Diagram diagram{flow, options, {.vary = how.vary, .columns = flow.column_names}};
    follow_from_somewhere(diagram, varied, own, laws, how.within);
    if (how.cycles && flow.dimension() > 1 && flow.size() <= most_variables_with_cycles) {
        // A run that starts at an equilibrium would stay there.
        Vector initial = irregular_vector(flow.size());
        for (std::size_t i = 0; i < initial.size(); ++i) {
            initial[i] = start.state[i] + 1e-3 * diagram.scales[i] * std::abs(initial[i]);
        }
        follow_cycles(diagram, initial);
    } else if (how.cycles && !diagram.births.empty()) {
        diagram.note(fmt::format("Cycles are not followed in a model of more than {} variables.",
                                 most_variables_with_cycles));
    }
    if (!field.system().events.empty()) {
        diagram.note("The model's events are left out.");
    }
    tidy(diagram.result, diagram);
    return std::move(diagram.result);
}

} // namespace odewire::analysis
