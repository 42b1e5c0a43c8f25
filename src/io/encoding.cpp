#include <algorithm>
#include <iterator>

#include <utf8.h>

#include "io/read_file.hpp"
#include "text/utf8.hpp"

namespace odewire::io {
namespace {

/// Windows-1252 is Latin-1 but for 0x80 to 0x9F.
char32_t from_windows_1252(unsigned char byte) {
    constexpr std::u16string_view block = u"€\uFFFD‚ƒ„…†‡ˆ‰Š‹Œ\uFFFDŽ\uFFFD"
                                          u"\uFFFD‘’“”•–—˜™š›œ\uFFFDžŸ";
    static_assert(block.size() == 32);
    return byte < 0xA0 ? block[byte - 0x80] : byte;
}

/// Decides byte by byte, since a file edited on two systems holds both encodings.
std::string from_eight_bit(std::string_view bytes) {
    std::string text;
    for (std::size_t stray = utf8::find_invalid(bytes); stray != std::string_view::npos;
         stray = utf8::find_invalid(bytes)) {
        text += bytes.substr(0, stray);
        utf8::append(from_windows_1252(bytes[stray]), text);
        bytes.remove_prefix(stray + 1);
    }
    text += bytes;
    return text;
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(bytes[i]); };
    std::u16string units((bytes.size() + 1) / 2, text::replacement_character);
    for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
        units[i / 2] = big_endian ? byte(i) << 8U | byte(i + 1) : byte(i + 1) << 8U | byte(i);
    }
    std::string text;
    for (std::u16string_view rest = units; !rest.empty();) {
        std::string part;
        try {
            utf8::utf16to8(rest.begin(), rest.end(), std::back_inserter(part));
        } catch (const utf8::invalid_utf16&) {
            // Half of a pair, as in a comment that was cut short, is no reason to refuse the file.
            utf8::append(text::replacement_character, part);
        }
        rest.remove_prefix(utf8::utf8to16(part).size());
        text += part;
    }
    return text;
}

/// Without a mark, UTF-16 shows in the zero high bytes of its ASCII characters.
bool mostly_zero(std::string_view bytes, std::size_t parity) {
    const std::size_t units = std::min<std::size_t>(bytes.size() / 2, 256);
    std::size_t zeros = 0;
    for (std::size_t i = 0; i < units; ++i) {
        zeros += bytes[2 * i + parity] == 0 && bytes[2 * i + 1 - parity] != 0 ? 1 : 0;
    }
    return 2 * zeros > units;
}

} // namespace

std::string to_utf8(std::string_view bytes) {
    const bool little = bytes.starts_with("\xFF\xFE") || mostly_zero(bytes, 1);
    const bool big = bytes.starts_with("\xFE\xFF") || mostly_zero(bytes, 0);
    std::string text = little || big ? from_utf16(bytes, big) : from_eight_bit(bytes);
    constexpr std::string_view mark = "\uFEFF";
    std::size_t marks = 0;
    while (std::string_view(text).substr(marks).starts_with(mark)) {
        marks += mark.size();
    }
    text.erase(0, marks);
    return text;
}

} // namespace odewire::io
