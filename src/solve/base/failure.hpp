#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>

namespace odewire::solve {

/// Why a run cannot go on. The layer that knows the names turns it into words.
struct Failure : std::exception {
    enum Cause : std::uint8_t {
        stalled,    ///< No step, however small, meets the tolerances.
        blow_up,    ///< Variable number `index` is infinite at the end, as far as can be told.
        fixed_step, ///< A step of the given size has no finite end.
        too_many_steps,
        undefined, ///< A rate or a condition has no value here.
        diverges,  ///< The rate of variable number `index` is too large just after here to have an
                   ///< integral.
        pile_up,   ///< Switch number `index` crosses ever faster.
        event_pile_up, ///< Event number `index` fires ever faster.
        cascade,       ///< Event number `index` keeps firing at one instant.
        too_many_events,
        bad_schedule,    ///< Event number `index` has a period, time or delay that makes no sense.
        bad_assignment,  ///< Event number `index` assigns something that is not finite.
        negative_delay,  ///< Lookback number `index` has got ahead of the present.
        stuck_delay,     ///< A delayed time keeps crossing a jump, and gets no further.
        long_past,       ///< The past that must be kept has outgrown its room.
        no_root,         ///< Algebraic variable number `index` has no value after a jump.
        no_restart,      ///< Event number `index` leaves values that the constraints rule out.
        impulse,         ///< An invariant has jumped.
        algebraic_slide, ///< Switch number `index` would slide through algebraic variables.
        no_derivative,   ///< The derivatives that follow the run have no finite value.
        bad_propensity,  ///< That of channel number `index` is negative, undefined or unbounded.
        negative_count,  ///< Channel number `index` would use up more than there is.
        bad_count,       ///< An event has left variable number `index` at what is no count.
        hasty_firing, ///< Channel number `index` is too fast for time to tell, and the rates read
                      ///< it.
        too_many_firings, ///< Channel number `index` would be the next.
        interrupted,
    };

    explicit Failure(Cause why, std::size_t which = 0) : cause(why), index(which) {}

    Cause cause;
    std::size_t index;
};

} // namespace odewire::solve
