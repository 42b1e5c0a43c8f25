// Something that goes along with a run and cannot change its values, as derivatives do. It reads
// the workspace whenever it is called.
#pragma once

#include <span>

#include "odewire/options.hpp"
#include "solve/base/polynomial.hpp"

namespace odewire::solve {

class Mode;
struct Scene;

class Follower {
public:
    /// An accepted step, before `now` and `next` swap.
    struct Stride {
        const Segment& segment;
        bool cut;
        Method method;
        bool interpolated; ///< Rows may be asked for inside it.
    };
    /// Stands for one firing of an event until it is run or cancelled.
    using Ticket = std::size_t;

    virtual ~Follower() = default;

    // Any of these may throw Failure.
    virtual void start(const Scene& scene, bool adaptive) = 0;
    virtual double largest_step() const = 0;
    virtual void follow(const Stride& stride) = 0;

    // The start and each jump go: `arrive`, `cross`, any events, any rows, perhaps more events, and
    // `depart` unless the run ends.
    virtual void arrive(const Mode& mode) = 0;
    /// The switches and gates have taken their new levels.
    virtual void cross() = 0;
    virtual Ticket fire(std::size_t event, bool set_off_by_event) = 0;
    virtual void cancel(Ticket ticket) = 0;
    /// Just before each target gets its value times its scale.
    virtual void execute(std::size_t event, Ticket ticket, std::span<const double> values,
                         std::span<const double> scales) = 0;
    virtual void depart(const Mode& mode) = 0;
};

} // namespace odewire::solve
