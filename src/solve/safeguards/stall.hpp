// Steps can dwindle to nothing just short of a place where the run would stop anyway: a neuron's
// spike before its reset, or a cone's last drop. These say how the rest of the way can be covered.
#pragma once

#include "solve/compiled/workspace.hpp"

namespace odewire::solve {

/// The largest share of its size by which a variable would change, at some rates over some time.
/// Under the default tolerance, `sizes` holds some that the variables have had.
double largest_change(const Workspace& w, std::span<const double> rates, double time,
                      std::span<const double> sizes);

/// Whether steps shorter than the last would mean anything, or only follow rounding in the rates.
bool rates_outlast_rounding(const Workspace& w);

} // namespace odewire::solve
