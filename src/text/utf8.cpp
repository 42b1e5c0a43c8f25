#include "text/utf8.hpp"

#include <utf8.h>

namespace odewire::text {

Character character_at(std::string_view text, std::size_t offset) {
    if (offset >= text.size()) {
        return {};
    }
    const char* const start = &text[offset];
    const char* next = start;
    try {
        const char32_t code = utf8::next(next, text.data() + text.size());
        return {code, static_cast<std::size_t>(next - start)};
    } catch (const utf8::exception&) {
        return {replacement_character, 1};
    }
}

std::vector<std::string> characters(std::string_view text) {
    std::vector<std::string> result;
    while (!text.empty()) {
        const auto [code, size] = character_at(text, 0);
        const bool stray = code == replacement_character && size == 1;
        const bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
        const bool banned_in_xml = code == 0xFFFE || code == 0xFFFF;
        result.emplace_back(stray || control || banned_in_xml ? "?" : text.substr(0, size));
        text.remove_prefix(size);
    }
    return result;
}

} // namespace odewire::text
