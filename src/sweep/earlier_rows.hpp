// Reads back what a sweep wrote, and checks that it was this sweep.
#pragma once

#include <string>

#include "odewire/runs.hpp"

namespace odewire::sweep {

struct EarlierRows {
    std::size_t bytes = 0; ///< Of the header and the runs kept.
    std::size_t next_run = 0;
};

/// Passes each run to `kept` but the last, which may have been cut short. `marked` says that a
/// fingerprint has vouched for the model and the options.
EarlierRows read_earlier_rows(const std::string& path, const Sweep& sweep, RunRange range,
                              bool marked, const Sweep::Receiver& kept);

[[noreturn]] void refuse_resuming(const std::string& path, const std::string& cause);

} // namespace odewire::sweep
