#include "platform/file.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "platform/paths.hpp"
#include "platform/windows/win32.hpp"

namespace odewire::platform {
namespace {

constexpr std::size_t largest_transfer = std::size_t{1} << 24U;

HANDLE native(std::intptr_t handle) {
    return reinterpret_cast<HANDLE>(handle); // NOLINT(performance-no-int-to-ptr)
}

std::error_code outcome(bool succeeded) {
    return succeeded ? std::error_code() : last_error();
}

std::intptr_t duplicate(DWORD standard_stream) {
    HANDLE copy = nullptr;
    const bool copied =
        DuplicateHandle(GetCurrentProcess(), GetStdHandle(standard_stream), GetCurrentProcess(),
                        &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
    return copied ? reinterpret_cast<std::intptr_t>(copy) : -1;
}

} // namespace

std::error_code File::open(const std::string& path, Mode mode) {
    constexpr std::array<DWORD, 4> dispositions{OPEN_EXISTING, CREATE_NEW, OPEN_EXISTING,
                                                OPEN_ALWAYS};
    handle_ = reinterpret_cast<std::intptr_t>(
        open_handle(path, mode == Mode::read ? GENERIC_READ : GENERIC_WRITE,
                    dispositions.at(static_cast<std::size_t>(mode))));
    if (handle_ == closed) {
        const std::error_code error = last_error();
        return entry_at(path) == Entry::folder ? std::make_error_code(std::errc::is_a_directory)
                                               : error;
    }
    // A handle that can only append cannot truncate.
    return outcome(mode == Mode::read || !size() ||
                   SetFilePointerEx(native(handle_), {}, nullptr, FILE_END));
}

std::error_code File::open_standard_input() {
    handle_ = duplicate(STD_INPUT_HANDLE);
    return outcome(handle_ != closed);
}

std::error_code File::open_standard_output() {
    handle_ = duplicate(STD_OUTPUT_HANDLE);
    return outcome(handle_ != closed);
}

std::error_code File::close() {
    return outcome(handle_ == closed || CloseHandle(native(std::exchange(handle_, closed))));
}

std::error_code File::read(std::span<char>& block) const {
    const auto wanted = static_cast<DWORD>(std::min(block.size(), largest_transfer));
    DWORD count = 0;
    const bool succeeded = ReadFile(native(handle_), block.data(), wanted, &count, nullptr);
    block = block.first(count);
    return outcome(succeeded || GetLastError() == ERROR_BROKEN_PIPE); // So ends every pipe.
}

std::error_code File::write(std::string_view bytes) const {
    for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
        const auto wanted = static_cast<DWORD>(std::min(bytes.size(), largest_transfer));
        if (!WriteFile(native(handle_), bytes.data(), wanted, &count, nullptr)) {
            return last_error();
        }
    }
    return {};
}

std::error_code File::truncate(std::uint64_t size) const {
    LARGE_INTEGER end{};
    end.QuadPart = static_cast<LONGLONG>(size);
    return outcome(SetFilePointerEx(native(handle_), end, nullptr, FILE_BEGIN) &&
                   SetEndOfFile(native(handle_)));
}

std::error_code File::sync() const {
    return outcome(FlushFileBuffers(native(handle_)));
}

// A lock bars readers too, so it is on a byte beyond the end of any file.
bool File::try_lock() const {
    OVERLAPPED place{};
    place.OffsetHigh = DWORD{1} << 30U;
    return LockFileEx(native(handle_), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                      &place) ||
           GetLastError() != ERROR_LOCK_VIOLATION;
}

void File::copy_access_from(const std::string& path) const {
    const std::wstring name = widened(path);
    DWORD size = 0;
    GetFileSecurityW(name.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
    std::vector<std::byte> access(size);
    if (GetFileSecurityW(name.c_str(), DACL_SECURITY_INFORMATION, access.data(), size, &size)) {
        File again;
        again.handle_ =
            reinterpret_cast<std::intptr_t>(ReOpenFile(native(handle_), WRITE_DAC, share_all, 0));
        if (again.handle_ != closed) {
            SetKernelObjectSecurity(native(again.handle_), DACL_SECURITY_INFORMATION,
                                    access.data());
        }
    }
}

std::optional<std::uint64_t> File::size() const {
    LARGE_INTEGER size{};
    const bool regular =
        GetFileType(native(handle_)) == FILE_TYPE_DISK && GetFileSizeEx(native(handle_), &size);
    return regular ? std::optional<std::uint64_t>(size.QuadPart) : std::nullopt;
}

bool File::is_terminal() const {
    DWORD mode = 0;
    return GetConsoleMode(native(handle_), &mode);
}

} // namespace odewire::platform
