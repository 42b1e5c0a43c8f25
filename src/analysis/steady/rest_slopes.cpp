#include "analysis/steady/rest_slopes.hpp"

#include <fmt/format.h>

#include "analysis/common/conservation.hpp"
#include "analysis/modes/spectrum.hpp"
#include "analysis/steady/find_rest.hpp"
#include "analysis/steady/newton.hpp"
#include "analysis/steady/steady.hpp"
#include "analysis/steady/threshold.hpp"
#include "graph/sum.hpp"
#include "odewire/error.hpp"
#include "run/slopes.hpp"
#include "sensitivity/experiment.hpp"

namespace odewire::analysis {
namespace {

/// What may be left of a sum that should cancel, or between two ways to the same state.
constexpr double agreement = 1e-6;

/// The implicit function theorem, with each conservation law in place of a rate that it implies.
class IsolatedRest {
public:
    IsolatedRest(const VectorField& field, const std::vector<Law>& laws, Point rest)
        : field_(field), laws_(laws), rest_(std::move(rest)), graph_(field.graph()),
          rows_(redundant_variables(laws, field.rate_sizes(rest_))),
          matrix_(with_rows_replaced(field.jacobian(rest_), rows_, laws)),
          solver_(linear::Plan(matrix_.pattern, 0, linear::Iteration::never)),
          is_regular_(solver_.factor(matrix_.values, 0)), by_inputs_(partials(field.rate_ids())) {
        if (is_regular_ && !laws.empty()) {
            turning_ = partials(turning_ids());
        }
    }

    /// `start` has the derivatives of the inputs and then of the initial values. None if a law
    /// holds only for the inputs as they are.
    std::optional<Vector> slopes(const Vector& start) {
        Vector push = times(by_inputs_, start);
        const Vector turn = laws_.empty() ? Vector() : times(turning_, start);
        const Vector initial(start.begin() + std::ssize(rest_.inputs), start.end());
        Vector totals;
        for (const Law& law : laws_) {
            if (!cancels(law, start)) {
                return std::nullopt;
            }
            totals.push_back(law.total(initial) - law.total(turn));
        }
        for (std::size_t k = 0; k < rows_.size(); ++k) {
            push[rows_[k]] = -totals[k];
        }
        const Vector found = solve(push);
        return is_regular_ && all_finite(found) ? std::optional(found) : std::nullopt;
    }

private:
    struct Rectangle {
        graph::Pattern pattern; // Its columns are inputs.
        Vector values;
    };

    /// The x for which the matrix times x, plus `push`, is zero.
    Vector solve(const Vector& push) {
        Vector x(push.size());
        if (is_regular_) {
            solver_.solve(push.data(), x.data());
        }
        return x;
    }

    Rectangle partials(std::span<const graph::Id> roots) {
        graph::Jacobian found = graph::gradients(graph_, roots, [&](graph::Id symbol) {
            return graph_[symbol].bank() == graph::Bank::input;
        });
        for (Index& column : found.pattern.columns) {
            column = graph_[column].index();
        }
        return {std::move(found.pattern),
                graph::evaluate(graph_, found.entries,
                                {&rest_.time, rest_.state.data(), rest_.inputs.data()})};
    }

    template <class Visit>
    static void for_each_term(const Rectangle& a, Index row, const Vector& x, Visit visit) {
        for (Index e = a.pattern.row_start[row]; e < a.pattern.row_start[row + 1]; ++e) {
            if (x[a.pattern.columns[e]] != 0) {
                visit(a.values[e] * x[a.pattern.columns[e]]);
            }
        }
    }

    static Vector times(const Rectangle& a, const Vector& x) {
        Vector product(a.pattern.size());
        for (Index i = 0; i < product.size(); ++i) {
            for_each_term(a, i, x, [&](double term) { product[i] += term; });
        }
        return product;
    }

    /// A law's weights c may depend on the inputs, as volumes do. That adds c' (start - rest) to
    /// its total. With start - rest = J z, and c J = 0 for all inputs, this is -c (J z)'. So it
    /// returns J z.
    std::vector<graph::Id> turning_ids() {
        Vector way(rest_.state.size());
        for (std::size_t i = 0; i < way.size(); ++i) {
            const double start = field_.start().state[i];
            way[i] = std::isnan(start) ? 0 : rest_.state[i] - start;
        }
        for (const Index row : rows_) {
            way[row] = 0;
        }
        const Vector z = solve(way);
        return graph::derive_along(graph_, field_.rate_ids(), [&](graph::Id id) {
            const graph::Node symbol = graph_[id];
            return symbol.bank() == graph::Bank::state ? graph_.constant(z[symbol.index()])
                                                       : graph::none;
        });
    }

    /// Whether a law's total stays still under a push, but for the rounding of the rates.
    bool cancels(const Law& law, const Vector& start) const {
        const Vector sizes = field_.rate_sizes(rest_);
        double share = 0; // The largest by which an input moves.
        for (std::size_t k = 0; k < rest_.inputs.size(); ++k) {
            share = rest_.inputs[k] == 0 ? share
                                         : std::max(share, std::abs(start[k] / rest_.inputs[k]));
        }
        graph::Sum<double> sum;
        for (const auto& entry : law.weights) {
            for_each_term(by_inputs_, entry.first, start,
                          [&](double term) { sum.add(entry.second * term); });
            sum.size += std::abs(entry.second) * share * sizes[entry.first];
        }
        return sum.net(agreement) == 0;
    }

    const VectorField& field_;
    const std::vector<Law>& laws_;
    Point rest_;
    graph::Graph graph_;
    std::vector<Index> rows_; // Those that the laws take.
    Sparse matrix_;
    linear::Solver solver_;
    bool is_regular_;
    Rectangle by_inputs_;
    Rectangle turning_;
};

std::vector<solve::Seed> unit_seeds(const run::Compiled& compiled,
                                    const std::vector<std::string>& names) {
    std::vector<solve::Seed> seeds;
    for (const std::size_t slot : run::slots_to_vary(compiled, names)) {
        seeds.push_back({slot, seeds.size()});
    }
    return seeds;
}

/// For each name, the derivatives of the inputs and the initial values, by their slots.
std::vector<Vector> start_slopes(const run::Instance& instance,
                                 const std::vector<std::string>& names) {
    const run::Compiled& compiled = *instance.compiled;
    std::vector<Vector> slopes(names.size(), Vector(compiled.slots()));
    for (const solve::Seed& seed :
         compiled.slopes().at_start(instance, unit_seeds(compiled, names))) {
        slopes[seed.direction][seed.slot] = seed.slot < compiled.from_slot() ? seed.weight : 0;
    }
    return slopes;
}

[[noreturn]] void refuse_slopes(const std::string& name, std::string_view reason, double time) {
    throw SolveError(fmt::format("the steady state has no sensitivity to {}: {}", name, reason),
                     time);
}

/// Whether runs with one name nudged either way end where its slopes say. Tangents also settle
/// where there is no derivative, as at a fold. One way may lead out of the model's domain.
bool nudges_confirm(sensitivity::Leg leg, std::size_t slot, const Vector& end, const Vector& slopes,
                    const Vector& sizes, const Options& options) {
    constexpr double share = 3e-4; // The most by which the name or any variable is to move.
    constexpr double curvature = 0.05;
    const double value = leg.compiled->complete(leg.given)[slot];
    double nudge = share * (value != 0 ? std::abs(value) : 1);
    for (std::size_t i = 0; i < slopes.size(); ++i) {
        nudge = sizes[i] > 0 ? std::min(nudge, share * sizes[i] / std::abs(slopes[i])) : nudge;
    }
    bool confirmed = false;
    for (const double change : {nudge, -nudge}) {
        leg.given[slot] = value + change;
        Vector moved;
        try {
            moved = sensitivity::values(leg, options).values;
        } catch (const Interrupted&) {
            throw;
        } catch (const Error&) {
            continue;
        }
        for (std::size_t i = 0; i < slopes.size(); ++i) {
            const double expected = change * slopes[i];
            const double allowed = curvature * std::abs(expected) + 3 * agreement * sizes[i];
            if (sizes[i] > 0 && !(std::abs(moved[i] - end[i] - expected) <= allowed)) {
                return false;
            }
        }
        confirmed = true;
    }
    return confirmed;
}

/// On a line of equilibria or on a threshold, where a run ends depends on the way there.
std::vector<Vector> slopes_by_running(const run::Instance& instance, const Point& rest,
                                      const Vector& sizes, const std::vector<std::string>& names,
                                      const Options& options) {
    constexpr std::string_view reason =
        "it is on a threshold or has an eigenvalue of zero, and no plain run from the initial "
        "values settles there";
    if (!instance.system().events.empty() || !all_finite(instance.state)) {
        refuse_slopes(names[0], reason, rest.time);
    }
    const sensitivity::Leg leg{instance.compiled,
                               instance.given,
                               unit_seeds(*instance.compiled, names),
                               {std::numeric_limits<double>::infinity()},
                               instance.compiled->state_columns({})};
    const Options tight{.rtol = 1e-10, .progress = options.progress};
    const sensitivity::Solution solution = sensitivity::jacobian(leg, names.size(), tight);
    std::vector<Vector> slopes(names.size());
    for (std::size_t i = 0; i < rest.state.size(); ++i) {
        if (!(std::abs(solution.values[i] - rest.state[i]) <= agreement * sizes[i]) &&
            sizes[i] > 0) {
            refuse_slopes(names[0], reason, rest.time);
        }
        for (std::size_t d = 0; d < names.size(); ++d) {
            slopes[d].push_back(solution.derivatives[i * names.size() + d]);
        }
    }
    for (std::size_t d = 0; d < names.size(); ++d) {
        if (!nudges_confirm(leg, leg.seeds[d].slot, solution.values, slopes[d], sizes, tight)) {
            refuse_slopes(names[d],
                          "it does not move in proportion to a small change in that, as at "
                          "a fold, a branch point or a kink",
                          rest.time);
        }
    }
    return slopes;
}

} // namespace

std::vector<Vector> rest_slopes(const run::Family& family, const Options& options,
                                const Vector& rest, const std::vector<std::string>& names) {
    const Options start{.from = options.from, .set = options.set};
    const run::Instance instance = family.instantiate(start, false);
    std::vector<Vector> slopes = start_slopes(instance, names);
    const VectorField field(family, start, false);
    if (!field.invariant_ids().empty()) {
        throw ModelError("a steady state's sensitivities cannot be found where equations constrain "
                         "the variables nonlinearly");
    }
    const std::vector<Law> laws = conservation_laws(field);
    const Point point{options.at.empty() ? instance.from : options.at[0], rest, instance.inputs};
    Vector sizes;
    widen(sizes, rest);
    widen(sizes, instance.state);
    if (!is_smooth_at(field, point, sizes) ||
        count_of(Spectrum(free_jacobian(field, point).matrix, laws.size()).modes(),
                 Mode::Kind::neutral) > 0) {
        return slopes_by_running(instance, point, sizes, names, options);
    }

    IsolatedRest isolated(field, laws, point);
    for (std::size_t d = 0; d < names.size(); ++d) {
        std::optional<Vector> found = isolated.slopes(slopes[d]);
        if (!found) {
            refuse_slopes(names[d],
                          "the least change in that moves it by a finite amount, as by "
                          "breaking a conservation law",
                          point.time);
        }
        slopes[d] = std::move(*found);
    }
    return slopes;
}

void add_sensitivities(const run::Family& family, const Options& options, SteadyState& state) {
    if (options.sensitivity.empty()) {
        return;
    }
    run::Instance instance = family.instantiate({.from = options.from, .set = options.set}, false);
    const run::Compiled& compiled = *instance.compiled;
    const std::vector<std::string> names = run::names_to_vary(compiled, options.sensitivity);
    // Where equations tie the variables, the solver's are others, and these are outputs of those.
    Vector rest = state.values;
    std::vector<std::string> columns = state.outputs;
    if (state.constrained) {
        const VectorField field(instance);
        const std::vector<Law> laws = conservation_laws(field);
        rest = find_rest(field, laws, first_guess(family, field, laws, options), options).state;
        columns.insert(columns.begin(), state.variables.begin(), state.variables.end());
    }
    const std::vector<Vector> slopes = rest_slopes(family, options, rest, names);
    std::vector<Vector> registers = start_slopes(instance, names);

    const std::vector<graph::Id> outputs =
        columns.empty() ? std::vector<graph::Id>() : compiled.columns(columns)->values();
    const solve::Mode& mode = compiled.problem().plain();
    const std::vector<solve::Seed> seeds =
        compiled.slopes().at_start(instance, unit_seeds(compiled, names));
    instance.inputs.resize(mode.input_slots());
    solve::Partials::Values partials;
    codegen::Scratch scratch;
    partials.evaluate(compiled.slopes().derivatives(seeds).of(outputs, &mode),
                      options.at.empty() ? instance.from : options.at[0], rest.data(),
                      instance.inputs.data(), scratch);
    for (std::size_t d = 0; d < names.size(); ++d) {
        const auto add = [&](const std::string& of, double slope) {
            state.sensitivities.push_back(run::derivative_name(of, names[d]));
            state.sensitivity_values.push_back(slope + 0.0); // Never -0.
        };
        std::ranges::copy(slopes[d], registers[d].begin() + compiled.state_slot());
        for (std::size_t i = 0; i < rest.size() && !state.constrained; ++i) {
            add(state.variables[i], slopes[d][i]);
        }
        for (std::size_t k = 0; k < outputs.size(); ++k) {
            std::vector<solve::Link> links;
            partials.add_links(k, 1, links);
            double slope = 0;
            solve::sum_links(links, registers[d].data(), 1, &slope);
            add(columns[k], slope);
        }
    }
}

run::StartSeeds seeds_from_rest(std::shared_ptr<const run::Family> family, Options options,
                                const SteadyState& state, Settings disturbances) {
    options.progress = nullptr;
    return [family = std::move(family), options = std::move(options), variables = state.variables,
            constrained = state.constrained,
            rest = state.settles_at.empty() ? state.values : state.settles_at,
            disturbances = std::move(disturbances)](const run::Compiled& compiled,
                                                    const Options& run) {
        std::vector<std::string> names;
        std::vector<std::size_t> directions;
        const std::vector<std::string> all = run::names_to_vary(compiled, run.sensitivity);
        for (std::size_t d = 0; d < all.size(); ++d) {
            // What is set after the rest was found is a step at the start, and does not move it.
            if (!all[d].ends_with("(0)") && !options.set.contains(all[d]) &&
                !run.set.contains(all[d])) {
                names.push_back(all[d]);
                directions.push_back(d);
            }
        }
        if (constrained && !names.empty()) {
            throw ModelError("sensitivities cannot pass through the steady state that a model with "
                             "algebraic equations starts from");
        }
        std::vector<solve::Seed> seeds;
        const std::vector<Vector> slopes =
            names.empty() ? std::vector<Vector>() : rest_slopes(*family, options, rest, names);
        for (std::size_t i = 0; i < variables.size(); ++i) {
            const std::string start = variables[i] + "(0)";
            const std::optional<std::size_t> slot = compiled.slot_of(start);
            const bool at_rest = slot && !disturbances.contains(start) && !run.set.contains(start);
            for (std::size_t k = 0; k < slopes.size() && at_rest; ++k) {
                seeds.push_back({*slot, directions[k], slopes[k][i]});
            }
        }
        return seeds;
    };
}

} // namespace odewire::analysis
