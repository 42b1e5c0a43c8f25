// The page speaks the command line's language, wherever it was opened from.
#pragma once

#include "session/setup.hpp"

namespace odewire::page {

/// The `odewire run` that repeats what the page shows, quoted for a POSIX shell. Throws
/// ModelError if the settings hold data in memory.
std::string command_for(const Setup& setup, const std::string& path);

/// An error's message, with its remedies as flags. One that the page lacks is put as `command`'s.
std::string message_of(const Error& error, std::string_view command = "run");

} // namespace odewire::page
