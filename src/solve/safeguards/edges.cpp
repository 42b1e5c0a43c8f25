#include "solve/safeguards/edges.hpp"

#include "solve/base/bracket.hpp"

namespace odewire::solve {
namespace {

/// An overshoot of up to so many tolerances may be error alone.
constexpr double excused_tolerances = 100;
/// Rates that would carry a guard this share of its overshoot in one step account for it.
constexpr double telling_push = 1e-2;

} // namespace

Edges::Edges(const Scene& scene, Premises& premises)
    : Safeguard(scene), premises_(premises), guards_(problem_.lowered().edges.size()),
      slopes_(guards_.size()), y_(w_.size), rates_(w_.size) {}

bool Edges::any_passed(double t, const double* y) {
    w_.evaluate(problem_.edges().values(), t, y, guards_.data());
    return std::any_of(guards_.begin(), guards_.end(), [](double guard) { return guard < 0; });
}

/// How far an edge's guard would move in one step from here.
double Edges::slope(std::size_t edge, double t, const double* y) {
    w_.rates(t, y, rates_.data());
    return slope_by_rates(edge, t, y);
}

/// The same, without the rates that could be reversed by the last digit of a variable, or by the
/// sign of one that is within its error of zero.
double Edges::push(std::size_t edge, double t, const double* y) {
    w_.rates(t, y, rates_.data());
    const graph::Tape& tape = w_.dynamics().rate_tape();
    const auto doubt = [&](std::size_t i) {
        const double size = std::abs(y[i]);
        return size < excused_tolerances * w_.now.atol[i] ? 2 * size : resolution(size);
    };
    w_.bound(tape, graph::Interval::point(t), y, doubt, bounds_);
    for (std::size_t i = 0; i < w_.size; ++i) {
        const graph::Interval rate = bounds_[tape.roots[i]];
        if (rate.low < 0 && rate.high > 0 && std::isfinite(rate.high - rate.low) &&
            !w_.dynamics().is_algebraic(i)) {
            rates_[i] = 0;
        }
    }
    return slope_by_rates(edge, t, y);
}

double Edges::slope_by_rates(std::size_t edge, double t, const double* y) {
    problem_.edges().slopes()(
        {&t, const_cast<double*>(y), w_.inputs.data(), rates_.data(), slopes_.data()}, w_.scratch);
    return slopes_[edge] * w_.step();
}

/// Whether a state is further beyond an edge than the solver's own error explains.
bool Edges::is_deep(std::size_t edge, double t, const double* y) {
    const auto radius = [&](std::size_t i) {
        return excused_tolerances * (w_.now.atol[i] + w_.rtol() * std::abs(y[i]));
    };
    const graph::Tape& tape = problem_.edges().tape();
    w_.bound(tape, graph::Interval::point(t), y, radius, bounds_);
    return bounds_[tape.roots[edge]].high < 0;
}

/// Whether it is beyond only because some variables that provably never turn negative have.
bool Edges::is_noise(std::size_t edge, double t, const double* y) {
    for (std::size_t i = 0; i < w_.size; ++i) {
        y_[i] = y[i] < 0 && premises_.signs().is_never_negative(i) ? 0 : y[i];
    }
    any_passed(t, y_.data());
    return guards_[edge] >= 0;
}

/// By Newton's method on the edge's one variable.
void Edges::put_back(std::size_t edge, double t, double* y) {
    constexpr int most_iterations = 8;
    const Id variable = problem_.lowered().edges[edge].variable;
    std::fill(rates_.begin(), rates_.end(), 0);
    rates_[variable] = 1;
    for (int k = 0; k < most_iterations && (any_passed(t, y), guards_[edge] != 0); ++k) {
        problem_.edges().slopes()({&t, y, w_.inputs.data(), rates_.data(), slopes_.data()},
                                  w_.scratch);
        const double moved = y[variable] - guards_[edge] / slopes_[edge];
        if (!std::isfinite(moved)) {
            return;
        }
        y[variable] = std::abs(moved) < resolution(y[variable]) ? 0 : moved;
    }
}

void Edges::restart(std::span<double> /*rates*/) {
    for (std::size_t edge = 0; edge < guards_.size() && any_passed(w_.time(), w_.now.y); ++edge) {
        if (guards_[edge] < 0 && is_deep(edge, w_.time(), w_.now.y) &&
            !is_noise(edge, w_.time(), w_.now.y)) {
            throw Failure(Failure::undefined);
        }
    }
}

/// Leaves the state there in `y_`.
double Edges::time_of_passing(std::size_t edge, const Segment& segment) {
    const double time = bisect(segment.from, segment.to, [&](double t) {
        segment.evaluate(t, y_.data());
        return !any_passed(t, y_.data()) || !(guards_[edge] < 0);
    });
    segment.evaluate(time, y_.data());
    return time;
}

Safeguard::Refusal Edges::inspect(Step& step) {
    const double end = step.end();
    double* y = w_.next.y;
    if (!(w_.is_below_margin(Outcome::edge_margin) || step.is_cut()) || !any_passed(end, y)) {
        return std::nullopt;
    }
    const Segment& segment = step.segment();
    const std::vector<double> depths = guards_;
    for (std::size_t edge = 0; edge < depths.size(); ++edge) {
        if (!(depths[edge] < 0)) {
            continue;
        }
        const bool deep = is_deep(edge, end, y);
        const bool may_be_pushed = deep && !is_noise(edge, end, y);
        if (problem_.lowered().edges[edge].variable != graph::none &&
            (deep || slope(edge, end, y) == 0)) {
            put_back(edge, end, y);
            step.cut_at(end);
        }
        if (!may_be_pushed) {
            continue;
        }
        const double telling = telling_push * depths[edge];
        const bool pushed_at_end = push(edge, end, y) < telling;
        const double passing = time_of_passing(edge, segment);
        if (pushed_at_end || push(edge, passing, y_.data()) < telling) {
            step.cut_at(passing);
            std::copy(y_.begin(), y_.end(), y);
            step.failure.emplace(Failure::undefined);
            break;
        }
    }
    return std::nullopt;
}

} // namespace odewire::solve
