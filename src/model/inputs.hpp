// The last steps of any build: what a run reads once, and what it must keep following.
#pragma once

#include <span>
#include <vector>

#include "model/expressions.hpp"

namespace odewire::model {

/// Inputs and initial values ("x(0)") that depend on each other in a ring, if any do. The functions
/// below need there to be none.
std::vector<std::string> find_start_cycle(const System& system);

/// Which inputs an event assigns.
std::vector<bool> assigned_inputs(const System& system);

/// Whether each expression changes during a run, given the inputs that follow their formulas.
std::vector<bool> changing(const System& system, const std::vector<bool>& follows,
                           std::span<const graph::Id> expressions);

/// Of the inputs that follow their formulas, builds in those that change during a run, and lists
/// them as outputs too.
void inline_changing_inputs(System& system, const std::vector<bool>& follows);

/// Replaces the symbols of `start_bank`: by states where the run reads at the start, and elsewhere
/// by new inputs that hold those initial values.
void resolve_initial_values(System& system);

} // namespace odewire::model
