#pragma once

#include <cstdint>

#include "solve/base/polynomial.hpp"

namespace odewire::solve {

/// Something that a run cannot vouch for, though it goes on.
struct Doubt {
    enum Kind : std::uint8_t {
        regrowth, ///< Variable number `index` is within its tolerance of a rest that is unstable.
        rounding, ///< The rate of variable number `index` has lost its digits, beside a 0/0.
        graze,    ///< The guard of switch number `index` turns within its error of the threshold.
        coincidence, ///< Jumps coincide, whose order matters to the derivatives that follow the
                     ///< run.
        perch,       ///< It rests on a threshold or an edge, which those derivatives leave.
        reflection,  ///< Variable number `index` is pushed across a root's edge, and is put back.
    };

    Kind kind;
    std::size_t index;
    double time;
};

/// Receives a run from the driver. `y` is valid during the call.
class Listener {
public:
    virtual ~Listener() = default;

    /// The solution at the time asked for. Returns the next such time, or NaN for no more.
    virtual double sample(double t, const double* y) = 0;
    /// The start and each step's end, after any events there, if `Settings::reports_steps`.
    virtual void step(double /*t*/, const double* /*y*/) {}
    /// Each step's interpolant, if `Settings::reports_segments`.
    virtual void segment(const Segment& /*segment*/) {}
    virtual void before_event(double /*t*/, const double* /*y*/) {}
    virtual void event(std::size_t /*index*/, double /*t*/, const double* /*y*/) {}
    /// An event has piled up in a model that lets the run go on regardless.
    virtual void pile_up(std::size_t /*index*/, double /*t*/) {}
    virtual void doubt(const Doubt& /*doubt*/) {}
    /// Asked every millisecond or so.
    virtual bool should_go_on(double /*t*/) { return true; }
};

} // namespace odewire::solve
