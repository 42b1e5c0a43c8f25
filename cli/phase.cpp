#include "commands.hpp"
#include "present.hpp"

namespace odewire::cli {
namespace {

void draw_portrait(const Arguments& given) {
    // The picture is the answer, so it needs no asking for.
    const bool has_target = given.has("--plot") || given.has("--json") || given.has("-o");
    const Arguments arguments = has_target ? given : given.with("--plot");
    const std::vector<Range> within = read_ranges(arguments, "--within");
    present(arguments, [&](const Model& model, const Options& options) {
        return model.phase(arguments.list("--axes"), within, options);
    });
}

} // namespace

Command phase_command() {
    const OptionGroup what{"Portrait",
                           {{"--axes", "X,Y", "Two variables (default: the first two)"},
                            within_option("The window (default: around a run)"),
                            freezing_option()}};
    return {"phase",
            "Draw a phase portrait, with nullclines, equilibria and separatrices",
            {what, span_options(), report_options(), plot_options()},
            {"examples/pendulum.odw", "examples/reactor.odw --axes T,Ca --within T=300:450,Ca=0:1"},
            draw_portrait};
}

} // namespace odewire::cli
