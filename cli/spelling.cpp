#include "spelling.hpp"

#include <algorithm>

namespace odewire::cli {
namespace {

std::string in_quotes(const std::string& word) {
    // Double quotes keep the primes of x'(0) readable, where nothing else in them is special.
    if (word.find_first_of("\"$`\\!") == std::string::npos) {
        return '"' + word + '"';
    }
    std::string literal = "'";
    for (const char c : word) {
        literal += c == '\'' ? "'\\''" : std::string(1, c);
    }
    return literal + "'";
}

} // namespace

std::string shell_word(const std::string& word) {
    const auto is_plain = [](unsigned char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '+' && c <= ':') ||
               c == '_' || c == '=' || c >= 0x80;
    };
    return !word.empty() && std::ranges::all_of(word, is_plain) ? word : in_quotes(word);
}

std::string as_flag(const Remedy& remedy) {
    std::string flag = "--" + remedy.option;
    std::ranges::replace(flag, '_', '-');
    const std::string value = remedy.name.empty() ? remedy.value : remedy.name + "=" + remedy.value;
    if (value.empty()) {
        return flag;
    }
    // Users put formulas in place of a setting's example, and those need the quotes.
    return flag + " " + (remedy.option == "set" ? in_quotes(value) : shell_word(value));
}

} // namespace odewire::cli
