// How a command declares its options and reads their values.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace odewire::cli {

struct Option {
    enum Use { once, repeatable, value_optional };

    std::string name;  ///< "--to", or "-o,--output", which is then read as "-o".
    std::string value; ///< What the help calls its value. Empty for a flag.
    std::string help;
    Use use = once;
};

/// Options under one heading of the help.
struct OptionGroup {
    std::string title;
    std::vector<Option> options;
};

/// One command line. Options go by their first name, and the model's path by "MODEL".
/// A bad value throws ModelError, with a caret under it.
class Arguments {
public:
    using Values = std::map<std::string, std::vector<std::string>, std::less<>>;

    explicit Arguments(std::vector<std::string> words, Values values = {})
        : words_(std::move(words)), values_(std::move(values)) {}

    bool has(std::string_view option) const { return values_.contains(option); }
    /// As if that option had been given too, with no value.
    Arguments with(const std::string& option) const;
    /// The last value given, or nothing.
    std::string text(std::string_view option) const;
    /// Each value of a repeatable option.
    std::vector<std::string> all(std::string_view option) const;
    /// The same, split at the commas outside brackets.
    std::vector<std::string> list(std::string_view option) const;

    /// A finite number, which may be written as arithmetic: 2*pi.
    std::optional<double> number(std::string_view option) const;
    std::optional<double> positive(std::string_view option) const;
    /// A whole number from 1 up.
    std::optional<std::size_t> count(std::string_view option) const;
    /// As `number`, for a part of the option's value.
    double evaluate(std::string_view option, const std::string& part) const;

    /// The whole line, as it was typed.
    std::string line() const;

    /// Refuses more than one of these options.
    void at_most_one(const std::vector<std::string_view>& options) const;
    /// Points at the option, or at `part` of its value, or else at the end of the line.
    [[noreturn]] void refuse(std::string_view option, const std::string& message,
                             std::string_view part = {}) const;

private:
    std::vector<std::string> words_;
    Values values_;
};

/// Each command takes a model: MODEL or -e, and --set.
struct Command {
    std::string name;
    std::string summary;
    std::vector<OptionGroup> groups;
    std::vector<std::string> examples; ///< The first also goes into the general help.
    /// Reports a failure by throwing one of the library's errors, which decides the exit status.
    void (*run)(const Arguments&);
    /// If it also takes a second file, "DATA", these lines of the help say so.
    std::string usage{};
};

/// Runs the command that the words name, or prints the help or version that they ask for.
void dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words);

} // namespace odewire::cli
