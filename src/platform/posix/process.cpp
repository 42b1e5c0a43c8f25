#include "platform/process.hpp"

#include <array>
#include <csignal>
#include <thread>

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__APPLE__)
#include <crt_externs.h>
#define environ (*_NSGetEnviron()) // A library cannot name the variable itself.
#endif

namespace odewire::platform {

std::vector<std::string> arguments(int argc, char** argv) {
    return {argv + 1, argv + argc};
}

int process_id() {
    return ::getpid();
}

void handle_stop_signals(void (*handler)(int)) {
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGINT, handler);
    std::signal(SIGTERM, handler);
    if (std::signal(SIGHUP, handler) == SIG_IGN) { // Under nohup.
        std::signal(SIGHUP, SIG_IGN);
    }
}

void exit_at_once(int status) {
    ::_exit(status);
}

void* load_from_module(const std::string& name, const char* function, std::string& error) {
    static const char in_this_library = 0;
    Dl_info self{};
    dladdr(&in_this_library, &self);
    const std::string library = self.dli_fname != nullptr ? self.dli_fname : "";
    const std::string path = library.substr(0, library.rfind('/') + 1) + "lib" + name + ".so";

    void* module = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* address = module != nullptr ? dlsym(module, function) : nullptr;
    if (address == nullptr) {
        error = dlerror();
    }
    return address;
}

bool open_in_browser(const std::string& url) {
#if defined(__APPLE__)
    std::string opener = "open";
#else
    std::string opener = "xdg-open";
#endif
    std::string argument = url;
    const std::array<char*, 3> words{opener.data(), argument.data(), nullptr};

    // The browser must neither write on our terminal nor end with our Ctrl-C.
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        posix_spawn_file_actions_addopen(&streams, stream, "/dev/null", O_RDWR, 0);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    pid_t child = 0;
    const bool started =
        posix_spawnp(&child, words[0], &streams, &attributes, words.data(), environ) == 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    if (started) {
        std::thread([child] { waitpid(child, nullptr, 0); }).detach();
    }
    return started;
}

} // namespace odewire::platform
