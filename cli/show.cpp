#include "commands.hpp"
#include "io/output.hpp"
#include "shared_options.hpp"

namespace odewire::cli {
namespace {

void show_model(const Arguments& arguments) {
    arguments.at_most_one({"--ports", "--jacobian", "--latex", "--diagram", "--stoichiometry"});
    arguments.at_most_one({"--jacobian", "--latex", "--json", "--diagram", "--stoichiometry"});
    const View view = arguments.has("--json")            ? View::json
                      : arguments.has("--ports")         ? View::ports
                      : arguments.has("--jacobian")      ? View::jacobian
                      : arguments.has("--diagram")       ? View::diagram
                      : arguments.has("--stoichiometry") ? View::stoichiometry
                      : arguments.has("--latex")         ? View::latex
                                                         : View::equations;
    const Model model = load_model(arguments);
    io::write_file(destination(arguments, "-o", model), model.show(view));
}

} // namespace

Command show_command() {
    const OptionGroup output{
        "Output",
        {{"--ports", "", "List the inputs, variables and outputs"},
         {"--jacobian", "", "Print the Jacobian's entries that are not zero"},
         {"--latex", "", "Print the equations as LaTeX"},
         {"--diagram", "", "Print the components and their wires, for Graphviz"},
         {"--stoichiometry", "", "Print what each reaction does to each species, as CSV"},
         {"--json", "", "Print the system as JSON"},
         {"-o,--output", "FILE", "Write to a file"}}};
    return {"show",
            "Print a model as a flat first-order system",
            {output},
            {"examples/food-chain.odw", "examples/pendulum.odw --ports",
             "examples/kinetics.odw --jacobian"},
            show_model};
}

} // namespace odewire::cli
