// The one file that includes CLI11, which is slow to compile.
#include <algorithm>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include "command.hpp"
#include "io/cell.hpp"
#include "io/output.hpp"
#include "shared_options.hpp"
#include "text/suggest.hpp"

namespace odewire::cli {
namespace {

std::string first_name(const Option& option) {
    return option.name.substr(0, option.name.find(','));
}

std::string general_help(const std::vector<Command>& commands) {
    std::string help = "odewire solves differential equations, explains how they behave, and fits "
                       "them to data.\n\n"
                       "Usage: odewire COMMAND MODEL [OPTIONS]\n\nCommands:\n";
    std::string examples;
    for (const Command& command : commands) {
        help += fmt::format("  {:<13}{}\n", command.name, command.summary);
        examples += fmt::format("  odewire {} {}\n", command.name, command.examples.front());
    }
    return help + "\nExamples:\n" + examples +
           "\n'odewire COMMAND --help' lists a command's options; 'odewire --version' prints the "
           "version.\n"
           "Exit status: 0 done, 1 system failure, 2 bad model or usage, 3 the integration cannot\n"
           "go on, 130 interrupted.\n";
}

/// One command's options, as CLI11 reads them. What it cannot place is ours to explain.
class OptionParser {
public:
    OptionParser(const Command& command, const std::vector<std::string>& words)
        : command_(command), words_(words), line_(words) {
        app_.allow_extras();
        app_.set_help_flag();
        declare(model_options());
        for (const OptionGroup& group : command.groups) {
            declare(group);
        }
    }

    const std::string& help() const { return help_; }

    Arguments parse() {
        check_values_present();
        try {
            app_.parse(std::vector<std::string>(words_.rbegin(), words_.rend() - 1));
        } catch (const CLI::ParseError& error) {
            line_.refuse("", error.what());
        }
        Arguments::Values values;
        for (const std::string& word : app_.remaining()) {
            if (word != "--") {
                const bool has_model = values.contains("MODEL") || app_.count("-e") > 0;
                const char* name = has_model && !command_.usage.empty() ? "DATA" : "MODEL";
                check_is_model(word, values.contains(name));
                values[name] = {word};
            }
        }
        for (const Option& option : options_) {
            if (const CLI::Option* read = app_.get_option(first_name(option)); read->count() > 0) {
                const auto& given = read->results();
                values[first_name(option)].assign(
                    option.use == Option::repeatable ? given.begin() : given.end() - 1,
                    given.end());
            }
        }
        reclaim_model(values);
        return Arguments(words_, std::move(values));
    }

private:
    void declare(const OptionGroup& group) {
        help_ += "\n" + group.title + ":\n";
        for (const Option& option : group.options) {
            const bool optional = option.use == Option::value_optional;
            CLI::Option* added = option.value.empty() ? app_.add_flag(option.name)
                                                      : app_.add_option(option.name)
                                                            ->expected(optional ? 0 : 1, 1)
                                                            ->allow_extra_args(false);
            added->take_all();
            help_ += fmt::format("  {:<24} {}\n",
                                 option.name + " " +
                                     (optional ? "[" + option.value + "]" : option.value),
                                 option.help);
            options_.push_back(option);
            for (const std::string& name : added->get_lnames()) {
                known_.push_back("--" + name);
            }
        }
    }

    /// Otherwise, in `--to --stats`, the second would pass for the value of the first.
    void check_values_present() const {
        for (const Option& option : options_) {
            const std::string name = first_name(option);
            const bool needs_value = !option.value.empty() && option.use != Option::value_optional;
            for (std::size_t i = 1; i < words_.size(); ++i) {
                const bool alone = i + 1 == words_.size() || words_[i + 1].starts_with("--");
                if (needs_value && (words_[i] == name + "=" || (words_[i] == name && alone))) {
                    line_.refuse(name,
                                 fmt::format("{0} needs a value: {0} {1}", name, option.value));
                }
                if (option.value.empty() && words_[i].starts_with(name + "=")) {
                    line_.refuse(name, name + " takes no value");
                }
            }
        }
    }

    void check_is_model(const std::string& word, bool have_model) const {
        const bool after_dashes = std::find(words_.begin(), words_.end(), "--") != words_.end();
        if (word.size() > 1 && word[0] == '-' && !io::plain_number(word) && !after_dashes) {
            const std::string name = word.substr(0, word.find('='));
            if (name == "--stochastic") {
                line_.refuse(
                    name,
                    fmt::format("{} cannot be combined with {}, which 'run' and 'sweep' take; "
                                "without it, reactions are rate equations",
                                command_.name, name));
            }
            const bool lacks_dash =
                std::find(known_.begin(), known_.end(), "-" + name) != known_.end();
            std::string hint =
                lacks_dash ? "; did you mean '-" + name + "'?" : text::did_you_mean(name, known_);
            hint =
                hint.empty() ? "; 'odewire " + command_.name + " --help' lists the options" : hint;
            line_.refuse(name, fmt::format("unknown option '{}'{}", name, hint));
        }
        if (have_model) {
            line_.refuse("MODEL",
                         fmt::format("unexpected '{}'; {}", word,
                                     word.find('=') != std::string::npos
                                         ? "put --set before each NAME=VALUE"
                                         : "give one model, and write lists without spaces: 1,2,3"),
                         word);
        }
    }

    /// In `--plot model.odw`, the option has taken what can only be the model.
    void reclaim_model(Arguments::Values& values) const {
        for (const Option& option : options_) {
            const auto given = values.find(first_name(option));
            if (option.use == Option::value_optional && given != values.end() &&
                !given->second.back().empty() && !values.contains("MODEL") &&
                !values.contains("-e")) {
                values["MODEL"] = {std::exchange(given->second.back(), "")};
            }
        }
    }

    const Command& command_;
    const std::vector<std::string>& words_;
    Arguments line_;
    CLI::App app_;
    std::vector<Option> options_;
    std::vector<std::string> known_;
    std::string help_;
};

std::string command_help(const Command& command, const OptionParser& parser) {
    const std::string usage =
        command.usage.empty() ? "odewire " + command.name + " MODEL [OPTIONS]" : command.usage;
    std::string help = fmt::format(
        "{}.\n\nUsage: {}\nMODEL is a .odw or SBML file, or - for standard input.\n{}\nExamples:\n",
        command.summary, usage, parser.help());
    for (const std::string& example : command.examples) {
        help += fmt::format("  odewire {} {}\n", command.name, example);
    }
    return help;
}

const Command& find_command(const std::vector<Command>& commands, const std::string& name,
                            const Arguments& line) {
    std::vector<std::string> names;
    for (const Command& command : commands) {
        if (command.name == name) {
            return command;
        }
        names.push_back(command.name);
    }
    names.insert(names.end(), {"--help", "--version"});
    std::string hint = text::did_you_mean(name, names);
    if (hint.empty()) {
        hint = name.find('.') != std::string::npos ? "; did you mean 'odewire run " + name + "'?"
                                                   : "; 'odewire --help' lists the commands";
    }
    line.refuse(name, fmt::format("unknown command '{}'{}", name, hint));
}

} // namespace

void dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words) {
    if (words.empty()) {
        throw ModelError("no command given\n\n" + general_help(commands));
    }
    const auto asks_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
    const bool help_first = words[0] == "help" || asks_help(words[0]);
    if (words[0] == "--version") {
        io::write_file("", "odewire " ODEWIRE_VERSION "\n");
        return;
    }
    if (help_first && words.size() == 1) {
        io::write_file("", general_help(commands));
        return;
    }
    const Arguments typed(words);
    const Command& command = find_command(commands, words[help_first ? 1 : 0], typed);
    OptionParser parser(command, words);
    if (help_first || std::any_of(words.begin(), words.end(), asks_help)) {
        io::write_file("", command_help(command, parser));
        return;
    }
    command.run(parser.parse());
}

} // namespace odewire::cli
