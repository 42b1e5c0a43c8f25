#include "solve/methods/first_step.hpp"

namespace odewire::solve {

// After Hairer, Norsett and Wanner, Solving ODEs I, II.4, but with each higher derivative taken to
// grow by the same factor, so that the unit of time does not matter.
double first_step(Workspace& workspace, std::span<const double> rates, double room, int order) {
    Workspace& w = workspace;
    const auto norm = [&](auto value) {
        double largest = 0;
        for (std::size_t i = 0; i < w.size; ++i) {
            if (w.tolerance(i) > least_tolerance) {
                largest = std::fmax(largest, std::abs(value(i)) / w.tolerance(i));
            }
        }
        return largest;
    };
    const double size = std::max(norm([&](std::size_t i) { return w.now.y[i]; }), 1.0);
    const double speed = norm([&](std::size_t i) { return rates[i]; });
    const double probe = std::min(0.01 * size / speed, (speed > 0 ? 0.01 : 1e-6) * std::abs(room));

    const double signed_probe = std::copysign(probe, room);
    for (std::size_t i = 0; i < w.size; ++i) {
        w.next.y[i] = w.now.y[i] + signed_probe * rates[i];
    }
    w.rates(w.time() + signed_probe, w.next.y, w.next.rate);
    const double bend = norm([&](std::size_t i) { return w.next.rate[i] - rates[i]; }) / probe;
    if (!std::isfinite(bend)) {
        return probe;
    }
    const double by_growth = speed / bend * std::pow(bend / speed / speed, 1.0 / order);
    // Their 100 probes would bring a steady motion exactly to zero, where a force often vanishes.
    return std::fmin(70 * probe, std::fmax(by_growth, 1 / std::sqrt(bend)));
}

} // namespace odewire::solve
