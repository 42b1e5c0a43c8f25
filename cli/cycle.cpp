#include "commands.hpp"
#include "present.hpp"

namespace odewire::cli {
namespace {

void find_cycle(const Arguments& arguments) {
    const std::optional<double> period = arguments.positive("--period");
    present(arguments, [&](const Model& model, const Options& options) {
        return model.cycle(options, period);
    });
}

} // namespace

Command cycle_command() {
    const OptionGroup what{
        "Cycle",
        {{"--period", "T", "The period of the forcing, if the rates do not show it"},
         {"--columns", "A,B,...", "The variables or outputs to give", Option::repeatable}}};
    return {"cycle",
            "Find a periodic orbit, its period and its stability",
            {what, span_options(), report_options(), plot_options()},
            {"examples/reactor.odw --set Tc=305", "examples/forced-oscillator.odw --plot"},
            find_cycle};
}

} // namespace odewire::cli
