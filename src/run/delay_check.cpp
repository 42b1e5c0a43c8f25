#include "run/delay_check.hpp"

#include <fmt/format.h>

#include "odewire/error.hpp"
#include "run/compiled.hpp"
#include "text/number.hpp"

namespace odewire::run {
namespace {

std::string delay_is(const model::Delay& delay, double value) {
    return fmt::format("the delay of {} in '{}' is {}", delay.name, delay.use,
                       std::isnan(value) ? "undefined"
                                         : fmt::format("negative, {}, so it would read the future",
                                                       text::rounded(value)));
}

} // namespace

void check_delays(const Instance& instance) {
    const solve::Recollection* compiled = instance.compiled->problem().recollection();
    if (compiled == nullptr) {
        return;
    }
    const model::System& system = instance.system();
    const auto delay_of = [&](std::size_t k) -> const model::Delay& {
        return system.delays[system.pasts.lookbacks[k].delay];
    };
    if (instance.to && *instance.to < instance.from) {
        throw ModelError(fmt::format("{}: a model with delays, such as '{}', cannot run over a "
                                     "backward span, as from {} to {}",
                                     delay_of(0).position, delay_of(0).use, instance.from,
                                     *instance.to));
    }
    std::vector<double> inputs = instance.inputs;
    std::vector<double> delays(system.pasts.lookbacks.size());
    codegen::Scratch scratch;
    (*compiled->fixed_lookbacks)({.input = inputs.data(), .result = delays.data()}, scratch);
    for (std::size_t k = 0; k < delays.size(); ++k) {
        if (!(delays[k] >= 0)) {
            throw ModelError(delay_of(k).position + ": " + delay_is(delay_of(k), delays[k]));
        }
    }
}

std::string negative_delay(const model::System& system, std::size_t lookback,
                           const solve::Workspace& workspace) {
    const graph::Pasts::Lookback& each = system.pasts.lookbacks[lookback];
    double t = workspace.time();
    std::vector<double> inputs = workspace.inputs;
    const double then =
        graph::evaluate(system.graph, {&each.time, 1}, {&t, workspace.now.y, inputs.data()})[0];
    const model::Delay& delay = system.delays[each.delay];
    return fmt::format("{} ({})", delay_is(delay, t - then), delay.position);
}

} // namespace odewire::run
