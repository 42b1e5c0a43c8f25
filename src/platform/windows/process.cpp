#include "platform/process.hpp"

#include <atomic>
#include <csignal>

#include "platform/windows/win32.hpp"

#include <shellapi.h> // It needs windows.h first.

namespace odewire::platform {
namespace {

std::atomic<void (*)(int)> stop_handler;

/// Windows calls it on a new thread.
BOOL WINAPI on_console_event(DWORD event) {
    const bool by_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    stop_handler.load()(by_key ? SIGINT : SIGTERM);
    if (!by_key) {
        Sleep(INFINITE); // To return would end the process now, rather than in a few seconds.
    }
    return TRUE;
}

} // namespace

// `argv` is in the local code page, which lacks most letters.
std::vector<std::string> arguments(int /*argc*/, char** /*argv*/) {
    int count = 0;
    wchar_t** const words = CommandLineToArgvW(GetCommandLineW(), &count);
    std::vector<std::string> all;
    for (int k = 1; k < count; ++k) {
        all.push_back(narrowed(words[k]));
    }
    LocalFree(words);
    return all;
}

int process_id() {
    return static_cast<int>(GetCurrentProcessId());
}

void handle_stop_signals(void (*handler)(int)) {
    stop_handler = handler;
    SetConsoleCtrlHandler(on_console_event, TRUE);
}

void exit_at_once(int status) {
    restore_console();
    TerminateProcess(GetCurrentProcess(), status);
    __builtin_unreachable();
}

void* load_from_module(const std::string& name, const char* function, std::string& error) {
    static const wchar_t in_this_library = 0;
    HMODULE self = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, &in_this_library, &self);
    const std::string library = narrowed(text_from(
        [&](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(self, buffer, size); }));
    const std::string path = library.substr(0, library.rfind('\\') + 1) + "lib" + name + ".dll";

    const std::wstring wide_path = widened(path);
    HMODULE module = LoadLibraryExW(wide_path.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
    const FARPROC address = module != nullptr ? GetProcAddress(module, function) : nullptr;
    if (address == nullptr) {
        const std::error_code cause = last_error();
        error = path + ": " + cause.message();
    }
    return reinterpret_cast<void*>(address);
}

bool open_in_browser(const std::string& url) {
    constexpr std::intptr_t last_error_code = 32;
    return reinterpret_cast<std::intptr_t>(ShellExecuteW(nullptr, L"open", widened(url).c_str(),
                                                         nullptr, nullptr, SW_SHOWNORMAL)) >
           last_error_code;
}

} // namespace odewire::platform
