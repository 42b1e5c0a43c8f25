// How a step's error is weighed, written once for numbers and for graph nodes. Its norm is the
// largest of the variables' ratios, so each meets its own tolerance however many there are.
#pragma once

#include <cmath>

#include "solve/base/recorded.hpp"

namespace odewire::solve {

/// Keeps a tolerance from being zero.
constexpr double least_tolerance = 1e-290;
/// A variable smaller than this sets off no alarm, since its tolerance can sink no further.
constexpr double least_alarming_size = 1e-270;

template <class Scalar> struct Weighed {
    Scalar ratio; ///< The error's size over its tolerance.
    Scalar next_atol;
    Scalar alarm_margin;
};

/// The settings that all variables share.
template <class Scalar> struct Weighing {
    /// For one variable. It sets off its alarm if it is under `alarm` times its atol at both ends.
    Weighed<Scalar> operator()(Scalar error, Scalar from, Scalar to, Scalar atol,
                               Scalar alarm) const {
        using std::abs, std::fma;
        const Scalar reached = abs(to);
        const Scalar size = greater(abs(from), reached);
        return {abs(error / fma(rtol, size, atol)), greater(peak_share * reached, atol),
                greater(size, least_size) - alarm * atol};
    }

    Scalar rtol;
    Scalar peak_share;
    Scalar least_size; ///< `least_alarming_size`.
};

} // namespace odewire::solve
