#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace odewire::text {

constexpr char32_t replacement_character = 0xFFFD;

struct Character {
    char32_t code = 0;
    std::size_t size = 0; ///< In bytes.
};

/// The character at an offset of UTF-8 text: 0 beyond the end, and U+FFFD for a stray byte.
Character character_at(std::string_view text, std::size_t offset);

/// One element for each character, with "?" for a control character or a stray byte.
std::vector<std::string> characters(std::string_view text);

} // namespace odewire::text
