#pragma once

#include "solve/compiled/dynamics.hpp"

namespace odewire::solve {

/// One attempt of a step, written into the dynamics' graph. It reads the clock, the inputs and
/// `Workspace::now`, and stores `Workspace::next`, the outcome and the stages.
std::vector<codegen::Store> record_step(graph::Graph& graph, const Dynamics& dynamics,
                                        StepKind kind);

} // namespace odewire::solve
