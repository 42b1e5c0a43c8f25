// The Windows API, which speaks UTF-16.
#pragma once

#include <string>
#include <string_view>
#include <system_error>

#include <windows.h>

namespace odewire::platform {

std::wstring widened(std::string_view text);
std::string narrowed(std::wstring_view text);

/// As on other systems, a file may be read, written and renamed while it is open.
constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

HANDLE open_handle(const std::string& path, DWORD access, DWORD disposition, DWORD flags = 0);

/// The cause of this thread's last failure, as a std::errc where one fits.
std::error_code last_error();

/// From a call that fills a buffer and gives the length, or else the size that it needs.
/// Empty if it fails.
template <class Call> std::wstring text_from(Call call) {
    std::wstring text(MAX_PATH, L'\0');
    DWORD length = 0;
    while ((length = call(text.data(), static_cast<DWORD>(text.size()))) >= text.size()) {
        text.resize(2 * std::size_t{length});
    }
    text.resize(length);
    return text;
}

/// Undoes `prepare_standard_streams`, since the console outlives the process.
void restore_console();

} // namespace odewire::platform
