#include "text/arrange.hpp"

#include <algorithm>

#include "text/utf8.hpp"

namespace odewire::text {

std::string table(const Cells& rows) {
    std::vector<std::size_t> widths;
    const auto width_of = [](const std::string& cell) { return characters(cell).size(); };
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t c = 0; c + 1 < row.size(); ++c) {
            widths[c] = std::max(widths[c], width_of(row[c]));
        }
    }
    std::string text;
    for (const auto& row : rows) {
        text += "  ";
        for (std::size_t c = 0; c < row.size(); ++c) {
            text += row[c] +
                    std::string(c + 1 < row.size() ? widths[c] + 3 - width_of(row[c]) : 0, ' ');
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

std::string paragraph(std::string text) {
    for (std::size_t first = 0; text.size() - first > line_width;) {
        const std::size_t space = text.rfind(' ', first + line_width);
        if (space == std::string::npos || space < first) {
            break;
        }
        text[space] = '\n';
        first = space + 1;
    }
    return text + '\n';
}

std::string listed(std::span<const std::string> names, std::size_t most) {
    const std::size_t shown = std::min(names.size(), most);
    std::string text;
    for (std::size_t k = 0; k < shown; ++k) {
        text += (k == 0 ? "" : (k + 1 == names.size() ? " and " : ", ")) + names[k];
    }
    return shown < names.size() ? text + " and " + std::to_string(names.size() - shown) + " more"
                                : text;
}

} // namespace odewire::text
