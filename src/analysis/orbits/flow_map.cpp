#include "analysis/orbits/flow_map.hpp"

#include <algorithm>

#include "analysis/eigen/rounding.hpp"
#include "graph/rewrite.hpp"
#include "run/collect.hpp"
#include "run/compiled.hpp"
#include "solve/base/bracket.hpp"

namespace odewire::analysis {
namespace {

using graph::Id;

/// So many directions share a run, which keeps the compiled system linear in the model's size.
constexpr std::size_t most_lanes = 6;
constexpr std::size_t least_lanes = 3;
constexpr std::size_t most_steps_in_a_leg = 200'000;
/// A central difference over this much of a direction loses as much to curvature as to the error
/// of runs at that tolerance.
constexpr double difference_step = 1e-4;
constexpr double difference_rtol = 1e-12;
/// Runs that only look at an orbit are so much less accurate than those that Newton's method uses.
constexpr double survey_slack = 30;

/// The flow, and after it `lanes` copies of its variational equations. Input 0 is the free one,
/// and input 1 + k is its part in direction k. A last variable may add up the divergence.
std::shared_ptr<const run::Compiled> compile_flow(const Flow& flow, std::size_t lanes,
                                                  bool dilates) {
    model::System system;
    graph::Graph& graph = system.graph;
    const std::size_t n = flow.size();
    const auto imported = [&](std::span<const Id> roots) {
        const Id free = graph.state(n);
        return graph::rewrite(graph, graph::copy(flow.graph, roots, graph), [&](Id id, Id rebuilt) {
            return id == free ? graph.input(0) : rebuilt;
        });
    };
    const std::vector<Id> rates = imported(std::span(flow.rows).first(n));
    const std::vector<Id> columns = imported(lanes == 0 ? flow.columns : std::vector<Id>());
    for (std::size_t k = 0; k < columns.size(); ++k) {
        system.outputs.push_back({flow.column_names[k], columns[k]});
    }
    for (std::size_t copy = 0; copy <= lanes; ++copy) {
        const auto seed = [&](Id symbol) {
            const graph::Node node = graph[symbol];
            return node.bank() == graph::Bank::state   ? graph.state(copy * n + node.index())
                   : node.bank() == graph::Bank::input ? graph.input(copy)
                                                       : graph::none;
        };
        const std::vector<Id> slopes = copy == 0 ? rates : graph::derive_along(graph, rates, seed);
        for (std::size_t i = 0; i < n; ++i) {
            if (flow.algebraic[i]) {
                system.algebraic.push_back(system.variables.size());
            }
            system.variables.push_back({flow.names[i], slopes[i]});
        }
        system.inputs.emplace_back();
    }
    if (dilates) {
        const graph::Jacobian slopes = graph::jacobian(graph, rates);
        Id divergence = graph.constant(0);
        for (std::size_t i = 0; i < n; ++i) {
            divergence = graph.add(divergence, slopes.entries[slopes.pattern.diagonal(i)]);
        }
        system.variables.push_back({"dilation", divergence});
    }
    return std::make_shared<const run::Compiled>(std::move(system), run::Stopwatch());
}

} // namespace

FlowMap::FlowMap(const Flow& flow, const Options& options)
    : FlowMap(flow, options, compile_flow(flow, 0, false), {0}) {
    smooth_ = !flow.jumps();
}

FlowMap::FlowMap(const Flow& flow, const Options& options,
                 std::shared_ptr<const run::Compiled> compiled, Vector inputs)
    : flow_(flow), options_(options), smooth_(false),
      lanes_(std::clamp(flow.size() + 1, least_lanes, most_lanes)), plain_(std::move(compiled)),
      inputs_(std::move(inputs)) {}

bool FlowMap::is_planar() const {
    return smooth_ && flow_.dimension() == 2 && std::ranges::count(flow_.algebraic, true) == 0;
}

Point FlowMap::point_of(const Vector& u, double time) const {
    const std::size_t n = flow_.size();
    return {time, {u.begin(), u.begin() + n}, u.size() > n ? Vector{u[n]} : inputs_};
}

Options FlowMap::run_options() const {
    return {.rtol = smooth_ ? rtol : std::min(rtol, difference_rtol),
            .limits = {.count = most_steps_in_a_leg},
            .progress = options_.progress};
}

std::vector<FlowMap::Image> FlowMap::run(const Vector& u, double from, double duration,
                                         std::span<const Vector> directions, bool each_step) {
    const std::size_t n = flow_.size();
    if (!directions.empty() && !variational_) {
        variational_ = compile_flow(flow_, lanes_, is_planar());
    }
    const auto& compiled = directions.empty() ? plain_ : variational_;
    Point start = point_of(u, from);
    for (const Vector& direction : directions) {
        start.state.insert(start.state.end(), direction.begin(), direction.begin() + n);
        start.inputs.push_back(direction.size() > n ? direction[n] : 0);
    }
    start.state.resize(compiled->system().variables.size());
    if (!directions.empty() && is_planar()) {
        start.state.back() = 1; // From 0, its error would be held to that of a tiny number.
    }
    start.inputs.resize(compiled->system().inputs.size());
    if (!(duration > 0) || !all_finite(start.state) || std::isinf(duration)) {
        return {};
    }
    Options options = run_options();
    options.each_step = each_step;
    options.rtol *= each_step ? survey_slack : 1;
    options.at.assign(each_step ? 0 : 1, from + duration);
    std::vector<Image> images;
    const auto row = [&](std::span<const double> values) {
        const auto part = [&](std::size_t k) {
            return Vector(values.begin() + 1 + k * n, values.begin() + 1 + (k + 1) * n);
        };
        Image& image = images.emplace_back(Image{values[0], part(0), {}, values.back() - 1});
        image.directions.reserve(directions.size());
        for (std::size_t k = 0; k < directions.size(); ++k) {
            image.directions.push_back(part(k + 1));
        }
    };
    try {
        const Stats stats =
            run::stream({compiled, start.inputs, start.state, from, from + duration}, options,
                        {.row = row}, compiled->state_columns({}));
        work_ += static_cast<double>(stats.steps * start.state.size());
    } catch (const Interrupted&) {
        throw;
    } catch (const Error&) {
        return {};
    }
    if (images.empty() || images.back().time != from + duration) {
        return {}; // An event has stopped the run.
    }
    return images;
}

std::optional<FlowMap::Image> FlowMap::advance(const Vector& u, double from, double duration,
                                               const std::vector<Vector>& directions) {
    const auto end = [&](const Vector& start, std::span<const Vector> some) {
        std::vector<Image> images = run(start, from, duration, some, false);
        return images.empty() ? std::nullopt : std::optional(std::move(images.back()));
    };
    const std::span<const Vector> all(directions);
    std::optional<Image> result = end(u, all.first(smooth_ ? std::min(lanes_, all.size()) : 0));
    while (result && result->directions.size() < all.size()) {
        const std::span<const Vector> rest = all.subspan(result->directions.size());
        if (smooth_) {
            const std::optional<Image> more = end(u, rest.first(std::min(lanes_, rest.size())));
            if (!more) {
                return std::nullopt;
            }
            std::ranges::copy(more->directions, std::back_inserter(result->directions));
            continue;
        }
        const std::optional<Image> above = end(displaced(u, difference_step, rest[0]), {});
        const std::optional<Image> below = end(displaced(u, -difference_step, rest[0]), {});
        if (!above || !below) {
            return std::nullopt;
        }
        result->directions.push_back(displaced(Vector(flow_.size()), 0.5 / difference_step,
                                               displaced(above->state, -1, below->state)));
    }
    return result;
}

std::vector<FlowMap::Image> FlowMap::survey(const Vector& u, double duration,
                                            const std::vector<Vector>& directions) {
    return run(u, 0, duration, directions, true);
}

void FlowMap::widen_extremes(const Vector& u, double from, double duration, Vector& least,
                             Vector& greatest) {
    Options options = run_options();
    options.rtol *= survey_slack;
    options.columns = flow_.column_names;
    options.points = 33;
    options.each_step = options.dense = true;
    const Point start = point_of(u, from);
    const Result rows =
        run::collect({plain_, start.inputs, start.state, from, from + duration}, options);
    const std::size_t last = rows.rows() - 1;
    least.resize(flow_.columns.size(), infinity);
    greatest.resize(flow_.columns.size(), -infinity);
    for (std::size_t k = 0; k < least.size(); ++k) {
        for (const double sign : {-1, 1}) {
            std::size_t best = 0;
            for (std::size_t r = 1; r < rows.rows(); ++r) {
                best = sign * rows.row(r)[1 + k] > sign * rows.row(best)[1 + k] ? r : best;
            }
            double& extreme = (sign < 0 ? least : greatest)[k];
            const auto look_around = [&](std::size_t r) {
                const solve::Summit peak = solve::climb(
                    rows.row(r - (r > 0 ? 1 : 0))[0], rows.row(std::min(r + 1, last))[0],
                    smooth_ ? 18 : 50, [&](double time) { return sign * rows(time)[k]; });
                extreme = sign * std::max({sign * extreme, sign * rows.row(r)[1 + k], peak.height});
            };
            look_around(best);
            if (best == 0 || best == last) {
                look_around(last - best); // The two ends may be one point of the orbit.
            }
        }
    }
}

} // namespace odewire::analysis
