// Each is defined in the file of its name, and listed in main.cpp.
#pragma once

#include "command.hpp"

namespace odewire::cli {

Command run_command();
Command show_command();
Command analyze_command();
Command exact_command();
Command steady_command();
Command bifurcation_command();
Command cycle_command();
Command linearize_command();
Command phase_command();
Command converge_command();
Command compare_command();
Command sweep_command();
Command fit_command();
Command explore_command();

} // namespace odewire::cli
