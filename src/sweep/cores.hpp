#pragma once

#include <cstddef>

namespace odewire::sweep {

/// As many as are wanted. For 0, the cores that this process may use, which under a job scheduler
/// are not all that there are.
std::size_t thread_count(std::size_t wanted);

} // namespace odewire::sweep
