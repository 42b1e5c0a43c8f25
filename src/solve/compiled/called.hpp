// Rates that are nothing but one call of an external on time and the state. Their graph would
// only move numbers about, at many times the cost of the call, so these routines bypass it.
#pragma once

#include "solve/compiled/dynamics.hpp"

namespace odewire::solve {

Routine called_rates(Workshop& workshop, Id external);
/// It has no `values`. Throws ModelError if its entries would be too many to store.
Linearisation called_linearisation(Workshop& workshop, Id external);

/// Whether an external's Jacobian is dense, and too large to store.
bool is_too_large_to_linearise(const graph::External& external);
/// Roughly the time of a call and of a Jacobian, in multiply-adds.
double call_cost(const graph::External& external);
double jacobian_cost(const graph::External& external);

} // namespace odewire::solve
