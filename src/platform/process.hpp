// The process: its arguments and signals, the modules that it loads, and the browser.
#pragma once

#include <string>
#include <vector>

namespace odewire::platform {

/// The arguments of `main` after the program's name, in UTF-8.
std::vector<std::string> arguments(int argc, char** argv);

int process_id();

/// Passes Ctrl-C, a request to end and the loss of the terminal to `handler`, as signal numbers.
/// It may run on any thread, and may use only atomics and `exit_at_once`. A closed pipe and a limit
/// on a file's size become errors of writing.
void handle_stop_signals(void (*handler)(int signal));

[[noreturn]] void exit_at_once(int status);

/// A function of the module `name`, such as "odewire_sbml", which lies beside this library wherever
/// that is, and stays open. On failure it gives null, and the cause in `error`.
void* load_from_module(const std::string& name, const char* function, std::string& error);

/// Hands an http URL to the user's browser, without a shell and without waiting. False if there is
/// no program to hand it to.
bool open_in_browser(const std::string& url);

} // namespace odewire::platform
