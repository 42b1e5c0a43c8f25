#include "analysis/steady/steady.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "analysis/common/formula.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/modes/spectrum.hpp"
#include "analysis/steady/delayed.hpp"
#include "analysis/steady/newton.hpp"
#include "analysis/steady/threshold.hpp"
#include "run/compiled.hpp"
#include "text/suggest.hpp"

namespace odewire::analysis {
namespace {

/// A run this near a stable equilibrium, relative to each variable's size, is taken to end there.
constexpr double nearness = 1e-3;

bool is_near(const Vector& a, const Vector& b, const Vector& sizes, double fraction = nearness) {
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (std::abs(a[i] - b[i]) > fraction * sizes[i] && sizes[i] > 0) {
            return false;
        }
    }
    return true;
}

/// Whether a state of amounts, none negative, has come to hold a negative one, or else a new zero.
bool loses_amounts(const Vector& from, const Vector& to, bool zero_counts) {
    bool lost = false;
    for (std::size_t i = 0; i < from.size(); ++i) {
        if (from[i] < 0) {
            return false;
        }
        lost = lost || to[i] < 0 || (zero_counts && to[i] == 0 && from[i] > 0);
    }
    return lost;
}

/// None if the rates have no linear part there.
std::optional<Spectrum> spectrum_at(const VectorField& field, const std::vector<Law>& laws,
                                    const Point& point, const Vector& sizes,
                                    std::size_t dense_limit) {
    return is_smooth_at(field, point, sizes)
               ? std::optional(
                     Spectrum(free_jacobian(field, point).matrix, laws.size(), dense_limit))
               : std::nullopt;
}

/// What an equilibrium's eigenvalues say.
struct Outlook {
    bool unstable = false;
    bool undecided = false; ///< One is zero, or there are none.
};

class Search {
public:
    Search(const VectorField& field, const std::vector<Law>& laws, const Point& start,
           const Options& options)
        : field_(field), laws_(laws), start_(start), options_(options), newton_(field, laws, start),
          last_(start.state) {
        widen(sizes_, start.state);
    }

    std::optional<Vector> by_newton() { return newton_.solve(start_.state); }

    /// Where a run settles.
    std::optional<Vector> by_integration() {
        std::optional<Vector> rest;
        int still = 0;
        field_.settle(start_, options_, [&](const Vector& state) {
            widen(sizes_, state);
            still = is_near(state, last_, sizes_, stillness) ? still + 1 : 0;
            last_ = state;
            rest = resting_place(state);
            if (!rest && still >= still_checkpoints) {
                rest = held_still(field_, at(state), sizes_);
            }
            return !rest;
        });
        return rest;
    }

    /// An equilibrium with no amount lost that the run went by, such as the centre of a cycle.
    std::optional<Vector> circled() const {
        return passed_ && !loses_amounts(start_.state, *passed_, true) ? passed_ : std::nullopt;
    }

    /// The same, if need be by damping the run.
    std::optional<Vector> by_relaxation() {
        if (!circled()) {
            const std::optional<Vector> rest = newton_.solve(relaxed(field_, start_));
            passed_ = rest ? rest : passed_;
        }
        return circled();
    }

    /// Any that the run went by, or one found from other guesses.
    std::optional<Vector> from_elsewhere() {
        const int attempts = start_.state.size() <= largest_quick_block ? 12 : 1;
        for (int attempt = 0; attempt < attempts && !passed_; ++attempt) {
            Vector guess = start_.state;
            for (std::size_t i = 0; i < guess.size(); ++i) {
                const double spread =
                    std::pow(10.0, attempt / 4) * std::sin(1.0 + 2.4 * attempt + 1.7 * i);
                guess[i] += spread * (guess[i] == 0 ? 1 : std::abs(guess[i]));
            }
            passed_ = newton_.solve(guess);
        }
        return passed_;
    }

    SolveError failure() const {
        const Vector rates = field_.rates(at(last_));
        const auto slower = [](double a, double b) { return std::abs(a) < std::abs(b); };
        const std::size_t i = std::max_element(rates.begin(), rates.end(), slower) - rates.begin();
        return {
            fmt::format("no equilibrium found: Newton's method does not converge, and a run does "
                        "not settle ({0} reaches {1}, with {0}' = {2}). If there is one, set "
                        "the initial values nearer to it",
                        field_.names()[i], decimal(last_[i]), decimal(rates[i])),
            start_.time};
    }

    Outlook outlook(const Vector& state) const {
        const std::optional<Spectrum> found =
            spectrum_at(field_, laws_, at(state), sizes_, largest_quick_block);
        return {found && count_of(found->modes(), Mode::Kind::growing) > 0,
                !found || count_of(found->modes(), Mode::Kind::neutral) > 0};
    }

    const Vector& sizes() const { return sizes_; }

private:
    Point at(const Vector& state) const { return {start_.time, state, start_.inputs}; }

    std::optional<Vector> resting_place(const Vector& state) {
        std::optional<Vector> rest = newton_.at_rest(state, sizes_);
        const bool is_here = rest.has_value();
        if (!is_here && (state.size() <= largest_quick_block || tried_.empty() ||
                         !is_near(state, tried_, sizes_))) {
            tried_ = state;
            rest = newton_.solve(state);
        }
        if (!rest) {
            return std::nullopt;
        }
        passed_ = circled() ? passed_ : rest;
        if (!is_near(*rest, state, sizes_)) {
            return std::nullopt;
        }
        const auto [unstable, undecided] = outlook(*rest);
        return !unstable && (is_here || !undecided) ? rest : std::nullopt;
    }

    const VectorField& field_;
    const std::vector<Law>& laws_;
    Point start_;
    const Options& options_;
    Newton newton_;
    Vector last_;
    Vector sizes_; // How large each variable has been.
    Vector tried_; // A large model is spared Newton's method until it has moved on from here.
    std::optional<Vector> passed_;
};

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
        rest.stable = count_of(rest.modes, Mode::Kind::decaying) +
                          count_of(rest.modes, Mode::Kind::conserved) ==
                      rest.modes.size();
        rest.verdict = verdict_on(rest.modes);
    }
    return rest;
}

void find_equilibrium(Search& search, const Vector& start, SteadyState& result) {
    std::optional<Vector> found = search.by_newton();
    const auto [unstable, undecided] = found ? search.outlook(*found) : Outlook{};
    // Newton's method may land anywhere on a line of equilibria, at negative amounts, or at an
    // extinction that cannot last. The state that a run reaches is the better answer then.
    const bool doubtful = !found || undecided || loses_amounts(start, *found, unstable);
    std::optional<Vector> reached;
    if ((doubtful || unstable) && found != start) {
        reached = search.by_integration();
        if (doubtful && !reached) {
            reached = search.by_relaxation();
        }
        if (doubtful && reached) {
            Vector sizes;
            widen(sizes, *reached);
            result.integrated = !found || !is_near(*reached, *found, sizes);
            found = reached;
        } else if (reached) {
            result.settles_at = *reached;
        }
    }
    if (!found) {
        found = search.from_elsewhere();
    }
    if (!found) {
        throw search.failure();
    }
    result.values = *found;
    if (!reached && loses_amounts(start, *found, false)) {
        result.notes.emplace_back("A run from the initial values does not settle, and no "
                                  "equilibrium was found without negative values.");
    }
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
        result.stable = count_of(result.modes, Mode::Kind::decaying) +
                            count_of(result.modes, Mode::Kind::conserved) ==
                        result.modes.size();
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

Vector equilibrium_from(const VectorField& field, const std::vector<Law>& laws, const Point& start,
                        const Options& options) {
    Search search(field, laws, start, options);
    SteadyState found;
    find_equilibrium(search, start.state, found);
    return found.values;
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
    Search search(field, laws, start, options);
    SteadyState found;
    find_equilibrium(search, start.state, found);

    SteadyState result =
        described(field, laws, {start.time, found.values, start.inputs}, search.sizes(), options);
    result.conserved = named_laws(laws, field, start.state);
    result.integrated = found.integrated;
    if (!found.settles_at.empty()) {
        result.settles_at = field.written().at({start.time, found.settles_at, start.inputs});
    }
    add_outputs(result, given, {start.time, found.values, start.inputs}, options);
    result.notes.insert(result.notes.begin(), found.notes.begin(), found.notes.end());
    if (!field.system().events.empty()) {
        result.notes.emplace_back("The model's events are left out.");
    }
    return result;
}

} // namespace odewire::analysis

namespace odewire {

std::string SteadyState::kind() const {
    using analysis::count_of;
    const std::size_t growing = count_of(modes, Mode::Kind::growing);
    const std::size_t decaying = count_of(modes, Mode::Kind::decaying);
    if (modes.empty()) {
        return verdict.ends_with("nothing moves") ? "fixed" : "non-smooth";
    }
    if (growing > 0 && decaying > 0) {
        return "saddle";
    }
    if (count_of(modes, Mode::Kind::neutral) > 0) {
        return "degenerate";
    }
    if (count_of(modes, Mode::Kind::undamped) > 0) {
        return "centre";
    }
    const bool spirals =
        growing + decaying > 0 && analysis::moving_modes(modes).back().eigenvalue.imag() != 0;
    return std::string(growing > 0 ? "unstable" : "stable") + (spirals ? " focus" : " node");
}

double SteadyState::operator[](std::string_view name) const {
    const auto found = std::find(variables.begin(), variables.end(), name);
    if (const auto output = std::ranges::find(outputs, name);
        found == variables.end() && output != outputs.end()) {
        return output_values[output - outputs.begin()];
    }
    if (const auto slope = std::ranges::find(sensitivities, name); slope != sensitivities.end()) {
        return sensitivity_values[slope - sensitivities.begin()];
    }
    if (found == variables.end()) {
        throw ModelError(
            fmt::format("there is no variable '{}'{}", name, text::did_you_mean(name, variables)));
    }
    return values[found - variables.begin()];
}

Settings SteadyState::initial_values() const {
    Settings settings;
    for (std::size_t i = 0; i < variables.size(); ++i) {
        settings[variables[i] + (constrained ? "(0)~" : "(0)")] =
            (settles_at.empty() ? values : settles_at)[i];
    }
    return settings;
}

} // namespace odewire
