#include "odewire/error.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace odewire {
namespace {

std::string in_cpp(const Remedy& remedy) {
    const auto& [option, value, name] = remedy;
    if (option == "along" || option == "linearize") {
        return option == "along" ? "analyze_along()" : "exact_linearized()";
    }
    if (option == "json" || option == "latex") {
        return fmt::format("show(View::{})", option);
    }
    if (value.empty()) {
        return "." + option;
    }
    if (option == "method") {
        std::string identifier = value == "auto" ? "automatic" : value;
        std::replace(identifier.begin(), identifier.end(), '-', '_');
        return ".method = Method::" + identifier;
    }
    if (option == "vary") {
        return ".vary = {Vary::parse(\"" + name + "=" + value + "\")}";
    }
    if (option == "set") {
        return ".set = {{\"" + name + "\", " + value + "}}";
    }
    return "." + option + " = " + (option == "at" ? "{" + value + "}" : value);
}

std::string spell_out(const Advice& advice, const std::function<std::string(const Remedy&)>& spell,
                      std::string_view separator) {
    std::string message;
    bool after_remedy = false;
    for (const auto& part : advice) {
        const auto* remedy = std::get_if<Remedy>(&part);
        if (std::exchange(after_remedy, remedy != nullptr) && remedy != nullptr) {
            message += separator;
        }
        message += remedy != nullptr ? spell(*remedy) : std::get<std::string>(part);
    }
    return message;
}

} // namespace

Error::Error(Advice advice)
    : runtime_error(spell_out(advice, in_cpp, ", ")),
      advice_(std::make_shared<const Advice>(std::move(advice))) {}

std::string Error::spelt(const std::function<std::string(const Remedy&)>& spell,
                         std::string_view separator) const {
    return advice_ ? spell_out(*advice_, spell, separator) : what();
}

} // namespace odewire
