#include "sweep/cores.hpp"

#include "platform/thread.hpp"

namespace odewire::sweep {

std::size_t thread_count(std::size_t wanted) {
    return wanted > 0 ? wanted : platform::usable_cores();
}

} // namespace odewire::sweep
