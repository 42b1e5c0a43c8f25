#include "session/command.hpp"

#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "../../cli/spelling.hpp"

namespace odewire::page {
namespace {

using cli::shell_word;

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
    const auto spell = [&](const Remedy& remedy) {
        const bool is_lacking = remedy.option == "at" || remedy.option == "points";
        return (is_lacking ? fmt::format("odewire {} ", command) : "") + cli::as_flag(remedy);
    };
    return error.spelt(spell, " ");
}

} // namespace odewire::page
