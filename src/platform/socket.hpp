#pragma once

#include <cstdint>

namespace odewire::platform {

/// Lets a socket listen on a port that was just given up, but not on one that another still has.
void allow_recent_port(std::intptr_t socket);

} // namespace odewire::platform
