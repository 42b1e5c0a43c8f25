#include <fmt/format.h>

#include "odewire/error.hpp"
#include "run/autopsy.hpp"
#include "run/diagnosis.hpp"
#include "text/number.hpp"
#include "text/suggest.hpp"

namespace odewire::run {
namespace {

constexpr std::size_t most_listed = 50;

std::string slot_name(const Compiled& compiled, std::size_t slot) {
    const model::System& system = compiled.system();
    return slot < compiled.state_slot()
               ? system.inputs[slot].name
               : system.variables[slot - compiled.state_slot()].name + "(0)";
}

graph::Id slot_default(const Compiled& compiled, std::size_t slot) {
    const model::System& system = compiled.system();
    return slot < compiled.state_slot() ? system.inputs[slot].value
                                        : system.variables[slot - compiled.state_slot()].initial;
}

[[noreturn]] void refuse_missing(const Compiled& compiled, std::span<const std::size_t> missing,
                                 double from) {
    const model::System& system = compiled.system();
    std::vector<std::string> known;
    for (const model::Input& input : system.inputs) {
        if (input.value != graph::none && !input.name.ends_with(')')) {
            known.push_back(input.name);
        }
    }
    for (const model::Variable& variable : system.variables) {
        known.push_back(variable.name);
    }
    for (const model::Output& output : system.outputs) {
        known.push_back(output.name);
    }
    std::string message = missing.size() == 1 ? "this has no value:" : "these have no value:";
    for (const std::size_t slot : missing.first(std::min(missing.size(), most_listed))) {
        const std::string name = slot_name(compiled, slot);
        const bool is_input = slot < compiled.state_slot();
        message += is_input ? "\n  the input " + name + text::did_you_mean(name, known)
                            : "\n  the initial value " + name;
        message += name == "e" ? "; for Euler's number, write exp(x) in place of e^x" : "";
        if (is_input && !system.inputs[slot].use.empty()) {
            message += "\n    used at " + system.inputs[slot].use;
        }
    }
    if (missing.size() > most_listed) {
        message += fmt::format("\n  and {} more", missing.size() - most_listed);
    }
    const std::string first = slot_name(compiled, missing[0]);
    // In the text x(0) is ambiguous if the span starts elsewhere and passes through 0.
    const std::string written =
        missing[0] < compiled.state_slot() || !std::isfinite(from)
            ? first
            : fmt::format("{}({})", first.substr(0, first.rfind('(')), text::shortest(from));
    message +=
        "\nAdd a line such as \"" + written + " = 1\" to the model, or set it for this run, as in ";
    throw ModelError(Advice{message, Remedy{"set", "1", first}});
}

} // namespace

void check_start(const Compiled& compiled, std::span<const double> given,
                 std::span<const double> values, bool needs_state) {
    const model::System& system = compiled.system();
    std::vector<std::size_t> missing;
    std::vector<std::size_t> undefined;
    for (std::size_t slot = 0; slot < (needs_state ? compiled.from_slot() : compiled.state_slot());
         ++slot) {
        const bool is_input = slot < compiled.state_slot();
        if (std::isfinite(values[slot]) || (is_input && std::isinf(values[slot]))) {
            continue;
        }
        if (std::isnan(given[slot]) && slot_default(compiled, slot) == graph::none) {
            missing.push_back(slot);
        } else if (!system.allows_nan) {
            undefined.push_back(slot);
        }
    }
    if (!missing.empty()) {
        refuse_missing(compiled, missing, values[compiled.from_slot()]);
    }
    std::string message;
    for (const std::size_t slot :
         std::span(undefined).first(std::min(undefined.size(), most_listed))) {
        // One that merely inherits its fault has no operation to name, so look on for the source.
        auto* numbers = const_cast<double*>(values.data());
        const graph::Memory memory{numbers + compiled.from_slot(), numbers + compiled.state_slot(),
                                   numbers};
        const std::string cause =
            std::isnan(given[slot])
                ? undefined_operation(system, slot_default(compiled, slot), memory)
                : "";
        if (message.empty() || !cause.empty()) {
            message = slot_name(compiled, slot) + " is not a finite number";
        }
        if (!cause.empty()) {
            throw ModelError(message.append(": ").append(cause));
        }
    }
    if (!message.empty()) {
        throw ModelError(message);
    }
    const bool has_end = system.to != graph::none || !std::isnan(given[compiled.to_slot()]);
    if (!std::isfinite(values[compiled.from_slot()]) ||
        (has_end && !std::isfinite(values[compiled.to_slot()]))) {
        throw ModelError("the span must start and end at finite times");
    }
}

} // namespace odewire::run
