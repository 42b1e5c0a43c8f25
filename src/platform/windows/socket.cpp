#include "platform/socket.hpp"

namespace odewire::platform {

// It may already, and here SO_REUSEADDR would let it take another's port too.
void allow_recent_port(std::intptr_t /*socket*/) {}

} // namespace odewire::platform
