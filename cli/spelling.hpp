// How the command line spells things. The live page speaks the same language.
#pragma once

#include <string>

#include "odewire/error.hpp"

namespace odewire::cli {

/// A word as it is typed in a POSIX shell: in quotes, if it needs them.
std::string shell_word(const std::string& word);

/// As in `--max-firings 1e10` or `--set "x(0)=1"`.
std::string as_flag(const Remedy& remedy);

} // namespace odewire::cli
