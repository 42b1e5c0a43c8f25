#include "commands.hpp"
#include "present.hpp"

namespace odewire::cli {
namespace {

void draw_bifurcations(const Arguments& arguments) {
    const std::vector<Range> varied = read_ranges(arguments, "--vary");
    if (varied.size() != 1) {
        arguments.refuse("--vary", "bifurcation varies one input, as in --vary k=0:10");
    }
    const BifurcationOptions how{varied[0], read_ranges(arguments, "--within"),
                                 !arguments.has("--no-cycles")};
    present(arguments, [&](const Model& model, const Options& options) {
        return model.bifurcation(how, options);
    });
}

} // namespace

Command bifurcation_command() {
    const OptionGroup what{
        "Branches",
        {{"--vary", "NAME=LOW:HIGH", "The input, and its range", Option::repeatable},
         within_option("Start from every equilibrium in this box"),
         {"--no-cycles", "", "Follow only equilibria"},
         {"--columns", "A,B,...", "The variables or outputs to give", Option::repeatable},
         freezing_option()}};
    return {"bifurcation",
            "Follow equilibria and cycles as an input varies",
            {what, only(span_options(), {"--from"}), report_options(), plot_options()},
            {"examples/reactor.odw --vary Tc=290:315 --plot"},
            draw_bifurcations};
}

} // namespace odewire::cli
