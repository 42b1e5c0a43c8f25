// Any text gives an Error, or a sound system that can be shown and takes its first steps.
//
// No file is opened. The input's pieces are the model, the file that every path leads to, and the
// name and the text of one setting.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "model/flatten.hpp"
#include "model/inputs.hpp"
#include "odewire/error.hpp"
#include "pieces.hpp"
#include "run/collect.hpp"
#include "show/views.hpp"

namespace {

using namespace odewire;

void require_sound(model::System system) {
    const graph::BankSet allowed = graph::moving | graph::bit(graph::Bank::input) |
                                   (system.implicit ? graph::bit(model::slope_bank) : 0);
    for (const bool at_start : {true, false}) {
        model::for_each_expression(system, at_start, [&](graph::Id id) {
            if (id >= system.graph.size() || (system.graph[id].banks & ~allowed) != 0) {
                std::abort();
            }
        });
    }
    if (!model::find_start_cycle(system).empty()) {
        std::abort();
    }
}

void start_to_solve(const model::System& system) {
    constexpr std::size_t most_nodes = 300;
    if (system.graph.size() > most_nodes) {
        return;
    }
    show::as_latex(system);
    Options options{.to = 1, .points = 3, .rtol = 1e-3, .limits = {.count = 20, .firings = 20}};
    options.stochastic = !system.reactions.empty();
    run::collect(run::Family(model::source_from_system(system), {}).instantiate(options), options);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    std::string_view rest(reinterpret_cast<const char*>(data), size);
    const std::string text = next_piece(rest);
    const std::string other_file = next_piece(rest);
    const language::FileReader read = [&](const std::string&) { return std::string(other_file); };
    Settings settings;
    if (!rest.empty()) {
        const std::string name = next_piece(rest);
        settings.emplace(name, next_piece(rest));
    }
    // Tight limits keep each input quick.
    constexpr model::Limits limits{.names = 2000, .nodes = 20'000, .steps = 30'000};
    try {
        const language::Body body = language::load(text, "model.odw", read);
        const model::System system = model::flatten(body, settings, read, limits);
        require_sound(system);
        // A flat system reads its settings under the full limits, which a sum could reach.
        if (!settings.empty() &&
            std::get<std::string>(settings.begin()->second.content).find("for") ==
                std::string::npos) {
            require_sound(
                model::source_from_system(model::flatten(body, {}, read, limits))->build(settings));
        }
        start_to_solve(system);
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
