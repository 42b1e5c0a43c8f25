#pragma once

#include "solve/base/polynomial.hpp"

namespace odewire::solve {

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
    virtual void event(std::size_t /*index*/, double /*t*/, const double* /*y*/) {}
    /// An event has piled up in a model that lets the run go on regardless.
    virtual void pile_up(std::size_t /*index*/, double /*t*/) {}
    /// Asked every millisecond or so.
    virtual bool should_go_on(double /*t*/) { return true; }
};

} // namespace odewire::solve
