#include "solve/safeguards/forcing.hpp"

namespace odewire::solve {
namespace {

/// A tame piece holds at most about one cycle of a wave, or four widths of a bump.
constexpr double most_hidden_travel = 3;
constexpr double most_level_change = 0.75;

} // namespace

Forcing::Forcing(const Problem& problem, Workspace& workspace, double to)
    : problem_(problem), w_(workspace), to_(to), direction_(to < workspace.time() ? -1 : 1),
      negligible_(problem.lowered().forcing.size()), rates_(w_.size), y_(w_.size),
      values_(negligible_.size()) {}

void Forcing::restart() {
    const std::vector<Id>& clocks = problem_.lowered().clocks;
    if (std::any_of(clocks.begin(), clocks.end(), [](Id rate) { return rate != graph::none; })) {
        w_.rates(w_.time(), w_.now.y, rates_.data());
    }
    border_ = w_.time();
    reach_ = w_.time();
    piece_ = 0;
    halved_ = false;
    shortest_ = 0;
    // A term that is lost in the rounding of its own largest value can hide nothing.
    bound_terms(w_.time(), to_);
    for (std::size_t k = 0; k < negligible_.size(); ++k) {
        const double largest = bounds_[problem_.forcing().tape().roots[k]].magnitude();
        negligible_[k] = std::isfinite(largest) ? std::min(largest, 1.0) * epsilon : 0;
    }
}

/// Of the variables, the terms use only clocks, which move with time.
void Forcing::bound_terms(double from, double to) {
    const auto leaf = [&](const graph::Node& symbol) {
        const std::size_t i = symbol.index();
        switch (symbol.bank()) {
        case Bank::time:
            return graph::Interval::between(from, to);
        case Bank::state:
            return graph::Interval::between(w_.now.y[i] + rates_[i] * (from - w_.time()),
                                            w_.now.y[i] + rates_[i] * (to - w_.time()));
        default:
            return graph::Interval::point(symbol.bank() == Bank::work ? rates_[i] : w_.inputs[i]);
        }
    };
    graph::bound(problem_.forcing().tape(), leaf, bounds_);
}

bool Forcing::is_tame(double from, double to) {
    const std::size_t count = negligible_.size();
    const std::vector<Id>& roots = problem_.forcing().tape().roots;
    bound_terms(from, to);
    // A term that keeps its sign and size has no room for a bump. What it is made of is watched
    // apart.
    const auto is_level = [&](std::size_t k) {
        const graph::Interval value = bounds_[roots[k]];
        const double room = std::max(negligible_[k], most_level_change * value.magnitude());
        return !(value.width() > room) &&
               !std::isinf(value.width()); // NaN where it has overflowed.
    };
    std::size_t first = 0;
    while (first < count && is_level(first)) {
        ++first;
    }
    if (first == count) {
        return true;
    }
    seen_.assign(count, graph::Interval::point(never));
    std::vector<double> steepest(count); // At the ends.
    for (const double fraction : {0.0, 0.22, 0.47, 0.76, 1.0}) {
        double t = from + fraction * (to - from);
        for (std::size_t i = 0; i < w_.size; ++i) {
            y_[i] = w_.now.y[i] + rates_[i] * (t - w_.time());
        }
        w_.evaluate(problem_.forcing().values(), t, y_.data(), values_.data());
        for (std::size_t k = 0; k < count; ++k) {
            seen_[k] = hull(seen_[k], graph::Interval::point(values_[k]));
        }
        if (fraction == 0 || fraction == 1) {
            problem_.forcing().slopes()(
                {&t, y_.data(), w_.inputs.data(), rates_.data(), values_.data()}, w_.scratch);
            for (std::size_t k = 0; k < count; ++k) {
                steepest[k] =
                    std::fmax(steepest[k], std::isfinite(values_[k]) ? std::abs(values_[k]) : 0);
            }
        }
    }
    for (std::size_t k = first; k < count; ++k) {
        const graph::Interval slope = bounds_[roots[count + k]];
        const double travel = slope.magnitude() * std::abs(to - from);
        double visible = seen_[k].width();
        if (slope.low >= 0 || slope.high <= 0) {
            // A monotone term that is steepest at an end, as a power or an exponential is, hides
            // nothing.
            visible = std::fmax(visible, steepest[k] * std::abs(to - from));
        }
        if (travel > most_hidden_travel * visible && !is_level(k)) {
            return false;
        }
    }
    return true;
}

void Forcing::add_piece(double wanted) {
    border_ = direction_ * (reach_ - w_.time()) > 0 ? reach_ : w_.time();
    earlier_piece_ = piece_;
    // No piece is tame at a point of infinite slope. The floor doubles until that is left behind.
    shortest_ = std::max({shortest_, 1e-9 * wanted, 16 * epsilon * std::abs(border_)});
    piece_ = 2 * (halved_ ? piece_ : std::max(piece_, wanted));
    piece_ = std::min(piece_, std::abs(to_ - border_));
    for (halved_ = false; piece_ > shortest_ && !is_tame(border_, border_ + direction_ * piece_);
         halved_ = true) {
        piece_ /= 2;
    }
    piece_ = std::max(piece_, shortest_);
    shortest_ = piece_ == shortest_ ? 2 * shortest_ : 0;
    reach_ = piece_ >= std::abs(to_ - border_) ? to_ : border_ + direction_ * piece_;
}

double Forcing::limit(double wanted) {
    const auto ahead = [&](double time) { return direction_ * (time - w_.time()); };
    wanted = std::min(wanted, ahead(to_));
    if (ahead(border_) <= 0 && ahead(reach_) < wanted) {
        add_piece(wanted);
    }
    // A step may straddle two pieces if it is no longer than either.
    const double straddling = ahead(border_) > 0 ? std::min(earlier_piece_, piece_) : piece_;
    return std::min(wanted, std::max(ahead(border_), straddling));
}

} // namespace odewire::solve
