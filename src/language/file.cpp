#include "language/file.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "odewire/error.hpp"

namespace odewire::language {
namespace {

bool continues_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

std::size_t count_characters(std::string_view text) {
    return text.size() - std::count_if(text.begin(), text.end(), continues_character);
}

std::size_t character_start(std::string_view text, std::size_t offset) {
    while (offset > 0 && offset < text.size() && continues_character(text[offset])) {
        --offset;
    }
    return offset;
}

std::size_t line_start(Span at) {
    return std::string_view(at.file->text).substr(0, at.begin).find_last_of("\r\n") + 1;
}

/// Control characters would move the caret, or command the terminal.
std::string printable(std::string_view text) {
    std::string result(text);
    std::replace_if(
        result.begin(), result.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    return result;
}

} // namespace

std::string position(Span at) {
    const std::string_view text = at.file->text;
    const std::size_t start = line_start(at);
    std::size_t line = 1;
    for (std::size_t i = 0; i < start; ++i) {
        line += text[i] == '\n' || (text[i] == '\r' && text.substr(i + 1, 1) != "\n") ? 1 : 0;
    }
    const std::size_t column = count_characters(text.substr(start, at.begin - start)) + 1;
    return fmt::format("{}:{}:{}", at.file->name, line, column);
}

std::string excerpt(Span at) {
    constexpr std::size_t margin = 70;
    const std::string_view text = at.file->text;
    const std::size_t start = line_start(at);
    const std::size_t end = std::min(text.find_first_of("\r\n", at.begin), text.size());
    const std::size_t first =
        at.begin - start > margin ? character_start(text, at.begin - margin) : start;
    const std::size_t last =
        end - at.begin > margin ? character_start(text, at.begin + margin) : end;
    const std::string before =
        (first > start ? "..." : "") + printable(text.substr(first, at.begin - first));
    return fmt::format(
        "\n  {}{}{}\n  {}^", before,
        printable(text.substr(at.begin, std::max<std::size_t>(last, at.begin) - at.begin)),
        last < end ? "..." : "", std::string(count_characters(before), ' '));
}

void fail(Span at, const std::string& message) {
    throw ModelError(fmt::format("{}: {}{}", position(at), message, excerpt(at)));
}

std::string quote(std::string_view text) {
    constexpr std::size_t longest = 120;
    const std::string_view shown = text.substr(0, character_start(text, longest));
    const char mark = shown.find('\'') == std::string_view::npos ? '\'' : '"';
    return fmt::format("{0}{1}{2}{0}", mark, printable(shown),
                       shown.size() < text.size() ? "..." : "");
}

} // namespace odewire::language
