#include "platform/socket.hpp"

#include <sys/socket.h>

namespace odewire::platform {

void allow_recent_port(std::intptr_t socket) {
    const int on = 1;
    ::setsockopt(static_cast<int>(socket), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
}

} // namespace odewire::platform
