#include "commands.hpp"
#include "event_log.hpp"
#include "present.hpp"
#include "sweep_job.hpp"

namespace odewire::cli {
namespace {

void run_sweep(const Arguments& arguments) {
    if (read_methods(arguments).size() > 1) {
        arguments.refuse("--method", "sweep takes one method");
    }
    SweepOptions options = read_sweep_options(arguments);
    const Model model = load_model(arguments);
    if (arguments.has("--table")) {
        options.read_table(model, arguments.text("--table"));
    }
    carry_out_sweep(arguments, model, std::move(options));
}

} // namespace

Command sweep_command() {
    const OptionGroup runs{
        "Runs",
        {{"--vary", "NAME=VALUES",
          "LO:HI:N[:log], A,B,C, or to sample: LO:HI[:log], normal(M,SD), "
          "lognormal(MEDIAN,SD_OF_LOG)",
          Option::repeatable},
         {"--table", "FILE", "A CSV file with a column for each name and a row for each run"},
         {"--samples", "N", "Draw N samples"},
         {"--latin", "", "Make the samples a Latin hypercube"}}};
    OptionGroup rows = row_options();
    rows.title = "Rows and columns (default: each run's last row)";
    rows.options.insert(rows.options.end(),
                        {{"--extremes", "", "Add each column's minimum and maximum over the run"},
                         {"--first-event", "", "Add the time of the run's first event"},
                         {"--after", "T", "Count extremes and events only from this time on"}});
    const OptionGroup output{
        "Output",
        {{"-o,--output", "FILE", "Write the rows to a .csv or .json file, or a report to .html"},
         {"--json", "", "Write the rows as JSON"},
         {"--stats", "", "End standard error with a line of JSON on the work done"}}};
    OptionGroup plot = plot_options();
    plot.options.insert(plot.options.end(),
                        {{"--against", "NAME", "The varied name on the horizontal axis"},
                         {"--log-y", "", "A logarithmic axis for the columns"}});
    return {"sweep",
            "Solve a model many times, over a grid, a table or random samples",
            {runs, span_options(), rows, sensitivity_options(), method_options(),
             only(random_options(), {"--stochastic", "--seed", "--max-firings"}),
             ensemble_options(), work_options(), output, EventLog::options(), plot},
            {
                "examples/spring-mass.odw --vary k=1:4:7 --extremes",
                "examples/spring-mass.odw --vary k=1:4:40 --vary \"x(0)=0:1:30\" --plot",
                "examples/spring-mass.odw --vary \"k=normal(2,0.2)\" --samples 1000 --quantiles "
                "0.05,0.5,0.95 --plot",
            },
            run_sweep};
}

} // namespace odewire::cli
