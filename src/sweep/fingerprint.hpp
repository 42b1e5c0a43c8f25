#pragma once

#include <string>

#include "odewire/runs.hpp"

namespace odewire::sweep {

/// A short text that changes with anything that decides these runs' rows: equations, data,
/// settings and options. Comments, threads and lanes leave it alone. Unfinished sweeps store it,
/// so no later version may change it, nor the graph that a given model builds.
std::string fingerprint(const Sweep& sweep, RunRange range);

} // namespace odewire::sweep
