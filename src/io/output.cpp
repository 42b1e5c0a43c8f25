#include "io/output.hpp"

#include <cerrno>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/cell.hpp"

namespace odewire::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t buffer_size = 1U << 16U;

/// Where a chain of symbolic links ends, even if nothing is there yet. A link to an open file,
/// such as /dev/stdout leads to, is not followed: that file's owner expects it to stay.
fs::path follow_links(fs::path path) {
    constexpr int most_links = 40;
    std::error_code error;
    for (int k = 0; k < most_links && fs::is_symlink(path, error); ++k) {
        if (fs::canonical(path.parent_path(), error).native().starts_with("/proc/")) {
            break;
        }
        path = path.parent_path() / fs::read_symlink(path, error);
    }
    return path;
}

} // namespace

Output::Output(const std::string& path) : name_("'" + path + "'") {
    struct stat old {};
    if (path.empty() || path == "-") {
        name_ = "standard output";
        descriptor_ = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    } else if (target_ = follow_links(path); ::lstat(target_.c_str(), &old) != 0) {
        if (errno == ENOENT) {
            open_beside(target_);
        }
    } else if (!S_ISREG(old.st_mode)) {
        descriptor_ = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    } else if (::access(path.c_str(), W_OK) == 0) {
        open_beside(target_);
        if (descriptor_ >= 0) {
            // Not every user may give a file away, and not every file system has permissions.
            [[maybe_unused]] const int owned = ::fchown(descriptor_, old.st_uid, old.st_gid);
            ::fchmod(descriptor_, old.st_mode & 0777U);
        }
    }
    if (descriptor_ < 0) {
        fail();
    }
}

Output::~Output() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
    if (!temporary_.empty()) {
        ::unlink(temporary_.c_str());
    }
}

void Output::open_beside(const std::string& path) {
    const fs::path folder = fs::path(path).parent_path();
    int attempt = 0;
    do {
        temporary_ = folder / fmt::format(".odewire-{}-{}.part", ::getpid(), attempt++);
        descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor_ < 0 && errno == EEXIST);
}

void Output::fail() const {
    const int code = errno;
    const std::string message = fmt::format("cannot write {}: {}", name_,
                                            code == ENOENT ? "its folder does not exist"
                                                           : std::generic_category().message(code));
    if (code == EPIPE) {
        throw ClosedPipe(message);
    }
    if (code == ENOENT || code == ENOTDIR || code == EISDIR || code == ENAMETOOLONG) {
        throw ModelError(message);
    }
    throw SystemError(message);
}

void Output::write(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= buffer_size) {
        flush();
    }
}

void Output::flush() {
    for (std::string_view rest = buffer_; !rest.empty();) {
        const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
        if (written >= 0) {
            rest.remove_prefix(static_cast<std::size_t>(written));
        } else if (errno == EAGAIN) {
            pollfd ready{descriptor_, POLLOUT, 0};
            ::poll(&ready, 1, -1);
        } else if (errno != EINTR) {
            fail();
        }
    }
    buffer_.clear();
}

void Output::commit() {
    flush();
    // The new contents must be on the disk before the old ones go.
    const bool replaces = !temporary_.empty() && ::access(target_.c_str(), F_OK) == 0;
    if ((replaces && ::fsync(descriptor_) != 0) || ::close(std::exchange(descriptor_, -1)) != 0 ||
        (!temporary_.empty() && ::rename(temporary_.c_str(), target_.c_str()) != 0)) {
        fail();
    }
    temporary_.clear();
}

bool Output::has_text_for_terminal() const {
    return !buffer_.empty() && ::isatty(descriptor_) == 1;
}

void write_file(const std::string& path, std::string_view text) {
    Output output(path);
    output.write(text);
    output.commit();
}

bool has_extension(std::string_view path, std::string_view extension) {
    return lower_case(path).ends_with(extension);
}

bool is_csv_file(const std::string& path) {
    std::error_code error;
    const auto status = std::filesystem::status(path, error);
    const bool stream = path.empty() || path == "-" || path.starts_with("/dev/std") ||
                        path.starts_with("/dev/fd/") || path.starts_with("/proc/");
    return !stream && !has_extension(path, ".json") && (!exists(status) || is_regular_file(status));
}

bool same_file(const std::string& a, const std::string& b) {
    std::error_code error;
    const auto resolved = [&](const std::string& path) {
        return fs::weakly_canonical(fs::absolute(follow_links(path), error), error);
    };
    return !a.empty() && !b.empty() && !fs::is_other(a, error) && resolved(a) == resolved(b) &&
           !error;
}

} // namespace odewire::io
