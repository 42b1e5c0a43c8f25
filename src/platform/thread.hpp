#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace odewire::platform {

/// Those that this process may use, which under a job scheduler are not all that there are.
std::size_t usable_cores();

/// The stack for which the limits on a model's nesting are set. A std::thread has a sixteenth of it
/// on macOS.
constexpr std::size_t stack_size = std::size_t{8} << 20U;

/// A thread with that much stack, which rounds as its maker does. Its destructor waits for it.
class Thread {
public:
    /// `work` must not throw. Throws std::system_error if the system gives no thread.
    explicit Thread(std::function<void()> work);
    Thread(const Thread&) = delete;
    Thread& operator=(const Thread&) = delete;
    ~Thread();

private:
    struct Running;
    std::unique_ptr<Running> running_;
};

} // namespace odewire::platform
