#pragma once

#include <cstddef>
#include <span>

namespace odewire::platform {

/// Memory for machine code: first writable, then executable, and never both. Until it is sealed,
/// its thread may run no machine code and touch no other `Pages`.
class Pages {
public:
    /// At least `size` bytes, or none if the system refuses. Unwritten pages cost nothing.
    explicit Pages(std::size_t size);
    ~Pages();
    Pages(const Pages&) = delete;
    Pages& operator=(const Pages&) = delete;

    std::span<std::byte> bytes() const { return bytes_; }

    /// Makes the first `used` bytes executable. False if the system refuses.
    bool seal(std::size_t used);

private:
    std::span<std::byte> bytes_;
};

} // namespace odewire::platform
