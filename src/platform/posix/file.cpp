#include "platform/file.hpp"

#include <array>
#include <cerrno>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace odewire::platform {
namespace {

/// Of a call that returns a negative number on failure.
std::error_code outcome(std::intptr_t returned) {
    return {returned < 0 ? errno : 0, std::generic_category()};
}

/// After a failed call, waits until it can be repeated. False if it cannot.
bool wait_to_repeat(int descriptor, short event) {
    if (errno != EAGAIN) {
        return errno == EINTR;
    }
    pollfd ready{descriptor, event, 0};
    ::poll(&ready, 1, -1);
    return true;
}

int duplicate(int standard_stream) {
    return ::fcntl(standard_stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

} // namespace

std::error_code File::open(const std::string& path, Mode mode) {
    constexpr std::array flags{O_RDONLY, O_WRONLY | O_CREAT | O_EXCL, O_WRONLY | O_APPEND,
                               O_WRONLY | O_CREAT | O_APPEND};
    handle_ = ::open(path.c_str(), flags.at(static_cast<std::size_t>(mode)) | O_CLOEXEC, 0666);
    return outcome(handle_);
}

std::error_code File::open_standard_input() {
    handle_ = duplicate(STDIN_FILENO);
    return outcome(handle_);
}

std::error_code File::open_standard_output() {
    handle_ = duplicate(STDOUT_FILENO);
    return outcome(handle_);
}

std::error_code File::close() {
    return outcome(handle_ == closed ? 0 : ::close(std::exchange(handle_, closed)));
}

std::error_code File::read(std::span<char>& block) const {
    ssize_t count = 0;
    do {
        count = ::read(handle_, block.data(), block.size());
    } while (count < 0 && wait_to_repeat(handle_, POLLIN));
    block = block.first(count < 0 ? 0 : count);
    return outcome(count);
}

std::error_code File::write(std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::write(handle_, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes.remove_prefix(count);
        } else if (!wait_to_repeat(handle_, POLLOUT)) {
            return outcome(count);
        }
    }
    return {};
}

std::error_code File::truncate(std::uint64_t size) const {
    return outcome(::ftruncate(handle_, static_cast<off_t>(size)));
}

std::error_code File::sync() const {
    return outcome(::fsync(handle_));
}

bool File::try_lock() const {
    return ::flock(handle_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void File::copy_access_from(const std::string& path) const {
    struct stat other {};
    if (::stat(path.c_str(), &other) == 0) {
        [[maybe_unused]] const int owned = ::fchown(handle_, other.st_uid, other.st_gid);
        ::fchmod(handle_, other.st_mode & 0777U);
    }
}

std::optional<std::uint64_t> File::size() const {
    struct stat status {};
    const bool regular = ::fstat(handle_, &status) == 0 && S_ISREG(status.st_mode);
    return regular ? std::optional<std::uint64_t>(status.st_size) : std::nullopt;
}

bool File::is_terminal() const {
    return ::isatty(handle_) == 1;
}

} // namespace odewire::platform
