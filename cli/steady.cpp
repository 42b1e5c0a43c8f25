#include "commands.hpp"
#include "present.hpp"

namespace odewire::cli {
namespace {

void steady_model(const Arguments& arguments) {
    arguments.at_most_one({"--all", "--sensitivity"});
    if (arguments.has("--all")) {
        const std::vector<Range> within = read_ranges(arguments, "--within");
        present(arguments, [&](const Model& model, const Options& options) {
            return model.steady_all(within, options);
        });
        return;
    }
    if (arguments.has("--within")) {
        arguments.refuse("--within", "--within bounds the search of --all; add that");
    }
    present(arguments,
            [](const Model& model, const Options& options) { return model.steady(options); });
}

} // namespace

Command steady_command() {
    const OptionGroup outputs{
        "Outputs",
        {{"--columns", "A,B,...", "The outputs to report (default: a run's)", Option::repeatable}}};
    const OptionGroup search{"Search",
                             {{"--all", "", "Every equilibrium, with a proof that none is missed"},
                              within_option("The box for --all (default: no bounds)"),
                              freezing_option()}};
    return {"steady",
            "Find an equilibrium, or all of them, and its stability",
            {search, span_options(), sensitivity_options(), outputs, report_options()},
            {"examples/two-lines.odw", "examples/xenon.odw --set phi=1e14",
             "examples/reactor.odw --all --within T=280:450,Ca=0:1"},
            steady_model};
}

} // namespace odewire::cli
