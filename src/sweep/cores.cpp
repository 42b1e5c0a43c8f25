#include "sweep/cores.hpp"

#include <algorithm>
#include <thread>

#include <sched.h>

namespace odewire::sweep {

std::size_t thread_count(std::size_t wanted) {
    if (wanted > 0) {
        return wanted;
    }
#if defined(__linux__)
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return CPU_COUNT(&allowed);
    }
#endif
    return std::max(std::thread::hardware_concurrency(), 1U);
}

} // namespace odewire::sweep
