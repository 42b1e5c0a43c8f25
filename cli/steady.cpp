#include "commands.hpp"
#include "present.hpp"

namespace odewire::cli {
namespace {

void steady_model(const Arguments& arguments) {
    present(arguments,
            [](const Model& model, const Options& options) { return model.steady(options); });
}

} // namespace

Command steady_command() {
    const OptionGroup time{"Time", {{"--at", "T", "Freeze rates that follow time at T"}}};
    const OptionGroup outputs{
        "Outputs",
        {{"--columns", "A,B,...", "The outputs to report (default: a run's)", Option::repeatable}}};
    return {"steady",
            "Find an equilibrium and its stability",
            {time, span_options(), sensitivity_options(), outputs, report_options()},
            {"examples/two-lines.odw", "examples/xenon.odw --set phi=1e14"},
            steady_model};
}

} // namespace odewire::cli
