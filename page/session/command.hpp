// The page speaks the command line's language, wherever it was opened from.
#pragma once

#include "session/setup.hpp"

namespace odewire::page {

/// The `odewire run` that repeats what the page shows, quoted for a POSIX shell. `own` are the
/// settings that the file at `path` was read with. Throws ModelError if they hold data in memory.
std::string command_for(const Setup& setup, const std::string& path, const Settings& own);

/// An error's message, with its remedies as flags.
std::string message_of(const Error& error);

} // namespace odewire::page
