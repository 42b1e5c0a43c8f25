#pragma once

#include "solve/compiled/dynamics.hpp"

namespace odewire::solve {

/// One attempt of a step, written into the dynamics' graph. It reads the clock, the inputs and
/// `Workspace::now`, and stores `Workspace::next`, the outcome and the stages.
std::vector<codegen::Store> record_step(graph::Graph& graph, const Dynamics& dynamics,
                                        StepKind kind);

/// The coefficients of an accepted step's polynomial, into the result bank. It reads the step's
/// memory, with an explicit method's rate at the end in the row of that stage.
std::vector<codegen::Store> record_interpolant(graph::Graph& graph, const Dynamics& dynamics,
                                               Method method);

} // namespace odewire::solve
