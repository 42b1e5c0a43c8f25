// The options that several commands take, and their meaning.
#pragma once

#include "command.hpp"
#include "io/format.hpp"
#include "odewire/model.hpp"

namespace odewire::cli {

OptionGroup model_options(); ///< -e and --set, which every command has.
OptionGroup span_options();  ///< --from, --to
OptionGroup row_options();   ///< --at, --points, --log, --every, --columns
OptionGroup sensitivity_options();
OptionGroup method_options(); ///< --method, --step, --rtol, --atol
OptionGroup random_options();

Option within_option(std::string help); ///< --within
Option freezing_option();               ///< --at, for rates that follow time

/// The model, with --set applied.
Model load_model(const Arguments& arguments);
/// The NAME=VALUE pairs of a repeatable option.
Settings read_settings(const Arguments& arguments, std::string_view option);
/// A list of NAME=LOW:HIGH.
std::vector<Range> read_ranges(const Arguments& arguments, std::string_view option);
/// Whichever of the span, row and method options were given; of several methods, the first.
Options read_options(const Arguments& arguments);
std::vector<Method> read_methods(const Arguments& arguments);

std::optional<std::uint64_t> whole_number(std::string_view text);
/// --seed, or 0.
std::uint64_t read_seed(const Arguments& arguments);

/// The files that a command reads, apart from MODEL itself.
struct Sources {
    Sources(const Model& model); // NOLINT(google-explicit-constructor): most commands read no more.
    explicit Sources(std::vector<std::string> files) : paths(std::move(files)) {}

    std::vector<std::string> paths;
};

/// The path given to an option that writes a file, or nothing. Refuses one that would replace the
/// model or its data.
std::string destination(const Arguments& arguments, std::string_view option,
                        const Sources& sources);
/// Likewise for rows, which are CSV or JSON whatever else the name may promise.
std::string table_destination(const Arguments& arguments, std::string_view option,
                              const Sources& sources);

/// What --stats prints.
io::Json stats_json(const Stats& stats);

/// Whether a path's extension names a format that is neither plain text, CSV nor JSON.
bool promises_another_format(const std::string& path);

} // namespace odewire::cli
