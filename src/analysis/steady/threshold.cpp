#include "analysis/steady/threshold.hpp"

#include <algorithm>
#include <utility>

#include "analysis/eigen/rounding.hpp"
#include "graph/chain_rule.hpp"
#include "graph/interval.hpp"

namespace odewire::analysis {
namespace {

/// Relative to each variable, and far above the error of a run's resting place.
constexpr double nudge = 1e-5;
/// A run has come back, or left, when its distance has changed by this factor.
constexpr double telling_factor = 100;

Vector scales_of(const Vector& state, const Vector& sizes) {
    Vector scales;
    for (std::size_t i = 0; i < state.size(); ++i) {
        scales.push_back(state[i] != 0 ? std::abs(state[i]) : (sizes[i] > 0 ? sizes[i] : 1));
    }
    return scales;
}

Point moved(Point point, const Vector& scales, const Vector& direction, double length) {
    for (std::size_t i = 0; i < scales.size(); ++i) {
        point.state[i] += length * scales[i] * direction[i];
    }
    return point;
}

void remove_parts_along(const std::vector<Vector>& orthonormal, Vector& x) {
    for (const Vector& unit : orthonormal) {
        const double part = dot(unit, x);
        for (std::size_t i = 0; i < x.size(); ++i) {
            x[i] -= part * unit[i];
        }
    }
}

/// Irregular directions and their opposites, in scaled variables, that change no total. One more
/// points upward, for amounts that have no rates below zero.
std::vector<Vector> nudge_directions(const std::vector<Law>& laws, const Vector& scales) {
    std::vector<Vector> normals;
    for (const Law& law : laws) {
        Vector normal(scales.size());
        for (const auto& [i, weight] : law.weights) {
            normal[i] = weight * scales[i];
        }
        remove_parts_along(normals, normal);
        normalize(normal);
        normals.push_back(std::move(normal));
    }
    std::vector<Vector> directions(5, Vector(scales.size()));
    for (std::size_t i = 0; i < scales.size(); ++i) {
        directions[0][i] = std::sin(1.0 + 2.4 * i);
        directions[1][i] = std::cos(1.0 + 2.4 * i);
        directions[2][i] = -directions[0][i];
        directions[3][i] = -directions[1][i];
        directions[4][i] = std::abs(directions[0][i]);
    }
    for (Vector& direction : directions) {
        remove_parts_along(normals, direction);
        normalize(direction);
    }
    return directions;
}

} // namespace

// What the linear part misses falls with the square of the distance, or faster, where the rates
// are smooth. At a kink it falls with the distance, and at a jump not at all.
bool is_smooth_at(const VectorField& field, const Point& point, const Vector& sizes) {
    const Sparse jacobian = field.jacobian(point);
    if (field.is_constrained() && !all_finite(free_jacobian(field, point).matrix.values)) {
        return false;
    }
    if (!all_finite(jacobian.values) || !field.has_thresholds()) {
        return all_finite(jacobian.values);
    }
    const Vector scales = scales_of(point.state, sizes);
    const Vector here = field.rates(point);
    const auto missed = [&](const Point& beside) {
        Vector rates = field.rates(beside);
        Vector rounding = field.rate_sizes(beside);
        jacobian.for_each([&](Index i, Index j, double value) {
            rates[i] -= value * (beside.state[j] - point.state[j]);
            rounding[i] += std::abs(value) * scales[j];
        });
        for (std::size_t i = 0; i < rates.size(); ++i) {
            rates[i] = std::abs(rates[i] - here[i]) - 64 * epsilon * rounding[i];
        }
        return rates;
    };
    for (const Vector& direction : nudge_directions({}, scales)) {
        const Vector far = missed(moved(point, scales, direction, nudge));
        const Vector near = missed(moved(point, scales, direction, nudge / 16));
        for (std::size_t i = 0; i < far.size(); ++i) {
            if (near[i] > std::max(far[i] / 32, 0.0)) {
                return false;
            }
        }
    }
    return true;
}

// Filippov's condition for rest, one rate at a time.
bool is_smooth_at(const Flow& flow, const Vector& u) {
    using graph::Op;
    std::vector<graph::Id> roots = flow.rows;
    roots.insert(roots.end(), flow.columns.begin(), flow.columns.end());
    const graph::Tape tape(flow.graph, roots);
    if (std::ranges::none_of(tape.nodes, [](const graph::Node& node) {
            return (is_flat(node.op) || is_choice(node.op) || node.op == Op::abs ||
                    node.op == Op::mod) &&
                   (node.banks & bit(graph::Bank::state)) != 0;
        })) {
        return true;
    }
    std::vector<Entry> slopes = flow.linearize(u).entries;
    for (const auto& [i, j, value] : flow.column_slopes(u)) {
        slopes.push_back({static_cast<Index>(flow.rows.size() + i), j, value});
    }
    // As wide as their rounding.
    const auto values_at = [&](const Vector& x) {
        std::vector<graph::Interval> values;
        const auto leaf = [&](const graph::Node& symbol) {
            return graph::Interval::point(x[symbol.index()]);
        };
        graph::bound(tape, leaf, values, 16 * epsilon);
        return values;
    };
    const std::vector<graph::Interval> here = values_at(u);
    const Vector scales = scales_of(u, Vector(u.size()));
    const auto missed = [&](const Vector& direction, double length) {
        const Vector beside = moved({.state = u}, scales, direction, length).state;
        const std::vector<graph::Interval> there = values_at(beside);
        Vector linear(roots.size());
        Vector rounding(roots.size());
        for (const auto& [i, j, value] : slopes) {
            linear[i] += value * (beside[j] - u[j]);
            rounding[i] += 64 * epsilon * std::abs(value) * scales[j];
        }
        for (std::size_t i = 0; i < roots.size(); ++i) {
            const graph::Interval change =
                graph::apply(Op::sub, there[tape.roots[i]], here[tape.roots[i]]);
            linear[i] = std::max(change.low - linear[i], linear[i] - change.high) - rounding[i];
        }
        return linear;
    };
    return std::ranges::all_of(nudge_directions({}, scales), [&](const Vector& direction) {
        return std::ranges::equal(
            missed(direction, nudge / 16), missed(direction, nudge),
            [](double near, double far) { return !(near > std::max(far / 32, 0.0)); });
    });
}

std::optional<Vector> held_still(const VectorField& field, Point point, const Vector& sizes) {
    Vector& x = point.state;
    for (std::size_t i = 0; i < x.size(); ++i) {
        x[i] = snapped(x[i], stillness * std::max(std::abs(x[i]), 1e-3 * sizes[i]));
    }
    const Vector scales = scales_of(x, sizes);
    Vector least = field.rates(point);
    Vector greatest = least;
    for (const Vector& direction : nudge_directions({}, scales)) {
        const Vector rates = field.rates(moved(point, scales, direction, nudge / telling_factor));
        for (std::size_t i = 0; i < x.size(); ++i) {
            least[i] = std::fmin(least[i], rates[i]);
            greatest[i] = std::fmax(greatest[i], rates[i]);
        }
    }
    const bool held = *std::max_element(least.begin(), least.end()) <= 0 &&
                      *std::min_element(greatest.begin(), greatest.end()) >= 0;
    return held && !is_smooth_at(field, point, sizes) ? std::optional(x) : std::nullopt;
}

Fate fate_when_nudged(const VectorField& field, const std::vector<Law>& laws, const Point& rest,
                      const Vector& sizes, const Options& options) {
    const Vector scales = scales_of(rest.state, sizes);
    Fate worst = Fate::unknown;
    for (const Vector& direction : nudge_directions(laws, scales)) {
        const Point start = moved(rest, scales, direction, nudge);
        if (worst == Fate::leaves || !all_finite(start.state) || !all_finite(field.rates(start))) {
            continue;
        }
        double distance = nudge;
        int still = 0;
        field.settle(start, options, [&](const Vector& state) {
            const double before = std::exchange(distance, 0);
            for (std::size_t i = 0; i < state.size(); ++i) {
                distance = std::hypot(distance, (state[i] - rest.state[i]) / scales[i]);
            }
            still = std::abs(distance - before) < stillness ? still + 1 : 0;
            return still < still_checkpoints ||
                   !held_still(field, {rest.time, state, rest.inputs}, scales);
        });
        worst = std::max(worst, distance < nudge / telling_factor   ? Fate::returns
                                : distance < nudge * telling_factor ? Fate::lingers
                                                                    : Fate::leaves);
    }
    return worst;
}

} // namespace odewire::analysis
