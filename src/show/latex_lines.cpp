#include "show/latex_lines.hpp"

#include <algorithm>
#include <vector>

#include "io/cell.hpp"

namespace odewire::show {
namespace {

/// In letters. A page of `article` holds about 60, and the left side takes some.
constexpr std::size_t widest_row = 44;
constexpr std::size_t sign_width = 2;

struct Term {
    std::string_view text;
    std::size_t width = 0;
};

/// A command with its backslash, or else one byte.
std::string_view token_at(std::string_view latex, std::size_t at) {
    if (latex[at] != '\\') {
        return latex.substr(at, 1);
    }
    std::size_t end = at + 1;
    while (end < latex.size() && io::is_letter(latex[end])) {
        ++end;
    }
    return latex.substr(at, std::max<std::size_t>(end - at, 2));
}

bool is_one_of(std::string_view token, std::initializer_list<std::string_view> tokens) {
    return std::ranges::find(tokens, token) != tokens.end();
}

/// A fraction counts as both of its parts, which only makes a row end early.
std::size_t width_of(std::string_view token) {
    if (is_one_of(token, {"+", "-", "\\cdot", "\\times"})) {
        return sign_width;
    }
    const bool is_unseen = is_one_of(token, {" ", "{", "}", "_", "^", "\\,", "\\!", "\\mathrm",
                                             "\\text", "\\frac", "\\left", "\\right"});
    return is_unseen ? 0 : 1;
}

/// Each but the first starts with its sign.
std::vector<Term> terms_of(std::string_view latex) {
    std::vector<Term> terms(1);
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t at = 0; at < latex.size();) {
        if (depth == 0 && is_one_of(latex.substr(at, 3), {" + ", " - "})) {
            terms.emplace_back();
            start = at;
        }
        const std::string_view token = token_at(latex, at);
        depth += is_one_of(token, {"{", "\\left", "\\begin"}) ? 1 : 0;
        depth -= is_one_of(token, {"}", "\\right", "\\end"}) ? 1 : 0;
        at += token.size();
        terms.back() = {latex.substr(start, at - start), terms.back().width + width_of(token)};
    }
    return terms;
}

} // namespace

std::string broken_into_rows(std::string_view latex) {
    std::string rows;
    std::size_t width = 0;
    for (const Term& term : terms_of(latex)) {
        if (width > 0 && width + term.width > widest_row) {
            rows += " \\\\ &\\quad";
            width = 0;
        }
        rows += term.text;
        width += term.width;
    }
    return rows;
}

} // namespace odewire::show
