#pragma once

#include <cstddef>
#include <optional>

namespace odewire::platform {

/// Until the program ends, the standard streams carry UTF-8 and line ends unchanged, and a terminal
/// obeys escape codes.
void prepare_standard_streams();

enum class Stream { output, error };

/// Whether it goes to a terminal that obeys escape codes.
bool is_terminal(Stream stream);

struct TerminalSize {
    std::size_t columns;
    std::size_t rows;
};

/// Of the terminal that shows standard output, if one does.
std::optional<TerminalSize> terminal_size();

} // namespace odewire::platform
