#include "solve/safeguards/stall.hpp"

namespace odewire::solve {

double largest_change(const Workspace& w, std::span<const double> rates, double time,
                      std::span<const double> sizes) {
    double largest = 0;
    for (std::size_t i = 0; i < w.size; ++i) {
        const double past = sizes.empty() ? w.now.atol[i] / w.rtol()
                                          : std::max(sizes[i], w.now.atol[i] / w.peak_share);
        const bool shrinks = rates[i] * time * w.now.y[i] <= 0;
        const double change =
            std::abs(rates[i] * time) / std::max(std::abs(w.now.y[i]), shrinks ? past : 0);
        largest = change > largest || std::isnan(change) ? change : largest;
    }
    return largest;
}

bool rates_outlast_rounding(const Workspace& w) {
    const graph::Tape& tape = w.dynamics().rate_tape();
    std::vector<graph::Interval> bounds;
    w.bound_rounding(tape, bounds);
    for (std::size_t i = 0; i < w.size; ++i) {
        if (!(bounds[tape.roots[i]].width() * std::abs(w.step()) <= w.tolerance(i))) {
            return false;
        }
    }
    return true;
}

} // namespace odewire::solve
