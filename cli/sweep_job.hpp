// A sweep at work: where its rows go, and what the user is told.
#pragma once

#include "command.hpp"
#include "odewire/sweep.hpp"

namespace odewire::cli {

/// --runs, and the statistics that may replace the runs' rows.
OptionGroup ensemble_options();
/// --threads, --lanes, --shard and --resume.
OptionGroup work_options();

/// Reads whichever options of a sweep the command has.
SweepOptions read_sweep_options(const Arguments& arguments);
void carry_out_sweep(const Arguments& arguments, const Model& model, SweepOptions options);

} // namespace odewire::cli
