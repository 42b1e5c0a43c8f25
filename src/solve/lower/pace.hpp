// How short a step with noise must be, told from its start alone. A step that was chosen by the
// increments in it would bias them. Each measure is a rate, and so is free of the variables' units.
#pragma once

#include <array>

#include "solve/lower/noise.hpp"

namespace odewire::solve {

struct Pace {
    enum Slot : std::uint8_t {
        drift, ///< About the size of the Jacobian's largest eigenvalue.
        // The least numbers of steps in unit time.
        smooth,       ///< For the functions in the rates.
        stiff_smooth, ///< The same where variables are faster than the steps.
        onset,        ///< For the factors of the noise, where they may just have turned a corner.
        silent,       ///< Not zero if a factor is, so that its next move may not show yet.
        // These grow without bound near a threshold, so each is heeded only down to some share of
        // the usual step.
        near,   ///< A jump or kink in the rates, whose error is that of a step.
        finest, ///< Where the drift outruns the noise, or a root's edge is near.
        event,  ///< An event's threshold, whose error is that of the root of a step.
        layer,  ///< The rate at which the drift outruns the noise near such a threshold.
        // Below zero once a noisy switch has changed its level, or an edge has been passed.
        room,
        edge,
        slots
    };
};

/// Expressions of the clock, the inputs and a `Point` whose atols follow the peaks.
std::array<Id, Pace::slots> pace_of(graph::Graph& graph, const Lowered& lowered,
                                    const NoiseCalculus& noise, std::span<const Id> drift);

/// The rate of change of each root under the drift.
std::vector<Id> speeds_of(graph::Graph& graph, std::span<const Id> roots,
                          std::span<const Id> drift);

} // namespace odewire::solve
