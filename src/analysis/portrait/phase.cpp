#include "analysis/portrait/phase.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/eigen/rounding.hpp"
#include "analysis/portrait/plane.hpp"
#include "analysis/steady/all.hpp"
#include "analysis/steady/steady.hpp"
#include "graph/rewrite.hpp"
#include "run/compiled.hpp"
#include "text/suggest.hpp"

namespace odewire::analysis {
namespace {

using Axes = std::array<Index, 2>;
using Colour = Figure::Colour;
using Style = Figure::Style;

/// A picture should come at once, so the proof of completeness gets this share of its usual work.
constexpr double portrait_effort = 0.05;
constexpr std::size_t steps_in_a_line = 1500;
constexpr std::size_t most_equilibria_shown = 5; // By a window that is not given.
constexpr std::size_t most_trajectories = 12;
// These are in widths of the window.
constexpr double longest_trajectory = 4;
constexpr double least_gap = 0.06;
constexpr double finest_detail = 0.002;

Axes axes_named(const std::vector<std::string>& axes, const std::vector<std::string>& names) {
    if (names.size() < 2) {
        throw ModelError("a portrait needs two variables, and this model has one; 'bifurcation' "
                         "draws its equilibria");
    }
    if (axes.empty()) {
        return {0, 1};
    }
    if (axes.size() != 2 || axes[0] == axes[1]) {
        throw ModelError(Advice{"a portrait has two different axes, as in ",
                                Remedy{"axes", names[0] + "," + names[1]}});
    }
    Axes result{};
    for (std::size_t k = 0; k < 2; ++k) {
        result[k] = std::ranges::find(names, axes[k]) - names.begin();
        if (result[k] == names.size()) {
            throw ModelError(fmt::format("there is no variable '{}'{}", axes[k],
                                         text::did_you_mean(axes[k], names)));
        }
    }
    return result;
}

/// The two axes as a model of their own, if there are others and their rates read none of them.
std::optional<VectorField> alone(const VectorField& field, Axes axes) {
    if (!field.written().are_states || field.names().size() == 2) {
        return std::nullopt;
    }
    model::System system;
    system.time_name = field.system().time_name;
    system.inputs.resize(field.system().inputs.size());
    const std::vector<graph::Id> rates{field.rate_ids()[axes[0]], field.rate_ids()[axes[1]]};
    graph::Graph& graph = system.graph;
    bool closed = true;
    const std::vector<graph::Id> renumbered = graph::rewrite(
        graph, graph::copy(field.graph(), rates, graph), [&](graph::Id id, graph::Id rebuilt) {
            const graph::Node node = graph[id];
            if (node.op != graph::Op::symbol || node.bank() != graph::Bank::state) {
                return rebuilt;
            }
            closed = closed && std::ranges::count(axes, node.index()) > 0;
            return graph.state(node.index() == axes[0] ? 0 : 1);
        });
    if (!closed) {
        return std::nullopt;
    }
    run::Instance instance = field.instance();
    instance.state = {instance.state[axes[0]], instance.state[axes[1]]};
    system.variables = {{field.names()[axes[0]], renumbered[0]},
                        {field.names()[axes[1]], renumbered[1]}};
    instance.compiled = std::make_shared<const run::Compiled>(std::move(system), run::Stopwatch());
    return VectorField(std::move(instance));
}

class Painter {
public:
    Painter(const VectorField& field, const std::vector<Law>& laws, const Point& start, Axes axes,
            Box box, const Options& options)
        : field_(field), laws_(laws), start_(start), axes_(axes), box_(std::move(box)),
          options_(options), plane_(field, laws, start, axes, options) {}

    Portrait paint() {
        choose_window();
        const Found found = equilibria_within(window_);
        Portrait result{window_[0], window_[1], found.answer};
        if (plane_.is_whole()) {
            curves_.push_back(direction_field(plane_, window_));
            curves_.back().colour = Colour::grey;
            const auto zeros = nullclines(plane_, window_);
            for (std::size_t k = 0; k < 2; ++k) {
                curves_.push_back({window_[k].name + "' = 0", zeros[k].x, zeros[k].y, Style::line,
                                   k == 0 ? Colour::orange : Colour::green});
            }
            for (std::size_t k = 0; k < found.states.size(); ++k) {
                if (plane_.shows(found.states[k])) {
                    add_separatrices(found.answer.equilibria[k], found.states[k]);
                }
            }
        } else {
            result.notes.emplace_back(
                "The motion depends on more than these two variables, so this is "
                "only its shadow, without directions or nullclines.");
        }
        if (all_finite(field_.start().state) || !plane_.is_whole()) {
            Figure::Curve run{"run", {}, {}, Style::directed, Colour::blue};
            add_line(run, start_.state, false, infinity);
            curves_.push_back(std::move(run));
        }
        if (plane_.is_whole()) {
            add_trajectories();
        }
        for (std::size_t k = 0; k < found.states.size(); ++k) {
            const SteadyState& rest = found.answer.equilibria[k];
            if (plane_.is_whole() && !plane_.shows(found.states[k])) {
                continue;
            }
            const Pair place = place_of(rest);
            const std::string kind = rest.kind();
            const bool is_clear = rest.stable || kind == "saddle" || kind.starts_with("unstable");
            curves_.push_back(
                {kind,
                 {place[0]},
                 {place[1]},
                 rest.stable ? Style::points : (kind == "saddle" ? Style::diamonds : Style::rings),
                 is_clear && !kind.ends_with("focus") ? Colour::black : Colour::red});
        }
        std::erase_if(curves_, [](const Figure::Curve& curve) { return curve.x.empty(); });
        result.picture = {
            .x = {window_[0].name, false, std::pair(window_[0].low, window_[0].high)},
            .panels = {{.y = {window_[1].name, false, std::pair(window_[1].low, window_[1].high)},
                        .curves = std::move(curves_)}}};
        return result;
    }

private:
    Pair place_of(const SteadyState& rest) const {
        return {rest.values[axes_[0]], rest.values[axes_[1]]};
    }

    Found equilibria_within(const Window& window) const {
        Box box = box_;
        for (std::size_t k = 0; k < 2; ++k) {
            box[axes_[k]] = {window[k].low, window[k].high};
        }
        return equilibria_in(box, field_, laws_, start_, options_, portrait_effort);
    }

    double span() const { return field_.end() ? *field_.end() - field_.start().time : infinity; }
    std::size_t steps_in_the_run() const { return (span() < infinity ? 20 : 1) * steps_in_a_line; }

    /// Where the run goes, unless it runs away.
    std::array<graph::Interval, 2> haunt() const {
        const Pair first = plane_.shadow(start_.state);
        const std::array begun{graph::Interval::point(first[0]), graph::Interval::point(first[1])};
        std::array early = begun;
        std::array all = begun;
        plane_.trace(start_.state, false, steps_in_a_line, [&](Pair place, double time) {
            for (std::size_t k = 0; k < 2; ++k) {
                all[k] = graph::hull(all[k], graph::Interval::point(place[k]));
            }
            early = time <= span() && span() < infinity ? all : early;
            return true;
        });
        const auto reach = [](const auto& sides) {
            return sides[0].magnitude() + sides[1].magnitude();
        };
        const double known = reach(begun) > 0 ? reach(begun) : 1;
        return reach(all) < 1e12 * known ? all : (reach(early) < 30 * known ? early : begun);
    }

    /// Whether a variable that starts as an amount stays one: at zero it does not fall.
    bool is_amount(std::size_t k, const std::array<graph::Interval, 2>& sides) const {
        bool stays = sides[k].low > -1e-6 * sides[k].high && plane_.is_whole();
        for (const double along : {0.1, 0.5, 0.9, 1.3}) {
            Pair place{};
            place[1 - k] = std::lerp(sides[1 - k].low, sides[1 - k].high, along);
            stays = stays && !(plane_.rates(place)[k] < 0);
        }
        return stays && sides[1 - k].low > -1e-6 * sides[1 - k].high;
    }

    /// What is not given takes in the run, and the nearest equilibria around it.
    void choose_window() {
        std::array sides = haunt();
        const std::array amounts{is_amount(0, sides), is_amount(1, sides)};
        const auto padded = [&](double fraction, double of_size) {
            Window window;
            for (std::size_t k = 0; k < 2; ++k) {
                const graph::Interval given = box_[axes_[k]];
                const double size = sides[k].magnitude() > 0 ? sides[k].magnitude() : 1;
                const double width = sides[k].width() > 1e-6 * size ? sides[k].width() : 4 * size;
                const double margin = std::max(fraction * width, of_size * size);
                const double low =
                    std::max(sides[k].low - margin, amounts[0] && amounts[1] ? 0 : -infinity);
                window[k] =
                    std::isinf(given.width())
                        ? Range{field_.written().names[axes_[k]], low, sides[k].high + margin}
                        : Range{field_.written().names[axes_[k]], given.low, given.high};
            }
            return window;
        };
        if (std::isinf(box_[axes_[0]].width() + box_[axes_[1]].width())) {
            const Window near = padded(0.01, 0);
            std::vector<std::pair<double, Pair>> outside;
            Found around = equilibria_within(padded(10, 10));
            if (!around.answer.complete || around.states.size() > most_equilibria_shown) {
                around = equilibria_within(padded(1.5, 1.5));
            }
            for (const SteadyState& rest : around.answer.equilibria) {
                const Pair place = place_of(rest);
                const Pair at = in_window(near, place);
                const double distance = std::max(std::abs(at[0] - 0.5), std::abs(at[1] - 0.5));
                if (distance > 0.5 && rest.kind() != "degenerate") {
                    outside.emplace_back(distance, place);
                }
            }
            std::ranges::sort(outside);
            for (std::size_t r = 0;
                 r < std::min<std::size_t>(outside.size(), most_equilibria_shown); ++r) {
                for (std::size_t k = 0; k < 2; ++k) {
                    sides[k] = graph::hull(sides[k], graph::Interval::point(outside[r].second[k]));
                }
            }
        }
        window_ = padded(plane_.is_whole() ? 0.3 : 0.05, 0);
    }

    /// Adds a run, in the order of time. Any but the longest ends where it leaves the window.
    void add_line(Figure::Curve& curve, const Vector& state, bool backward, double length) {
        std::vector<Pair> places;
        const bool is_run = std::isinf(length);
        Pair last = in_window(window_, plane_.shadow(state));
        plane_.trace(
            state, backward, is_run ? steps_in_the_run() : steps_in_a_line,
            [&](Pair place, double time) {
                const Pair at = in_window(window_, place);
                const double step = std::hypot(at[0] - last[0], at[1] - last[1]);
                if (step > finest_detail || places.empty()) {
                    places.push_back(place);
                    drawn_.push_back(last = at);
                    length -= step;
                }
                const double off_centre = std::max(std::abs(at[0] - 0.5), std::abs(at[1] - 0.5));
                return is_run ? time <= span() && off_centre < 100 : length > 0 && off_centre < 0.6;
            });
        if (backward) {
            std::ranges::reverse(places);
        }
        for (const Pair& place : places) {
            curve.x.push_back(place[0]);
            curve.y.push_back(place[1]);
        }
    }

    void add_separatrices(const SteadyState& rest, const Vector& at) {
        for (const Mode& mode : rest.modes) {
            const double rate = mode.eigenvalue.real();
            if (rate == 0 || rest.kind() != "saddle") {
                continue;
            }
            const Pair place = place_of(rest);
            const Pair way = plane_.mode_direction(at, rate);
            const double reach = 1e-4 / std::hypot(way[0] / (window_[0].high - window_[0].low),
                                                   way[1] / (window_[1].high - window_[1].low));
            for (const double side : {reach, -reach}) {
                if (const auto state =
                        plane_.lifted({place[0] + side * way[0], place[1] + side * way[1]})) {
                    Figure::Curve line{"separatrix", {}, {}, Style::directed, Colour::black};
                    add_line(line, *state, rate < 0, longest_trajectory);
                    curves_.push_back(std::move(line));
                }
            }
        }
    }

    /// Each starts in the widest gap that is left.
    void add_trajectories() {
        constexpr int across = 15;
        std::vector<std::pair<double, Pair>> seeds;
        for (int k = 0; k < across * across; ++k) {
            const int row = k / across;
            const Pair at{(k % across + 0.51) / across, (row + 0.51) / across};
            seeds.emplace_back(2 * least_gap + std::min({at[0], at[1], 1 - at[0], 1 - at[1]}), at);
        }
        for (std::size_t count = 0; count < most_trajectories; ++count) {
            for (const Pair& at : std::exchange(drawn_, {})) {
                for (auto& [gap, seed] : seeds) {
                    gap = std::min(gap, std::hypot(seed[0] - at[0], seed[1] - at[1]));
                }
            }
            auto& [gap, seed] = *std::ranges::max_element(seeds);
            if (std::exchange(gap, 0) < least_gap) {
                break;
            }
            if (const auto state = plane_.lifted(from_window(window_, seed))) {
                Figure::Curve line{"", {}, {}, Style::directed, Colour::sky};
                add_line(line, *state, true, longest_trajectory / 2);
                add_line(line, *state, false, longest_trajectory / 2);
                line.name = "trajectories";
                line.faint = true;
                curves_.insert(curves_.begin() + 1, std::move(line));
            }
        }
    }

    const VectorField& field_;
    const std::vector<Law>& laws_;
    const Point& start_;
    Axes axes_;
    Box box_;
    const Options& options_;
    Plane plane_;
    Window window_;
    std::vector<Figure::Curve> curves_;
    std::vector<Pair> drawn_; // In the window, since the gaps were last measured.
};

} // namespace

Portrait phase(const run::Family& family, const std::vector<std::string>& axes,
               const std::vector<Range>& within, const Options& options) {
    const VectorField whole(family, {.from = options.from, .to = options.to, .set = options.set},
                            false);
    const Axes chosen = axes_named(axes, whole.written().names);
    const Box box = box_of(within, whole.written().names);
    const std::optional<VectorField> part = alone(whole, chosen);
    const VectorField& field = part ? *part : whole;
    const std::vector<Law> all_laws = conservation_laws(field);
    // A total of the two axes alone is not held, since each line in the picture has its own.
    const std::vector<Law> laws = field.names().size() > 2 ? all_laws : std::vector<Law>();
    const Point start = first_guess(family, field, laws, options);
    Portrait result = Painter(field, laws, start, part ? Axes{0, 1} : chosen,
                              part ? Box{box[chosen[0]], box[chosen[1]]} : box, options)
                          .paint();
    if (part) {
        result.notes.emplace_back("The other variables do not act on these two, and are left out.");
    }
    if (part && !whole.system().events.empty()) {
        result.notes.emplace_back("The model's events are left out.");
    }
    return result;
}

} // namespace odewire::analysis
