#include "analysis/steady/all.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/common/formula.hpp"
#include "analysis/eigen/eigenvalues.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/steady/newton.hpp"
#include "analysis/steady/steady.hpp"
#include "analysis/steady/threshold.hpp"
#include "run/compiled.hpp"
#include "text/elements.hpp"
#include "text/suggest.hpp"

namespace odewire::analysis {
namespace {

/// Newton's method gets so many starts where nothing could be proved, in a small model.
constexpr std::size_t most_unproved_starts = 400;
/// A curve of equilibria is sampled, and not listed.
constexpr std::size_t most_degenerate_equilibria = 10;
constexpr std::size_t most_variables_for_least_squares = 30;
constexpr double same_equilibrium = 1e-6;

/// The roundest number that an enclosure allows.
Vector tidy_centre(const Box& box) {
    Vector x = centre(box);
    for (std::size_t i = 0; i < x.size(); ++i) {
        x[i] = box[i].contains(0) ? 0 : snapped(x[i], box[i].width() / 2);
    }
    return x;
}

std::string doubt_about(const Enclosure& enclosure, const std::vector<std::string>& names) {
    const Vector x = tidy_centre(enclosure.box);
    std::string place;
    for (std::size_t i = 0; i < x.size(); ++i) {
        if (std::isinf(enclosure.box[i].width())) {
            return fmt::format("no bound on {} follows from the equations; give it a range",
                               names[i]);
        }
        place += i < 4 ? fmt::format("{}{} = {}", i > 0 ? ", " : "", names[i], decimal(x[i])) : "";
    }
    return enclosure.kind == Enclosure::Kind::jump
               ? "the rates may jump at " + place
               : "the Jacobian is singular or infinite at " + place +
                     ", where there may be several too close to tell apart, or none";
}

/// By Newton's shortest steps, which reach a curve of equilibria where the plain ones are singular.
Vector nearest_zero(const Flow& flow, Vector x) {
    for (int iteration = 0; iteration < 12 && all_finite(x); ++iteration) {
        const Flow::Linearisation all = flow.linearize(x);
        const Flow::Linearisation here = flow.squared(all, flow.places(all, Vector(x.size(), 1)));
        x = displaced(
            x, -1,
            shortest_solution(Sparse::from_entries(x.size(), here.entries), here.values, 1e-10));
    }
    return x;
}

class Census {
public:
    Census(const Box& box, const Flow& flow, const VectorField& field, const std::vector<Law>& laws,
           const Point& start, const Options& options)
        : box_(box), flow_(flow), field_(field), laws_(laws), start_(start), options_(options),
          newton_(field, laws, start) {
        sizes_.resize(start.state.size());
        for (std::size_t i = 0; i < box.size() && field.written().are_states; ++i) {
            sizes_[i] = std::isinf(box[i].width()) ? 0 : box[i].magnitude();
        }
    }

    /// With `must_hold`, only if it is stable.
    void add(const Vector& x, bool must_hold = false) {
        SteadyState state = described(field_, laws_, at(x), sizes_, options_);
        const bool degenerate =
            std::ranges::count(state.modes, Mode::Kind::neutral, &Mode::kind) > 0;
        if ((state.stable || !must_hold) &&
            (!degenerate || ++degenerate_ <= most_degenerate_equilibria)) {
            found.emplace_back(std::move(state), x);
        }
    }

    /// Adds the equilibrium that can be found from a guess, if any.
    void try_from(const Vector& guess) {
        std::optional<Vector> x = newton_.at_rest(guess, sizes_);
        const std::optional<Vector> held =
            x || !field_.has_thresholds() ? std::nullopt : held_still(field_, at(guess), sizes_);
        x = x ? x : (held ? held : newton_.solve(guess));
        if (!x && guess.size() <= most_variables_for_least_squares) {
            x = newton_.at_rest(nearest_zero(flow_, guess), sizes_);
        }
        const auto inside = [](graph::Interval side, double value) { return side.contains(value); };
        if (x && std::ranges::equal(box_, field_.written().at(at(*x)), inside) && !is_known(*x)) {
            add(*x, held.has_value()); // The rates are not zero on a threshold that repels.
        }
    }

    bool has_continuum() const { return degenerate_ > most_degenerate_equilibria; }

    std::vector<std::pair<SteadyState, Vector>> found;

private:
    Point at(const Vector& x) const { return {start_.time, x, start_.inputs}; }

    bool is_known(const Vector& x) const {
        return std::ranges::any_of(found, [&](const auto& known) {
            for (std::size_t i = 0; i < x.size(); ++i) {
                if (std::abs(x[i] - known.second[i]) >
                    same_equilibrium * (std::abs(x[i]) + same_equilibrium * sizes_[i])) {
                    return false;
                }
            }
            return true;
        });
    }

    const Box& box_;
    const Flow& flow_;
    const VectorField& field_;
    const std::vector<Law>& laws_;
    const Point& start_;
    const Options& options_;
    Newton newton_;
    Vector sizes_;
    std::size_t degenerate_ = 0;
};

} // namespace

void check_range(const Range& range) {
    if (!(range.low < range.high) || std::isinf(range.high - range.low)) {
        throw ModelError(fmt::format("the range of {} must rise from one finite number to another, "
                                     "but runs from {} to {}",
                                     range.name, range.low, range.high));
    }
}

Box box_of(const std::vector<Range>& within, const std::vector<std::string>& variables) {
    Box box(variables.size(), graph::Interval::everything());
    for (const Range& range : within) {
        check_range(range);
        std::vector<std::size_t> named = text::find_elements(range.name, variables);
        if (const auto exact = std::ranges::find(variables, range.name); exact != variables.end()) {
            named.assign(1, exact - variables.begin());
        }
        if (named.empty()) {
            throw ModelError(fmt::format("there is no variable '{}'{}", range.name,
                                         text::did_you_mean(range.name, variables)));
        }
        for (const std::size_t i : named) {
            box[i] = {range.low, range.high};
        }
    }
    return box;
}

Found equilibria_in(const Box& box, const VectorField& field, const std::vector<Law>& laws,
                    const Point& start, const Options& options, double effort) {
    const Flow flow(field, start, laws, {});
    const auto is_call = [&](graph::Id id) { return flow.graph[id].op == graph::Op::call; };
    const bool opaque = std::ranges::any_of(flow.graph.reachable(flow.rows), is_call);
    Enclosures enclosures = enclose(flow, box, opaque ? effort / 100 : effort, options);

    Equilibria result;
    Census census(box, flow, field, laws, start, options);
    std::vector<Box> doubtful;
    for (const Enclosure& enclosure : enclosures.narrow) {
        if (enclosure.kind == Enclosure::Kind::unique) {
            census.add(tidy_centre(enclosure.box));
        } else {
            doubtful.push_back(enclosure.box);
            result.reason = doubt_about(enclosure, field.names());
        }
    }
    if (!enclosures.unexplored.empty()) {
        census.try_from(start.state);
    }
    const std::size_t starts = std::max<std::size_t>(
        std::min(most_unproved_starts, 50 * most_unproved_starts / box.size()), 1);
    for (const std::vector<Box>* parts : {&doubtful, &enclosures.unexplored}) {
        const std::size_t count = std::min(starts, parts->size());
        for (std::size_t k = 0; k < count; ++k) {
            heed(options, 1);
            // The golden ratio spreads the first few of a long list.
            const double along = std::fmod(0.6180339887 * k, 1.0);
            census.try_from(tidy_centre(
                (*parts)[count == parts->size() ? k : static_cast<Index>(along * parts->size())]));
        }
    }
    if (census.has_continuum()) {
        result.reason = "they seem to fill a curve or a surface, of which these are samples";
    } else if (opaque) {
        result.reason = "the rates call a function whose values cannot be bounded";
    } else if (!enclosures.unexplored.empty()) {
        result.reason = "the work ran out; a smaller box, with a range for every variable, may do";
    }
    result.complete = result.reason.empty();
    std::ranges::sort(census.found,
                      [](const auto& a, const auto& b) { return a.first.values < b.first.values; });
    std::vector<Vector> states;
    for (auto& [rest, state] : census.found) {
        result.equilibria.push_back(std::move(rest));
        states.push_back(std::move(state));
    }
    if (!field.system().events.empty()) {
        result.notes.emplace_back("The model's events are left out.");
    }
    return {std::move(result), std::move(states)};
}

Equilibria steady_all(const run::Family& family, const std::vector<Range>& within,
                      const Options& options) {
    const VectorField field(family, {.from = options.from, .set = options.set}, false);
    const Box box = box_of(within, field.written().names);
    const std::vector<Law> laws = conservation_laws(field);
    const Point start = first_guess(family, field, laws, options);
    field.instance().compiled->columns(options.columns); // A bad name should cost no work.
    auto [result, states] = equilibria_in(box, field, laws, start, options);
    for (std::size_t k = 0; k < states.size(); ++k) {
        add_outputs(result.equilibria[k], field.instance(), {start.time, states[k], start.inputs},
                    options);
    }
    return result;
}

} // namespace odewire::analysis
