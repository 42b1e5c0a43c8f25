#include "commands.hpp"
#include "present.hpp"

namespace odewire::cli {
namespace {

void linearize_model(const Arguments& arguments) {
    const LinearizeOptions how{arguments.list("--inputs"), arguments.list("--outputs"),
                               arguments.has("--steady")};
    present(arguments, [&](const Model& model, const Options& options) {
        return model.linearize(how, options);
    });
}

} // namespace

Command linearize_command() {
    const OptionGroup what{
        "Linear model",
        {{"--inputs", "U,V,...", "Its inputs", Option::repeatable},
         {"--outputs", "Y,Z,...", "Its outputs (default: the variables)", Option::repeatable},
         {"--steady", "", "About the steady state, not at the start"},
         {"--at", "T", "At this time of the solution; with --steady, freeze the rates at T"}}};
    return {"linearize",
            "Give the state-space form, its poles and zeros, and a Bode plot",
            {what, only(span_options(), {"--from"}), method_options(), report_options(),
             plot_options()},
            {"examples/reactor.odw --inputs Tc --outputs T --steady"},
            linearize_model};
}

} // namespace odewire::cli
