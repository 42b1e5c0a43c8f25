#include "session/command.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace odewire::page {
namespace {

std::string shell_word(const std::string& word) {
    const auto is_plain = [](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '+' && c <= ':') ||
               c == '_' || c == '=';
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
        return word;
    }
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

std::string setting_text(const std::string& name, const Value& value) {
    const std::string left = name.ends_with('~') ? name : name + "=";
    if (const double* number = std::get_if<double>(&value.content)) {
        return fmt::format("{}{}", left, *number);
    }
    if (const std::string* text = std::get_if<std::string>(&value.content)) {
        return left + *text;
    }
    throw ModelError(
        fmt::format("no command can repeat this run, as '{}' is data in memory", name));
}

} // namespace

std::string command_for(const Setup& setup, const std::string& path) {
    const Options& options = setup.options;
    std::string line = "odewire run";
    const auto add = [&](const char* flag, const auto& value) {
        line += fmt::format(" {} {}", flag, shell_word(fmt::to_string(value)));
    };
    Settings set = options.set;
    if (path.empty()) {
        std::istringstream text(setup.model().show());
        for (std::string statement; std::getline(text, statement);) {
            line += statement.empty() ? "" : " -e " + shell_word(statement) + " \\\n ";
        }
    } else {
        line += " " + shell_word(path.starts_with('-') ? "./" + path : path);
        set.insert(setup.version->set.begin(), setup.version->set.end());
    }
    for (const auto& [name, value] : set) {
        add("--set", setting_text(name, value));
    }
    for (const auto& [flag, number] : {std::pair("--from", options.from),
                                       {"--to", options.to},
                                       {"--step", options.step},
                                       {"--atol", options.atol}}) {
        if (number) {
            add(flag, *number);
        }
    }
    const Options usual;
    if (options.rtol != usual.rtol) {
        add("--rtol", options.rtol);
    }
    if (options.method != usual.method) {
        add("--method", to_string(options.method));
    }
    line += options.stochastic ? " --stochastic" : "";
    if (options.seed != usual.seed) {
        add("--seed", options.seed);
    }
    if (options.run_number != usual.run_number) {
        add("--run-number", options.run_number);
    }
    if (options.limits.firings != usual.limits.firings) {
        add("--max-firings", options.limits.firings);
    }
    line += options.log ? " --log" : "";
    if (options.columns != setup.start.columns) {
        add("--columns", fmt::to_string(fmt::join(options.columns, ",")));
    }
    return line.ends_with("\\\n ") ? line.substr(0, line.size() - 4) : line;
}

std::string message_of(const Error& error, std::string_view command) {
    const auto as_flag = [&](const Remedy& remedy) {
        std::string flag = "--" + remedy.option;
        std::ranges::replace(flag, '_', '-');
        if (remedy.option == "at" || remedy.option == "points") {
            flag = fmt::format("odewire {} {}", command, flag);
        }
        const std::string value = (remedy.name.empty() ? "" : remedy.name + "=") + remedy.value;
        return value.empty() ? flag : flag + " " + shell_word(value);
    };
    return error.spelt(as_flag, " ");
}

} // namespace odewire::page
