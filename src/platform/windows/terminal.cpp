#include "platform/terminal.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>

#include <fcntl.h>
#include <io.h>

#include "platform/windows/win32.hpp"

namespace odewire::platform {
namespace {

HANDLE handle_of(Stream stream) {
    return GetStdHandle(stream == Stream::output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

std::optional<DWORD> console_mode(Stream stream) {
    DWORD mode = 0;
    return GetConsoleMode(handle_of(stream), &mode) ? std::optional(mode) : std::nullopt;
}

// The console as it was found.
UINT found_code_page = 0;
std::array<std::optional<DWORD>, 2> found_modes;

void set_console(UINT code_page, DWORD added_modes) {
    SetConsoleOutputCP(code_page);
    for (const Stream stream : {Stream::output, Stream::error}) {
        if (const std::optional<DWORD> mode = found_modes.at(static_cast<std::size_t>(stream))) {
            SetConsoleMode(handle_of(stream), *mode | added_modes);
        }
    }
}

} // namespace

void prepare_standard_streams() {
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    std::setvbuf(stderr, nullptr, _IONBF, 0); // Or a warning would wait in a buffer for a pipe.
    found_modes = {console_mode(Stream::output), console_mode(Stream::error)};
    // In a pipeline the console belongs to whoever writes on it.
    if (found_modes[0] || found_modes[1]) {
        found_code_page = GetConsoleOutputCP();
        set_console(CP_UTF8, ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        std::atexit(restore_console);
    }
}

void restore_console() {
    if (found_code_page != 0) {
        set_console(found_code_page, 0);
    }
}

bool is_terminal(Stream stream) {
    return (console_mode(stream).value_or(0) & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

std::optional<TerminalSize> terminal_size() {
    CONSOLE_SCREEN_BUFFER_INFO console{};
    if (!GetConsoleScreenBufferInfo(handle_of(Stream::output), &console)) {
        return std::nullopt;
    }
    const SMALL_RECT& window = console.srWindow;
    const int columns = window.Right - window.Left + 1;
    const int rows = window.Bottom - window.Top + 1;
    return TerminalSize{static_cast<std::size_t>(columns), static_cast<std::size_t>(rows)};
}

} // namespace odewire::platform
