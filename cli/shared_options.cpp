#include "shared_options.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "api/option_text.hpp"
#include "io/cell.hpp"
#include "io/output.hpp"
#include "io/read_file.hpp"
#include "odewire/dynamics.hpp"

namespace odewire::cli {
namespace {

/// Any 64 bits, which a double could not hold.
std::uint64_t read_whole_number(const Arguments& arguments, const std::string& option) {
    const auto number = arguments.has(option) ? whole_number(arguments.text(option)) : 0;
    if (!number) {
        arguments.refuse(option, option + " needs a whole number", arguments.text(option));
    }
    return *number;
}

} // namespace

OptionGroup model_options() {
    return {"Model",
            {{"-e", "TEXT", "The model itself, in place of MODEL", Option::repeatable},
             {"--set", "NAME=VALUE",
              "An input, an initial value, a list, or the file of a table or an array; repeatable",
              Option::repeatable}}};
}

OptionGroup span_options() {
    return {"Span",
            {{"--from", "T", "The start (default: the model's, or 0)"},
             {"--to", "T", "The end (default: the model's)"}}};
}

OptionGroup row_options() {
    return {"Rows and columns",
            {{"--at", "T,T,...", "Rows at these times", Option::repeatable},
             {"--points", "N", "N evenly spaced rows"},
             {"--log", "", "Space the rows evenly in log(time)"},
             {"--every", "DT", "A row every DT"},
             {"--columns", "A,B,...", "The columns after time", Option::repeatable}}};
}

OptionGroup sensitivity_options() {
    return {"Derivatives",
            {{"--sensitivity", "K,X(0),...",
              "Add the derivatives by these inputs and initial values", Option::repeatable}}};
}

OptionGroup method_options() {
    return {"Method",
            {{"--method", "NAME",
              "auto (default), tsit5, vern7, vern9, adams, rodas5p, bdf, euler, backward-euler, "
              "heun, midpoint, rk4"},
             {"--step", "H", "A fixed step, without error control"},
             {"--rtol", "R", "Relative tolerance (default: 1e-8)"},
             {"--atol", "A", "Absolute tolerance (default: follows each variable's size)"}}};
}

OptionGroup random_options() {
    return {"Randomness",
            {{"--stochastic", "", "Fire reactions one at a time, at random"},
             {"--seed", "N", "The seed of all that is random (default: 0)"},
             {"--run-number", "K", "Take the path of an ensemble's run K (default: 0)"},
             {"--max-firings", "N", "End a run that needs more firings (default: 1e9)"}}};
}

Option within_option(std::string help) {
    return {"--within", "X=LOW:HIGH,...", std::move(help), Option::repeatable};
}

Option freezing_option() {
    return {"--at", "T", "Freeze rates that follow time at T"};
}

std::vector<Range> read_ranges(const Arguments& arguments, std::string_view option) {
    std::vector<Range> ranges;
    for (const std::string& item : arguments.list(option)) {
        const std::size_t equals = item.find('=');
        const std::size_t colon = item.find(':', equals);
        if (equals == 0 || colon == std::string::npos || colon != item.rfind(':')) {
            arguments.refuse(
                option, fmt::format("{0} needs NAME=LOW:HIGH, as in {0} x=0:10", option), item);
        }
        ranges.push_back({std::string(io::trimmed(std::string_view(item).substr(0, equals))),
                          arguments.evaluate(option, item.substr(equals + 1, colon - equals - 1)),
                          arguments.evaluate(option, item.substr(colon + 1))});
    }
    return ranges;
}

Settings read_settings(const Arguments& arguments, std::string_view option) {
    Settings settings;
    for (const std::string& pair : arguments.all(option)) {
        const std::size_t equals = pair.find_first_of("=~");
        std::string name(io::trimmed(pair.substr(0, equals)));
        const bool is_guess = equals != std::string::npos && pair[equals] == '~';
        const std::string value(equals == std::string::npos
                                    ? ""
                                    : io::trimmed(std::string_view(pair).substr(equals + 1)));
        if (name.empty() || value.empty() || (is_guess && !name.ends_with(')'))) {
            arguments.refuse(option, fmt::format("{0} needs NAME=VALUE, as in {0} k=2", option),
                             pair);
        }
        // A file's name may hold a comma and an equals sign too, but it ends in no number.
        if (const std::size_t last = value.rfind('='); last != std::string::npos &&
                                                       api::split_list(value).size() > 1 &&
                                                       io::plain_number(value.substr(last + 1))) {
            arguments.refuse(option, fmt::format("put {} before each NAME=VALUE", option), pair);
        }
        name += is_guess ? "~" : "";
        const auto number = io::plain_number(value);
        settings[name] = number && std::isfinite(*number) ? Value(*number) : Value(value);
    }
    return settings;
}

Model load_model(const Arguments& arguments) {
    const Settings settings = read_settings(arguments, "--set");
    const std::string path = arguments.text("MODEL");
    if (arguments.has("-e")) {
        if (arguments.has("MODEL")) {
            arguments.refuse(
                "MODEL", fmt::format("unexpected '{}'; -e gives the model already", path), path);
        }
        std::string text;
        for (const std::string& part : arguments.all("-e")) {
            text += part + '\n';
        }
        return Model::parse(text, settings, "<-e>");
    }
    if (path.empty()) {
        arguments.refuse("", "no model given; name a file, or write one: -e \"x' = -x; x(0) = 1\"");
    }
    return path == "-" ? Model::parse(io::read_standard_input(), settings, "<stdin>")
                       : Model::load(path, settings);
}

std::vector<Method> read_methods(const Arguments& arguments) {
    std::vector<Method> methods;
    for (const std::string& name : arguments.list("--method")) {
        try {
            methods.push_back(parse_method(name));
        } catch (const ModelError& error) {
            arguments.refuse("--method", error.what(), name);
        }
    }
    return methods;
}

Options read_options(const Arguments& arguments) {
    arguments.at_most_one({"--at", "--points", "--every"});
    arguments.at_most_one({"--at", "--every", "--log"});
    Options options;
    options.from = arguments.number("--from");
    options.to = arguments.number("--to");
    for (const std::string& time : arguments.list("--at")) {
        options.at.push_back(arguments.evaluate("--at", time));
    }
    options.points = arguments.count("--points");
    options.log = arguments.has("--log");
    options.every = arguments.positive("--every");
    options.columns = arguments.list("--columns");
    options.sensitivity = arguments.list("--sensitivity");

    if (const auto methods = read_methods(arguments); !methods.empty()) {
        options.method = methods.front();
    }
    options.step = arguments.positive("--step");
    options.rtol = arguments.positive("--rtol").value_or(options.rtol);
    options.atol = arguments.number("--atol");
    if (options.atol.value_or(0) < 0) {
        arguments.refuse("--atol", "--atol cannot be negative", arguments.text("--atol"));
    }

    options.stochastic = arguments.has("--stochastic");
    options.seed = read_seed(arguments);
    options.run_number = read_whole_number(arguments, "--run-number");
    options.limits.firings = arguments.count("--max-firings").value_or(options.limits.firings);
    return options;
}

std::optional<std::uint64_t> whole_number(std::string_view text) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional(value)
                                                                    : std::nullopt;
}

std::uint64_t read_seed(const Arguments& arguments) {
    return read_whole_number(arguments, "--seed");
}

Sources::Sources(const Model& model) {
    for (const auto& [name, path] : model.tables()) {
        paths.push_back(path);
    }
}

std::string destination(const Arguments& arguments, std::string_view option,
                        const Sources& sources) {
    std::string path = arguments.text(option);
    bool is_source = path != "-" && io::same_file(path, arguments.text("MODEL"));
    for (const std::string& source : sources.paths) {
        is_source = is_source || io::same_file(path, source);
    }
    if (is_source) {
        arguments.refuse(
            option, "this would replace a file that the model is read from; choose another name",
            path);
    }
    return path;
}

bool promises_another_format(const std::string& path) {
    return std::ranges::any_of(
        std::array{".svg",     ".png",  ".jpg", ".jpeg", ".gif",  ".eps",  ".pdf", ".html",
                   ".htm",     ".xml",  ".tex", ".docx", ".xlsx", ".xls",  ".ods", ".parquet",
                   ".feather", ".npy",  ".npz", ".mat",  ".h5",   ".hdf5", ".nc",  ".pkl",
                   ".rds",     ".yaml", ".yml", ".gz",   ".zip",  ".odw"},
        [&](const char* extension) { return io::has_extension(path, extension); });
}

std::string table_destination(const Arguments& arguments, std::string_view option,
                              const Sources& sources) {
    std::string path = destination(arguments, option, sources);
    if (promises_another_format(path) || io::has_extension(path, ".tsv") ||
        io::has_extension(path, ".md")) {
        arguments.refuse(option,
                         std::string(option) + " writes CSV or JSON; end the name in .csv or .json",
                         path);
    }
    return path;
}

io::Json stats_json(const Stats& stats) {
    io::Json methods = io::Json::array();
    for (const Method method : stats.methods) {
        methods.add(to_string(method));
    }
    return io::Json::object()
        .add("steps", stats.steps)
        .add("rejected", stats.rejected)
        .add("rate_evaluations", stats.rate_evaluations)
        .add("jacobians", stats.jacobians)
        .add("factorizations", stats.factorizations)
        .add("firings", stats.firings)
        .add("methods", methods)
        .add("method_switches", stats.method_switches)
        .add("backend", stats.backend)
        .add("build_seconds", stats.build_seconds)
        .add("solve_seconds", stats.solve_seconds);
}

} // namespace odewire::cli
