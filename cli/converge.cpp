#include "commands.hpp"
#include "present.hpp"

namespace odewire::cli {
namespace {

void converge_model(const Arguments& arguments) {
    if (read_methods(arguments).size() > 1) {
        arguments.refuse("--method", "converge takes one method; 'odewire compare' takes several");
    }
    const std::size_t halvings = arguments.count("--halvings").value_or(5);
    present(arguments, [&](const Model& model, const Options& options) {
        return model.converge(options, halvings);
    });
}

} // namespace

Command converge_command() {
    const OptionGroup method{
        "Method",
        {{"--method", "NAME",
          "euler, backward-euler, heun, midpoint, rk4, tsit5, vern7, vern9 or rodas5p"},
         {"--step", "H", "The first and largest step"},
         {"--halvings", "N", "How often to halve it (default: 5)"}}};
    return {"converge",
            "Tabulate a method's error and order as its step halves",
            {method, span_options(), row_options(), report_options(), plot_options()},
            {"examples/spring-mass.odw --method euler --step 0.1",
             "examples/pendulum.odw --method tsit5 --step 0.2 --halvings 3 --plot"},
            converge_model};
}

} // namespace odewire::cli
