// Step-size control, in rough base-2 logarithms, so that no step waits for a call of pow. Like the
// steps, it is written once for numbers and for graph nodes.
#pragma once

#include <algorithm>

#include "solve/base/recorded.hpp"

namespace odewire::solve {

using graph::rough_exp2;
using graph::rough_log2;

/// A step may grow by this factor to reach its target, which saves a sliver of a step.
constexpr double most_stretch = 1.02;

/// The elementary controller, held back by Gustafsson's prediction where the error is rising
/// (Hairer and Wanner, Solving ODEs II, IV.8). An error is a square, with 1 at the tolerance.
/// It gives the next step over this one, and keeps its memory in two of the caller's numbers.
template <class Scalar> class StepControl {
public:
    StepControl(int error_order, Scalar& last_ideal, Scalar& most_growth)
        : gain_(0.5 / std::max(error_order, 1)),
          safety_(std::min(least_safety, 2 * gain_ * highest_aim)), last_ideal_(last_ideal),
          most_growth_(most_growth) {}

    void restart() {
        last_ideal_ = no_trend;
        most_growth_ = first_growth;
    }

    /// The error is not NaN. `number` makes a Scalar of a double.
    template <class Number> Scalar factor(Scalar error, Scalar step_size, Number number) {
        const auto if_refused = [&](Scalar then, Scalar otherwise) {
            return if_less(number(1), error, then, otherwise);
        };
        const Scalar none = number(no_trend);
        const Scalar past =
            if_refused(none, if_less(number(telling_error), error, last_ideal_, none));
        const Scalar level = rough_log2(error) * number(gain_);
        const Scalar trend = lesser(rough_log2(step_size) - past - level, number(0));
        const Scalar change = greater(number(safety_) - level + trend, number(most_shrinking));
        const Scalar result = rough_exp2(lesser(change, most_growth_));
        last_ideal_ = if_refused(last_ideal_, rough_log2(step_size) - level);
        most_growth_ = if_refused(number(0), number(usual_growth));
        return result;
    }

private:
    // Logarithms.
    static constexpr double least_safety = -0.22;
    /// Of the tolerance. Low orders take many steps, whose errors add up.
    static constexpr double highest_aim = -1.6;
    static constexpr double most_shrinking = -2.4;
    static constexpr double usual_growth = 2.6;
    static constexpr double first_growth = 6;
    static constexpr double no_trend = -1e9;
    /// Smaller errors are too erratic to show a trend.
    static constexpr double telling_error = 0x1p-10;

    double gain_;
    double safety_;
    Scalar& last_ideal_; // The step that would just have met the tolerance.
    Scalar& most_growth_;
};

} // namespace odewire::solve
