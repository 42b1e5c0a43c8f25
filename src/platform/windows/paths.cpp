#include "platform/paths.hpp"

#include <algorithm>

#include "platform/file.hpp"
#include "platform/native_path.hpp"
#include "platform/windows/win32.hpp"

namespace odewire::platform {
namespace {

std::string full_path(const std::string& path) {
    return narrowed(text_from([name = widened(path)](wchar_t* buffer, DWORD size) {
        return GetFullPathNameW(name.c_str(), size, buffer, nullptr);
    }));
}

/// With links followed, and the case that the disk has. Empty if nothing is there.
std::string final_path(const std::string& path) {
    HANDLE file = open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (file == INVALID_HANDLE_VALUE) {
        return "";
    }
    const std::string name = narrowed(text_from([&](wchar_t* buffer, DWORD size) {
        return GetFinalPathNameByHandleW(file, buffer, size, FILE_NAME_NORMALIZED);
    }));
    CloseHandle(file);
    constexpr std::string_view local = R"(\\?\)";
    constexpr std::string_view remote = R"(\\?\UNC)";
    return name.starts_with(remote) ? '\\' + name.substr(remote.size())
                                    : name.substr(name.starts_with(local) ? local.size() : 0);
}

} // namespace

std::filesystem::path native_path(std::string_view path) {
    return widened(path);
}

std::string path_text(const std::filesystem::path& path) {
    return narrowed(path.wstring());
}

bool is_reserved_name(const std::string& path) {
    return full_path(path).starts_with(R"(\\.\)");
}

std::error_code replace_file(const std::string& from, const std::string& to) {
    const std::wstring source = widened(from);
    const std::wstring target = widened(to);
    return MoveFileExW(source.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING)
               ? std::error_code()
               : last_error();
}

std::error_code check_writable(const std::string& path) {
    return File().open(path, File::Mode::append);
}

bool names_stream(const std::string& path) {
    return is_reserved_name(path);
}

std::string follow_links(const std::string& path) {
    const DWORD attributes = GetFileAttributesW(widened(path).c_str());
    const bool link =
        attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0;
    return link ? resolved_path(path).value_or(path) : path;
}

std::optional<std::string> resolved_path(const std::string& path) {
    const std::string full = full_path(path);
    if (full.empty() || is_reserved_name(path)) {
        return std::nullopt;
    }
    std::string resolved = final_path(full);
    if (resolved.empty()) {
        const std::string folder = final_path(path_beside(full, ""));
        resolved =
            folder.empty() ? full : path_text(native_path(folder) / native_path(full).filename());
    }
    std::replace(resolved.begin(), resolved.end(), '\\', '/');
    return resolved;
}

} // namespace odewire::platform
