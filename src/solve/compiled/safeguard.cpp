#include "solve/compiled/safeguard.hpp"

#include <utility>

namespace odewire::solve {

void Step::renew(double end) {
    segment_.from = w_.time();
    segment_.to = end;
    segment_.origin = timeline_.origin;
    segment_.offset = timeline_.elapsed;
    segment_.step = w_.step();
    interpolated_ = cut_ = false;
    failure.reset();
}

const Segment& Step::segment() {
    if (!std::exchange(interpolated_, true)) {
        interpolate_(segment_.polynomial);
    }
    return segment_;
}

void Step::cut_at(double time) {
    if (time != segment_.to) {
        segment().evaluate(time, w_.next.y);
        segment_.to = time;
    }
    cut_ = true;
    // What the step did beyond its new end is no size that a variable has had.
    std::copy_n(w_.now.atol, w_.size, w_.next.atol);
}

} // namespace odewire::solve
