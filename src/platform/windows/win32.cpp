#include "platform/windows/win32.hpp"

namespace odewire::platform {

std::wstring widened(std::string_view text) {
    const int size = static_cast<int>(text.size());
    std::wstring wide(text.size(), L'\0');
    wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
    return wide;
}

std::string narrowed(std::wstring_view text) {
    constexpr int most_bytes = 3; // For each unit of UTF-16.
    const int size = static_cast<int>(text.size());
    std::string narrow(most_bytes * text.size(), '\0');
    narrow.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), size, narrow.data(),
                                      most_bytes * size, nullptr, nullptr));
    return narrow;
}

HANDLE open_handle(const std::string& path, DWORD access, DWORD disposition, DWORD flags) {
    return CreateFileW(widened(path).c_str(), access, share_all, nullptr, disposition, flags,
                       nullptr);
}

std::error_code last_error() {
    const DWORD code = GetLastError();
    switch (code) {
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED:
        return std::make_error_code(std::errc::broken_pipe);
    case ERROR_SHARING_VIOLATION: // A spreadsheet has the file open, say.
    case ERROR_LOCK_VIOLATION:
        return std::make_error_code(std::errc::device_or_resource_busy);
    default:
        const std::error_condition condition =
            std::system_category().default_error_condition(static_cast<int>(code));
        return {condition.value(), condition.category()};
    }
}

} // namespace odewire::platform
