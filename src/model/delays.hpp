// From the past values that a model names to those that a run keeps.
#pragma once

#include <map>

#include "model/source.hpp"

namespace odewire::model {

/// Replaces each `Op::delayed` by its formula over histories and readings of `Op::past`, and fills
/// `System::pasts`. The start and the handles become inputs, after the model's own.
/// Throws ModelError if something is defined in terms of its own past.
System resolve_delays(System system);

/// Rewrites expressions as they are at the start, where a past value is history or starting value.
void resolve_at_start(System& system, std::span<graph::Id* const> expressions);

/// The system with every past value taken for the present one, as it is in an equilibrium.
System without_delays(System system);

/// The same model, in whose past the variables and inputs of these names have had these values.
std::shared_ptr<const Source> with_still_past(std::shared_ptr<const Source> source,
                                              std::map<std::string, double> values);

/// Throws ModelError if the system has a delay: `what` cannot handle that, and `instead` can.
void refuse_delays(const System& system, std::string_view what, std::string_view instead);

} // namespace odewire::model
