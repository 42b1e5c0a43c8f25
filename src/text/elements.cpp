#include "text/elements.hpp"

#include <algorithm>
#include <charconv>

namespace odewire::text {
namespace {

bool fits(std::string_view pattern, std::string_view name) {
    char before = 0;
    for (std::size_t k = 0; k < pattern.size(); before = pattern[k++]) {
        std::size_t length = name.starts_with(pattern[k]) ? 1 : 0;
        if (pattern[k] == '*' && (before == '[' || before == ',')) {
            const bool alone = before == '[' && pattern.substr(k + 1).starts_with(']');
            length = std::min(name.find_first_of(alone ? "]" : ",]"), name.size());
        }
        if (length == 0) {
            return false;
        }
        name.remove_prefix(length);
    }
    return name.empty();
}

} // namespace

Indexed split_indices(std::string_view name) {
    Indexed split;
    const char* const end = name.data() + name.size();
    for (const char* next = name.data(); next != end;) {
        const char c = *next++;
        split.family += c;
        std::ptrdiff_t index = 0;
        if (const auto read = std::from_chars(next, end, index);
            (c == '[' || c == ',') && read.ec == std::errc{}) {
            split.indices.push_back(index);
            next = read.ptr;
        }
    }
    return split;
}

std::vector<std::size_t> find_elements(std::string_view pattern,
                                       std::span<const std::string> names) {
    std::string starred(pattern);
    std::erase(starred, ' ');
    starred += pattern.find('*') == std::string_view::npos ? "[*]" : "";
    std::vector<std::pair<std::vector<std::ptrdiff_t>, std::size_t>> found;
    for (std::size_t k = 0; k < names.size(); ++k) {
        if (fits(starred, names[k])) {
            found.emplace_back(split_indices(names[k]).indices, k);
        }
    }
    std::sort(found.begin(), found.end());
    std::vector<std::size_t> positions(found.size());
    std::ranges::transform(found, positions.begin(), [](const auto& each) { return each.second; });
    return positions;
}

std::string with_brackets_toggled(std::string_view name) {
    if (const std::size_t end = name.find(']'); name.starts_with('[') && end != name.npos) {
        return std::string(name.substr(1, end - 1)).append(name.substr(end + 1));
    }
    const std::size_t end = std::min(name.find('('), name.size());
    return std::string("[").append(name.substr(0, end)).append("]").append(name.substr(end));
}

} // namespace odewire::text
