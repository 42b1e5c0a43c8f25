#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "api/option_text.hpp"
#include "command.hpp"
#include "odewire/error.hpp"
#include "spelling.hpp"
#include "text/utf8.hpp"

namespace odewire::cli {
namespace {

std::size_t width(std::string_view words) {
    return text::characters(words).size();
}

/// A word as it would be typed in a shell, on one line.
std::string as_typed(std::string word) {
    std::replace_if(
        word.begin(), word.end(), [](unsigned char c) { return c < ' '; }, ' ');
    return shell_word(word);
}

} // namespace

Arguments Arguments::with(const std::string& option) const {
    Arguments more = *this;
    more.values_[option];
    return more;
}

std::string Arguments::line() const {
    std::string whole = "odewire";
    for (const std::string& word : words_) {
        whole += ' ' + as_typed(word);
    }
    return whole;
}

std::string Arguments::text(std::string_view option) const {
    const auto values = all(option);
    return values.empty() ? "" : values.back();
}

std::vector<std::string> Arguments::all(std::string_view option) const {
    const auto found = values_.find(option);
    return found == values_.end() ? std::vector<std::string>{} : found->second;
}

std::vector<std::string> Arguments::list(std::string_view option) const {
    std::vector<std::string> items;
    for (const std::string& value : all(option)) {
        for (std::string& item : api::split_list(value)) {
            if (item.empty()) {
                refuse(option, fmt::format("{} has an empty item; write its list as a,b,c", option),
                       value);
            }
            items.push_back(std::move(item));
        }
    }
    return items;
}

double Arguments::evaluate(std::string_view option, const std::string& part) const {
    const std::optional<double> value = api::evaluate_number(part);
    if (!value) {
        refuse(option,
               fmt::format("{} needs a finite number, such as 0.5, 1e-3 or 2*pi, but got '{}'",
                           option, part),
               part);
    }
    return *value;
}

std::optional<double> Arguments::number(std::string_view option) const {
    return has(option) ? std::optional(evaluate(option, text(option))) : std::nullopt;
}

std::optional<double> Arguments::positive(std::string_view option) const {
    const auto value = number(option);
    if (value && *value <= 0) {
        refuse(option, fmt::format("{} must be greater than 0", option), text(option));
    }
    return value;
}

std::optional<std::size_t> Arguments::count(std::string_view option) const {
    const auto value = number(option);
    if (!value) {
        return {};
    }
    if (*value < 1 || *value > 1e15 || *value != std::floor(*value)) {
        refuse(option, fmt::format("{} needs a whole number from 1 to 1e15", option), text(option));
    }
    return static_cast<std::size_t>(*value);
}

void Arguments::at_most_one(const std::vector<std::string_view>& options) const {
    std::string_view first;
    for (const std::string_view option : options) {
        if (has(option) && !first.empty()) {
            refuse(option, fmt::format("{} cannot go with {}; keep one of them", option, first));
        }
        first = has(option) ? option : first;
    }
}

void Arguments::refuse(std::string_view option, const std::string& message,
                       std::string_view part) const {
    constexpr auto npos = std::string::npos;
    const std::string joined = std::string(option) + "=";
    std::string line = "odewire";
    std::size_t start = npos;
    std::size_t length = 1;
    bool follows_option = option == "MODEL";
    for (const std::string& word : words_) {
        const std::string typed = as_typed(word);
        const bool names_option = word == option || word.starts_with(joined);
        const std::size_t value_start = names_option ? joined.size() : 0;
        const std::size_t at = part.empty() ? npos : typed.find(part, value_start);
        if (at != npos && (names_option || follows_option)) {
            start = line.size() + 1 + at;
            length = width(part);
        } else if (names_option && (start == npos || part.empty())) {
            start = line.size() + 1;
            length = width(option);
        }
        follows_option = word == option || option == "MODEL";
        line += ' ' + typed;
    }
    const std::size_t column = start == npos ? width(line) + 1 : width(line.substr(0, start));
    throw ModelError(fmt::format("<command line>:1:{}: {}\n  {}\n  {}{}", column + 1, message, line,
                                 std::string(column, ' '), std::string(length, '^')));
}

} // namespace odewire::cli
