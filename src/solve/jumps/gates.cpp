#include "solve/jumps/gates.hpp"

namespace odewire::solve {

Gates::Gates(const Scene& scene) : w_(scene.w), direction_(scene.timeline.direction) {
    const std::vector<Gate>& gates = scene.problem.lowered().gates;
    // Near zero a rounding is too short for a step to have a reciprocal.
    const double least_delay = epsilon * epsilon * scene.timeline.span();
    std::vector<double> times(gates.size());
    w_.evaluate(scene.problem.gate_times(), w_.time(), w_.now.y, times.data());
    for (std::size_t k = 0; k < gates.size(); ++k) {
        if (std::isnan(times[k]) && !scene.problem.allows_nan()) {
            throw Failure(Failure::undefined);
        }
        w_.inputs[gates[k].slot] = graph::apply(graph::Op::sign, w_.time() - times[k]);
        if (direction_ * (times[k] - w_.time()) >= 0 &&
            scene.timeline.is_before(times[k], scene.timeline.to)) {
            const double past = std::nextafter(times[k], scene.timeline.to);
            coming_.push_back({std::abs(past - times[k]) > least_delay
                                   ? past
                                   : times[k] + direction_ * least_delay,
                               gates[k].slot});
        }
    }
    std::sort(coming_.begin(), coming_.end(),
              [&](Turn a, Turn b) { return direction_ * (a.time - b.time) > 0; });
}

void Gates::turn_due() {
    for (; is_due(); coming_.pop_back()) {
        w_.inputs[coming_.back().slot] = direction_;
    }
}

} // namespace odewire::solve
