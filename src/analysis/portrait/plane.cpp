#include "analysis/portrait/plane.hpp"

#include <algorithm>

#include "analysis/common/wander.hpp"
#include "analysis/eigen/rounding.hpp"

namespace odewire::analysis {
namespace {

constexpr int nullcline_cells = 150;
constexpr std::array arrows_along{21, 13};
constexpr int pieces_in_a_step = 6;

/// Where on a cell's side a rate passes zero. None if it does not, or does so at a pole.
std::optional<Pair> zero_between(const Plane& plane, std::size_t axis, Pair from, Pair to,
                                 double first, double second) {
    if (!(first > 0 && second <= 0) && !(first <= 0 && second > 0)) {
        return std::nullopt;
    }
    const double bound = std::max(std::abs(first), std::abs(second));
    for (int halving = 0; halving < 8; ++halving) {
        const Pair middle{(from[0] + to[0]) / 2, (from[1] + to[1]) / 2};
        const double value = plane.rates(middle)[axis];
        ((value > 0) == (first > 0) ? from : to) = middle;
        ((value > 0) == (first > 0) ? first : second) = value;
    }
    return std::max(std::abs(first), std::abs(second)) < 2 * bound ? std::optional(from)
                                                                   : std::nullopt;
}

} // namespace

Pair in_window(const Window& window, Pair place) {
    return {(place[0] - window[0].low) / (window[0].high - window[0].low),
            (place[1] - window[1].low) / (window[1].high - window[1].low)};
}

Pair from_window(const Window& window, Pair fractions) {
    return {std::lerp(window[0].low, window[0].high, fractions[0]),
            std::lerp(window[1].low, window[1].high, fractions[1])};
}

Plane::Plane(const VectorField& field, const std::vector<Law>& laws, const Point& start,
             std::array<Index, 2> axes, const Options& options)
    : field_(field), flow_(field, start, laws, {}), start_(start), axes_(axes),
      are_states_(field.written().are_states), options_(options), is_whole_(flow_.dimension() == 2),
      guess_(start.state) {
    const Pair here = shadow(start.state);
    const auto has_direction = [&](Pair place) {
        return !std::isnan(rates(place)[0] + rates(place)[1]);
    };
    is_whole_ = is_whole_ && ((are_states_ && flow_.size() == 2) || has_direction(here) ||
                              has_direction({0.99 * here[0] + 1e-3, 0.99 * here[1] + 1e-3}));
}

Pair Plane::shadow(const Vector& state) const {
    const Vector& values = are_states_ ? state : flow_.column_values(state);
    return {values[axes_[0]], values[axes_[1]]};
}

Pair Plane::moved_by(const Vector& state, const Vector& change) const {
    if (are_states_) {
        return shadow(change);
    }
    Pair result{};
    for (const auto& [i, j, slope] : flow_.column_slopes(state)) {
        if (i == axes_[0] || i == axes_[1]) {
            result[i == axes_[0] ? 0 : 1] += flow_.algebraic[j] ? missing : slope * change[j];
        }
    }
    return result;
}

std::optional<Vector> Plane::lifted(Pair place) const {
    Vector x = guess_;
    if (are_states_ && x.size() == 2) {
        x[axes_[0]] = place[0];
        x[axes_[1]] = place[1];
        return x;
    }
    // The equations are the two axes, the algebraic ones and the constraints.
    std::vector<Index> rows(flow_.rows.size());
    for (Index i = 0, count = 2; i < rows.size(); ++i) {
        rows[i] = i >= x.size() || flow_.algebraic[i] ? count++ : Flow::no_row;
    }
    for (int iteration = 0; iteration < 30; ++iteration) {
        Flow::Linearisation here = flow_.squared(flow_.linearize(x), rows);
        for (const auto& [i, j, slope] : flow_.column_slopes(x)) {
            if (i == axes_[0] || i == axes_[1]) {
                here.entries.push_back({i == axes_[0] ? 0U : 1U, j, slope});
            }
        }
        std::ranges::transform(shadow(x), place, here.values.begin(), std::minus());
        if (!factors_.factor(Sparse::from_entries(x.size(), std::move(here.entries)))) {
            break;
        }
        const Vector step = factors_.solve(here.values);
        x = displaced(x, -1, step);
        bool converged = true;
        for (std::size_t i = 0; i < x.size(); ++i) {
            converged =
                converged && std::abs(step[i]) <= 1e-9 * (std::abs(x[i]) + std::abs(guess_[i]));
        }
        if (converged) {
            return guess_ = x;
        }
    }
    guess_ = start_.state;
    return std::nullopt;
}

bool Plane::shows(const Vector& state) const {
    guess_ = start_.state;
    const std::optional<Vector> found = lifted(shadow(state));
    for (std::size_t i = 0; found && i < state.size(); ++i) {
        if (std::abs((*found)[i] - state[i]) >
            1e-6 * (std::abs(state[i]) + std::abs(start_.state[i]))) {
            return false;
        }
    }
    return true;
}

Pair Plane::rates(Pair place) const {
    const std::optional<Vector> state = lifted(place);
    return state ? moved_by(*state, flow_.values(*state)) : Pair{missing, missing};
}

Pair Plane::mode_direction(const Vector& state, double eigenvalue) const {
    const Flow::Linearisation here = flow_.linearize(state);
    const std::vector<Index> places = flow_.places(here, Vector(state.size(), 1));
    const ComplexVector v =
        eigenvector(flow_.pencil(flow_.squared(here, places), places), eigenvalue);
    Vector change(v.size());
    std::ranges::transform(v, change.begin(), [](Complex z) { return z.real(); });
    return moved_by(state, change);
}

void Plane::trace(const Vector& state, bool backward, std::size_t steps,
                  const std::function<bool(Pair, double)>& visit) const {
    const Point from{0, state, start_.inputs};
    Pair last = shadow(state);
    Pair last_rates{};
    Pair stride{}; // The size of the last step.
    double last_time = 0;
    const auto step = [&](const Point& point) {
        const Pair place = shadow(point.state);
        const Pair rates = moved_by(point.state, flow_.values(point.state));
        const double duration = point.time - last_time;
        bool goes_on = true;
        for (int piece = duration == 0 ? pieces_in_a_step : 1; piece <= pieces_in_a_step && goes_on;
             ++piece) {
            const double along = static_cast<double>(piece) / pieces_in_a_step;
            Pair between;
            for (std::size_t k = 0; k < 2; ++k) {
                // Hermite's cubic, unless the step is so long that the rates say nothing of it.
                const double chord = place[k] - last[k];
                const double early = duration * last_rates[k] - chord;
                const double late = duration * rates[k] - chord;
                const bool curves =
                    std::abs(early) + std::abs(late) < 2 * std::abs(chord) + 4 * stride[k];
                const double bow = curves ? (1 - along) * early - along * late : 0;
                between[k] = last[k] + along * (chord + (1 - along) * bow);
            }
            goes_on = visit(between, last_time + along * duration);
        }
        stride = {std::abs(place[0] - last[0]), std::abs(place[1] - last[1])};
        last = place;
        last_rates = rates;
        last_time = point.time;
        return goes_on;
    };
    try {
        const double pace = field_.jacobian({start_.time, state, start_.inputs}).norm();
        wander(field_.frozen_at(start_.time), from, backward ? -pace : pace, steps,
               {.rtol = 1e-7, .progress = options_.progress}, step);
    } catch (const Interrupted&) {
        throw;
    } catch (const Error&) {
        // What was drawn until then stands.
    }
}

// Marching squares. The grid reaches just past the window, so that a nullcline on its edge shows.
std::array<Figure::Curve, 2> nullclines(const Plane& plane, const Window& window) {
    constexpr int nodes = nullcline_cells + 1;
    const auto place = [&](int node) {
        const auto along = [](int k) { return (1 + 2e-6) * k / nullcline_cells - 1e-6; };
        return from_window(window, {along(node % nodes), along(node / nodes)});
    };
    std::vector<Pair> rates(nodes * nodes);
    for (int node = 0; node < nodes * nodes; ++node) {
        rates[node] = plane.rates(place(node));
    }
    std::array<Figure::Curve, 2> curves;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        for (int cell = 0; cell < nullcline_cells * nullcline_cells; ++cell) {
            const int first = cell + cell / nullcline_cells;
            const std::array corners{first, first + 1, first + nodes + 1, first + nodes, first};
            std::vector<Pair> zeros;
            for (std::size_t side = 0; side < 4; ++side) {
                const auto [a, b] = std::minmax(corners[side], corners[side + 1]);
                if (const auto zero = zero_between(plane, axis, place(a), place(b), rates[a][axis],
                                                   rates[b][axis])) {
                    zeros.push_back(*zero);
                }
            }
            for (std::size_t k = 0; k + 1 < zeros.size(); k += 2) {
                curves[axis].x.insert(curves[axis].x.end(),
                                      {zeros[k][0], zeros[k + 1][0], missing});
                curves[axis].y.insert(curves[axis].y.end(),
                                      {zeros[k][1], zeros[k + 1][1], missing});
            }
        }
    }
    return curves;
}

Figure::Curve direction_field(const Plane& plane, const Window& window) {
    Figure::Curve arrows{.style = Figure::Style::arrows};
    for (int k = 0; k < arrows_along[0] * arrows_along[1]; ++k) {
        const int row = k / arrows_along[0];
        const Pair middle{(k % arrows_along[0] + 0.5) / arrows_along[0],
                          (row + 0.5) / arrows_along[1]};
        const Pair rates = plane.rates(from_window(window, middle));
        const Pair pace{rates[0] / (window[0].high - window[0].low),
                        rates[1] / (window[1].high - window[1].low)};
        const double half = 0.28 / std::hypot(pace[0] * arrows_along[0], pace[1] * arrows_along[1]);
        for (const double reach : {-half, half}) {
            const Pair end =
                from_window(window, {middle[0] + reach * pace[0], middle[1] + reach * pace[1]});
            arrows.x.push_back(end[0]);
            arrows.y.push_back(end[1]);
        }
    }
    return arrows;
}

} // namespace odewire::analysis
