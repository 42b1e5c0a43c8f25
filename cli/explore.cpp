#include <cstdio>
#include <thread>

#include "commands.hpp"
#include "odewire/page.hpp"
#include "present.hpp"
#include "progress.hpp"

namespace odewire::cli {
namespace {

Page serve_page(const Arguments& arguments) {
    ExploreOptions options{.sliders = read_ranges(arguments, "--slider"),
                           .run = read_options(arguments)};
    if (read_methods(arguments).size() > 1) {
        arguments.refuse("--method", "explore takes one method");
    }
    if (arguments.has("--data")) {
        options.data = FitData{arguments.text("--data")};
    }
    if (arguments.has("--port")) {
        const auto port = whole_number(arguments.text("--port"));
        if (!port || *port > UINT16_MAX) {
            arguments.refuse("--port", "--port needs a whole number up to 65535",
                             arguments.text("--port"));
        }
        options.port = static_cast<int>(*port);
    }
    const std::string path = arguments.text("MODEL");
    if (arguments.has("-e") || path.empty() || path == "-") {
        return load_model(arguments).explore(options);
    }
    options.run.set = read_settings(arguments, "--set");
    return Page::follow(path, options);
}

void explore_model(const Arguments& arguments) {
    const Page page = serve_page(arguments);
    io::write_file("", page.address() + '\n');
    if (!arguments.has("--no-open") && !page.open_in_browser()) {
        warn("found no browser to open; paste the address into one");
    }
    std::fputs("Press Ctrl-C to stop.\n", stderr);
    while (true) { // The signal ends the process, which has nothing to save.
        std::this_thread::sleep_for(std::chrono::hours(1));
    }
}

} // namespace

Command explore_command() {
    const OptionGroup page{
        "Page",
        {{"--slider", "NAME=LOW:HIGH", "Put this slider first, with this range; repeatable",
          Option::repeatable},
         {"--data", "FILE.csv", "Show these measurements, and offer to fit them"},
         {"--port", "N", "The port (default: any that is free)"},
         {"--no-open", "", "Only print the address"}}};
    return {"explore",
            "Open a page whose plots follow its sliders",
            {page, span_options(), only(row_options(), {"--columns", "--log"}), method_options(),
             random_options()},
            {"examples/food-chain.odw", "examples/spring-mass.odw --slider k=1:4",
             "examples/influenza.odw --data examples/influenza.csv"},
            explore_model};
}

} // namespace odewire::cli
