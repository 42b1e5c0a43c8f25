#include "text/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "text/elements.hpp"

namespace odewire::text {
namespace {

bool same_letter(char a, char b) {
    return std::tolower(static_cast<unsigned char>(a)) ==
           std::tolower(static_cast<unsigned char>(b));
}

/// Edits from one to the other, blind to case, with a swap of neighbours as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> older(b.size() + 1);
    std::vector<std::size_t> old(b.size() + 1);
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (std::size_t i = 1; i <= a.size(); ++i) {
        older.swap(old);
        old.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t change = same_letter(a[i - 1], b[j - 1]) ? 0 : 1;
            row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + change});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
    }
    return row.back();
}

} // namespace

std::string nearest(std::string_view name, std::span<const std::string> known) {
    constexpr std::size_t longest_compared = 200;
    if (name.size() > longest_compared) {
        return {};
    }
    std::string best;
    std::size_t to_beat = name.size() < 2 ? 1 : (name.size() + 2) / 4 + 1;
    const std::string dotted = "." + std::string(name);
    const std::string twin = with_brackets_toggled(name);
    for (const std::string& candidate : known) {
        if (candidate == name) {
            continue;
        }
        if (candidate == twin) {
            return candidate;
        }
        if (best.empty() && candidate.ends_with(dotted)) {
            best = candidate;
        }
        const auto [shorter, longer] = std::minmax({name.size(), candidate.size()});
        if (longer - shorter >= to_beat) {
            continue;
        }
        if (const std::size_t distance = edit_distance(name, candidate); distance < to_beat) {
            to_beat = distance;
            best = candidate;
        }
    }
    return best;
}

std::string did_you_mean(std::string_view name, std::span<const std::string> known) {
    const std::string best = nearest(name, known);
    return best.empty() ? best : "; did you mean '" + best + "'?";
}

} // namespace odewire::text
