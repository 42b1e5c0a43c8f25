#include "solve/safeguards/peaks.hpp"

#include "solve/base/grid.hpp"

namespace odewire::solve {
namespace {

constexpr double towering = 100;

} // namespace

Peaks::Peaks(const Problem& problem, Workspace& workspace)
    : problem_(problem), w_(workspace), before_(problem.peaks().values().size()),
      after_(before_.size()), y_(w_.size) {}

void Peaks::restart() {
    w_.evaluate(problem_.peaks().values(), w_.time(), w_.now.y, before_.data());
}

bool Peaks::leapt() {
    w_.evaluate(problem_.peaks().values(), w_.time() + w_.step(), w_.next.y, after_.data());
    for (std::size_t k = 0; k < after_.size(); ++k) {
        if (before_[k] * after_[k] < 0 && towers(k)) {
            return true;
        }
    }
    before_.swap(after_);
    return false;
}

/// Leaves in `y_` a point on the straight line across the step, and returns its time.
double Peaks::point_at(double fraction) {
    for (std::size_t i = 0; i < w_.size; ++i) {
        y_[i] = w_.now.y[i] + fraction * (w_.next.y[i] - w_.now.y[i]);
    }
    return w_.time() + fraction * w_.step();
}

bool Peaks::towers(std::size_t peak) {
    constexpr int halvings = 42;
    constexpr double lost_depth = 36; // A bump that is passed this far off is lost in rounding.
    const bool is_pole = problem_.lowered().peaks[peak].depth == graph::none;
    // Error control sees a bump from near its top, and none can be seen between two doubles.
    const double seen_depth =
        is_pole ? never : std::min(depth_at(peak, 0), depth_at(peak, 1)) - std::log(towering);
    if (!is_pole &&
        (seen_depth <= 0 || std::abs(w_.step()) < 1e3 * epsilon * std::abs(w_.time()))) {
        return false;
    }
    const Watched& guards = problem_.peaks();
    std::vector<graph::Interval> bounds;
    const auto noise = [&](std::size_t i) { return w_.now.atol[i]; };
    w_.bound(guards.tape(), graph::Interval::point(point_at(1)), w_.next.y, noise, bounds);
    if (bounds[guards.tape().roots[peak]].contains(0)) {
        return false;
    }
    Fractions fractions{0, 1, 0, 1};
    std::vector<double> values(after_.size());
    for (int k = 0; k < halvings; ++k) {
        const double middle = (fractions[2] + fractions[3]) / 2;
        w_.evaluate(guards.values(), point_at(middle), y_.data(), values.data());
        fractions[values[peak] * before_[peak] > 0 ? 2 : 3] = middle;
    }
    return is_pole ? rates_tower(fractions)
                   : depth_at(peak, fractions[2]) < std::min(seen_depth, lost_depth);
}

double Peaks::depth_at(std::size_t peak, double fraction) {
    depths_.resize(after_.size());
    w_.evaluate(problem_.peak_depths(), point_at(fraction), y_.data(), depths_.data());
    return depths_[peak];
}

/// Not every zero of a divisor is a pole: it may cancel, as in sin(x)/x.
bool Peaks::rates_tower(const Fractions& fractions) {
    std::array<std::vector<double>, 4> rates;
    for (std::size_t k = 0; k < rates.size(); ++k) {
        rates[k].resize(w_.size);
        w_.rates(point_at(fractions[k]), y_.data(), rates[k].data());
    }
    for (std::size_t i = 0; i < w_.size; ++i) {
        if (std::min(std::abs(rates[2][i]), std::abs(rates[3][i])) >
            towering * std::max(std::abs(rates[0][i]), std::abs(rates[1][i]))) {
            return true;
        }
    }
    return false;
}

} // namespace odewire::solve
