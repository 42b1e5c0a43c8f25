// What a caller can ask of a `SteadyState`.
#include <algorithm>

#include <fmt/format.h>

#include "analysis/modes/spectrum.hpp"
#include "odewire/error.hpp"
#include "text/suggest.hpp"

namespace odewire {

std::string SteadyState::kind() const {
    using analysis::count_of;
    const std::size_t growing = count_of(modes, Mode::Kind::growing);
    const std::size_t decaying = count_of(modes, Mode::Kind::decaying);
    if (modes.empty()) {
        return verdict.ends_with("nothing moves") ? "fixed" : "non-smooth";
    }
    if (growing > 0 && decaying > 0) {
        return "saddle";
    }
    if (count_of(modes, Mode::Kind::neutral) > 0) {
        return "degenerate";
    }
    if (count_of(modes, Mode::Kind::undamped) > 0) {
        return "centre";
    }
    const bool spirals =
        growing + decaying > 0 && analysis::moving_modes(modes).back().eigenvalue.imag() != 0;
    return std::string(growing > 0 ? "unstable" : "stable") + (spirals ? " focus" : " node");
}

double SteadyState::operator[](std::string_view name) const {
    const auto found = std::find(variables.begin(), variables.end(), name);
    if (const auto output = std::ranges::find(outputs, name);
        found == variables.end() && output != outputs.end()) {
        return output_values[output - outputs.begin()];
    }
    if (const auto slope = std::ranges::find(sensitivities, name); slope != sensitivities.end()) {
        return sensitivity_values[slope - sensitivities.begin()];
    }
    if (found == variables.end()) {
        throw ModelError(
            fmt::format("there is no variable '{}'{}", name, text::did_you_mean(name, variables)));
    }
    return values[found - variables.begin()];
}

Settings SteadyState::initial_values() const {
    Settings settings;
    for (std::size_t i = 0; i < variables.size(); ++i) {
        settings[variables[i] + (constrained ? "(0)~" : "(0)")] =
            (settles_at.empty() ? values : settles_at)[i];
    }
    return settings;
}

} // namespace odewire
