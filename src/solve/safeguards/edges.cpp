#include "solve/safeguards/edges.hpp"

namespace odewire::solve {

Edges::Edges(const Problem& problem, Workspace& workspace)
    : problem_(problem), w_(workspace), guards_(problem.lowered().edges.size()), y_(w_.size),
      rates_(w_.size) {}

bool Edges::any_passed(double t, const double* y) {
    w_.evaluate(problem_.edges().values(), t, y, guards_.data());
    return std::any_of(guards_.begin(), guards_.end(), [](double guard) { return guard < 0; });
}

/// How far an edge's guard would move in one step from here.
double Edges::slope(std::size_t edge, double t, const double* y) {
    w_.rates(t, y, rates_.data());
    std::vector<double> slopes(guards_.size());
    problem_.edges().slopes()(
        {&t, const_cast<double*>(y), w_.inputs.data(), rates_.data(), slopes.data()}, w_.scratch);
    return slopes[edge] * w_.step();
}

/// Whether a state is further beyond an edge than the solver's own error explains.
bool Edges::is_deep(std::size_t edge, double t, const double* y) {
    constexpr double tolerances = 100;
    const auto radius = [&](std::size_t i) {
        return tolerances * (w_.now.atol[i] + w_.rtol() * std::abs(y[i]));
    };
    const graph::Tape& tape = problem_.edges().tape();
    w_.bound(tape, graph::Interval::point(t), y, radius, bounds_);
    return bounds_[tape.roots[edge]].high < 0;
}

bool Edges::starts_outside() {
    any_passed(w_.time(), w_.now.y);
    for (std::size_t edge = 0; edge < guards_.size(); ++edge) {
        if (guards_[edge] < 0 && is_deep(edge, w_.time(), w_.now.y)) {
            return true;
        }
    }
    return false;
}

/// Leaves the state there in `y_`.
double Edges::time_of_passing(std::size_t edge, const Segment& segment) {
    double inside = segment.from;
    double outside = segment.to;
    for (int halvings = 0; halvings < 60; ++halvings) {
        const double t = (inside + outside) / 2;
        segment.evaluate(t, y_.data());
        any_passed(t, y_.data());
        (guards_[edge] < 0 ? outside : inside) = t;
    }
    segment.evaluate(outside, y_.data());
    return outside;
}

Edges::Finding Edges::judge(Segment& segment, double* y) {
    const std::vector<double> depths = guards_;
    Finding finding = Finding::inside;
    for (std::size_t edge = 0; edge < depths.size(); ++edge) {
        if (!(depths[edge] < 0)) {
            continue;
        }
        const bool deep = is_deep(edge, segment.to, y);
        const Id variable = problem_.lowered().edges[edge].variable;
        if (variable != graph::none && (deep || slope(edge, segment.to, y) == 0)) {
            y[variable] = 0;
            finding = Finding::moved_back;
        }
        if (!deep) {
            continue;
        }
        // Pushed out if the rates, on the edge or beyond it, account for the depth.
        const double telling = 1e-2 * depths[edge];
        const bool pushed_at_end = slope(edge, segment.to, y) < telling;
        const double passing = time_of_passing(edge, segment);
        if (pushed_at_end || slope(edge, passing, y_.data()) < telling) {
            segment.to = passing;
            std::copy(y_.begin(), y_.end(), y);
            return Finding::pushed_out;
        }
    }
    return finding;
}

} // namespace odewire::solve
