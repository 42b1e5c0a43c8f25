#include <cmath>

#include <fmt/format.h>

#include "api/option_text.hpp"
#include "io/cell.hpp"
#include "odewire/sweep.hpp"

namespace odewire {
namespace {

class VaryParser {
public:
    explicit VaryParser(std::string_view text) : text_(text) {
        const std::size_t equals = text.find('=');
        name_ = io::trimmed(text.substr(0, equals));
        if (equals == std::string_view::npos || name_.empty()) {
            refuse("it needs a name, '=' and values");
        }
        values_ = io::trimmed(text.substr(equals + 1));
    }

    Vary parse() const {
        const std::size_t open = values_.find('(');
        const std::string_view kind = io::trimmed(values_.substr(0, open));
        const bool log = kind.starts_with("log");
        const std::string_view shape = kind.substr(log ? 3 : 0);
        if ((shape == "uniform" || shape == "normal") && values_.ends_with(')')) {
            const auto pair = numbers(values_.substr(open + 1, values_.size() - open - 2));
            if (pair.size() != 2) {
                refuse("a distribution takes two numbers");
            }
            return (shape == "normal" ? Vary::normal : Vary::uniform)(name_, pair[0], pair[1], log);
        }
        return values_.find(':') != std::string_view::npos ? range()
                                                           : Vary::list(name_, numbers(values_));
    }

private:
    Vary range() const {
        auto parts = api::split_list(values_, ':');
        const bool log = parts.back() == "log";
        parts.resize(parts.size() - (log ? 1 : 0));
        if (parts.size() == 2) {
            return Vary::uniform(name_, number(parts[0]), number(parts[1]), log);
        }
        if (parts.size() != 3) {
            refuse("a range is LOW:HIGH:COUNT, with :log after it for log spacing");
        }
        const double count = number(parts[2]);
        if (!(count >= 1 && count <= 1e15) || count != std::floor(count)) {
            refuse("the third number counts the values, so it must be whole and positive");
        }
        return Vary::grid(name_, number(parts[0]), number(parts[1]),
                          static_cast<std::size_t>(count), log);
    }

    std::vector<double> numbers(std::string_view list) const {
        std::vector<double> result;
        for (const std::string& cell : api::split_list(list)) {
            result.push_back(number(cell));
        }
        return result;
    }

    double number(const std::string& cell) const {
        const auto value = api::evaluate_number(cell);
        if (!value) {
            refuse(cell.empty() ? "a number is missing" : "'" + cell + "' is not a finite number");
        }
        return *value;
    }

    [[noreturn]] void refuse(const std::string& cause) const {
        throw ModelError(fmt::format("cannot vary by '{}': {}. Write k=0:1:100 for a grid, "
                                     "k=1,2,5 for a list, or k=normal(1,0.1) for samples, which "
                                     "may also be uniform, loguniform or lognormal",
                                     text_, cause));
    }

    std::string_view text_;
    std::string name_;
    std::string_view values_;
};

} // namespace

Vary Vary::list(std::string name, std::vector<double> values) {
    return {std::move(name), Kind::list, std::move(values)};
}

Vary Vary::grid(std::string name, double low, double high, std::size_t count, bool log) {
    return {std::move(name), Kind::grid, {low, high}, count, log};
}

Vary Vary::uniform(std::string name, double low, double high, bool log) {
    return {std::move(name), Kind::uniform, {low, high}, 0, log};
}

Vary Vary::normal(std::string name, double mean, double deviation, bool log) {
    return {std::move(name), Kind::normal, {mean, deviation}, 0, log};
}

Vary Vary::parse(std::string_view text) {
    return VaryParser(text).parse();
}

} // namespace odewire
