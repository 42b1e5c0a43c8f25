#include "commands.hpp"
#include "event_log.hpp"
#include "present.hpp"
#include "sweep_job.hpp"

namespace odewire::cli {
namespace {

SweepOptions read_sweep_options(const Arguments& arguments) {
    SweepOptions options{.samples = arguments.count("--samples").value_or(0),
                         .latin = arguments.has("--latin"),
                         .run = read_options(arguments),
                         .extremes = arguments.has("--extremes"),
                         .first_event = arguments.has("--first-event"),
                         .threads = arguments.count("--threads").value_or(0),
                         .lanes = arguments.count("--lanes").value_or(0),
                         .events = arguments.has("--events"),
                         .after = arguments.number("--after")};
    if (read_methods(arguments).size() > 1) {
        arguments.refuse("--method", "sweep takes one method");
    }
    const Settings set = read_settings(arguments, "--set");
    for (const std::string& text : arguments.all("--vary")) {
        try {
            options.vary.push_back(Vary::parse(text));
        } catch (const ModelError& error) {
            arguments.refuse("--vary", error.what(), text);
        }
        if (set.contains(options.vary.back().name)) {
            arguments.refuse("--vary", "this is both set and varied; keep one of the two", text);
        }
    }
    options.seed = read_seed(arguments);
    for (const std::string& fraction : arguments.list("--quantiles")) {
        options.quantiles.push_back(arguments.evaluate("--quantiles", fraction));
    }
    return options;
}

Shard read_shard(const Arguments& arguments) {
    const std::string text = arguments.has("--shard") ? arguments.text("--shard") : "1/1";
    const std::size_t slash = std::min(text.find('/'), text.size());
    const auto index = whole_number(text.substr(0, slash));
    const auto count = whole_number(text.substr(std::min(slash + 1, text.size())));
    if (!index || !count || *index < 1 || *index > *count) {
        arguments.refuse("--shard", "--shard needs I/N, with I from 1 to N, as in --shard 3/10",
                         text);
    }
    return {*index - 1, *count};
}

void run_sweep(const Arguments& arguments) {
    for (const char* option : {"--shard", "--resume"}) {
        if (arguments.has(option) && arguments.has("--quantiles")) {
            arguments.refuse(option, "quantiles need all runs at once; write the runs' rows with "
                                     "--points in place of --quantiles");
        }
    }
    SweepOptions options = read_sweep_options(arguments);
    if (options.events && arguments.has("--resume")) {
        arguments.refuse(
            "--events",
            "--resume keeps earlier runs' rows, but not their events; leave out one of the two");
    }
    const Model model = load_model(arguments);
    if (arguments.has("--table")) {
        options.read_table(model, arguments.text("--table"));
    }
    carry_out_sweep(arguments, model, std::move(options), read_shard(arguments));
}

} // namespace

Command sweep_command() {
    const OptionGroup runs{
        "Runs",
        {{"--vary", "NAME=VALUES",
          "LO:HI:N[:log], A,B,C, or to sample: LO:HI[:log], normal(M,SD), lognormal(M,SD)",
          Option::repeatable},
         {"--table", "FILE", "A CSV file with a column for each name and a row for each run"},
         {"--samples", "N", "Draw N samples"},
         {"--latin", "", "Make the samples a Latin hypercube"}}};
    OptionGroup rows = row_options();
    rows.title = "Rows and columns (default: each run's last row)";
    rows.options.insert(rows.options.end(),
                        {{"--extremes", "", "Add each column's minimum and maximum over the run"},
                         {"--first-event", "", "Add the time of the run's first event"},
                         {"--after", "T", "Count extremes and events only from this time on"},
                         {"--quantiles", "Q,Q,...", "Give bands over all runs, as in 0.05,0.5,0.95",
                          Option::repeatable}});
    const OptionGroup work{
        "Work",
        {{"--threads", "N", "Threads (default: all cores)"},
         {"--lanes", "N", "Runs per vector instruction at most; 1 turns lanes off"},
         {"--shard", "I/N", "Do only the I-th of N parts, counted from 1"},
         {"--resume", "", "Complete the CSV file that -o names"}}};
    const OptionGroup output{
        "Output",
        {{"-o,--output", "FILE", "Write the rows to a .csv or .json file"},
         {"--json", "", "Write the rows as JSON"},
         {"--stats", "", "End standard error with a line of JSON on the work done"}}};
    OptionGroup plot = plot_options();
    plot.options.insert(plot.options.end(),
                        {{"--against", "NAME", "The varied name on the horizontal axis"},
                         {"--log-y", "", "A logarithmic axis for the columns"}});
    return {"sweep",
            "Solve a model many times, over a grid, a table or random samples",
            {runs, span_options(), rows, sensitivity_options(), method_options(), random_options(),
             work, output, EventLog::options(), plot},
            {
                "examples/spring-mass.odw --vary k=1:4:7 --extremes",
                "examples/spring-mass.odw --vary k=1:4:40 --vary \"x(0)=0:1:30\" --plot",
                "examples/spring-mass.odw --vary \"k=normal(2,0.2)\" --samples 1000 --quantiles "
                "0.05,0.5,0.95 --plot",
            },
            run_sweep};
}

} // namespace odewire::cli
