#pragma once

#include <algorithm>
#include <string>
#include <string_view>

/// Form feeds divide one input into several files.
inline std::string next_piece(std::string_view& rest) {
    const std::string_view piece = rest.substr(0, rest.find('\f'));
    rest.remove_prefix(std::min(piece.size() + 1, rest.size()));
    return std::string(piece);
}
