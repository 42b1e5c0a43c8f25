// Files. Every path is UTF-8, bytes pass unchanged, and errors compare equal to a std::errc.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

namespace odewire::platform {

/// An open file, pipe or device, without a buffer. Child processes do not inherit it.
class File {
public:
    enum class Mode {
        read,
        create, ///< Fails if it exists.
        append, ///< Fails unless it exists.
        create_or_append,
    };

    File() = default;
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File() { close(); }

    [[nodiscard]] std::error_code open(const std::string& path, Mode mode);
    [[nodiscard]] std::error_code open_standard_input();
    [[nodiscard]] std::error_code open_standard_output();
    std::error_code close();

    /// Shortens `block` to what was read, which is nothing at the end.
    [[nodiscard]] std::error_code read(std::span<char>& block) const;
    [[nodiscard]] std::error_code write(std::string_view bytes) const;
    /// Writing goes on from the new end.
    [[nodiscard]] std::error_code truncate(std::uint64_t size) const;
    /// Waits until all that was written is on the disk.
    [[nodiscard]] std::error_code sync() const;

    /// Locks it until it is closed, against others who call this. False only if one of them has it:
    /// some shared file systems have no locks.
    bool try_lock() const;
    /// Takes over another file's owner and permissions, as far as the user and the disk allow.
    void copy_access_from(const std::string& path) const;

    /// Only a regular file has one.
    std::optional<std::uint64_t> size() const;
    bool is_terminal() const;

private:
    static constexpr std::intptr_t closed = -1;
    std::intptr_t handle_ = closed;
};

} // namespace odewire::platform
