#include "platform/paths.hpp"

#include <cerrno>

#include <unistd.h>

#include "platform/native_path.hpp"

namespace odewire::platform {

namespace fs = std::filesystem;

fs::path native_path(std::string_view path) {
    return path;
}

std::string path_text(const fs::path& path) {
    return path.native();
}

bool is_reserved_name(const std::string& /*path*/) {
    return false;
}

std::error_code replace_file(const std::string& from, const std::string& to) {
    std::error_code error;
    fs::rename(from, to, error);
    return error;
}

std::error_code check_writable(const std::string& path) {
    return {::access(path.c_str(), W_OK) == 0 ? 0 : errno, std::generic_category()};
}

bool names_stream(const std::string& path) {
    return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
           path.starts_with("/proc/");
}

std::string follow_links(const std::string& path) {
    constexpr int most_links = 40;
    fs::path end = path;
    std::error_code error;
    for (int k = 0; k < most_links && fs::is_symlink(end, error); ++k) {
        if (fs::canonical(end.parent_path(), error).native().starts_with("/proc/")) {
            break;
        }
        end = end.parent_path() / fs::read_symlink(end, error);
    }
    return end;
}

std::optional<std::string> resolved_path(const std::string& path) {
    std::error_code error;
    const fs::path absolute = fs::absolute(path, error);
    const fs::path resolved = error ? absolute : fs::weakly_canonical(absolute, error);
    return error || path.empty() ? std::nullopt : std::optional(resolved.string());
}

} // namespace odewire::platform
