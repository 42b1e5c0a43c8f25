#include "analysis/present/text.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "analysis/common/formula.hpp"
#include "analysis/modes/spectrum.hpp"

namespace odewire::analysis {

Cells abridged(Cells rows, std::vector<std::string> heading) {
    if (const std::size_t count = rows.size(); count > most_lines) {
        rows.erase(rows.begin() + most_lines / 2, rows.end() - most_lines / 2 + 1);
        rows.insert(rows.begin() + most_lines / 2,
                    {fmt::format("... {} more", count - rows.size())});
    }
    if (!heading.empty()) {
        rows.insert(rows.begin(), std::move(heading));
    }
    return rows;
}

std::string note_lines(const std::vector<std::string>& notes) {
    std::string text = notes.empty() ? "" : "\n";
    for (const std::string& note : notes) {
        text += paragraph(note.ends_with('.') ? note : "Warning: " + note + ".");
    }
    return text;
}

std::string or_dash(double value, int digits) {
    return std::isfinite(value) ? decimal(value, digits) : "-";
}

/// A long list keeps the modes that decide stability, and leaves the laws to their own list.
std::string mode_lines(std::vector<Mode> modes) {
    if (modes.size() > most_lines && count_of(modes, Mode::Kind::conserved) < modes.size()) {
        std::erase_if(modes, [](const Mode& mode) { return mode.kind == Mode::Kind::conserved; });
        std::stable_partition(modes.begin(), modes.end(),
                              [](const Mode& mode) { return mode.kind == Mode::Kind::growing; });
    }
    Cells rows;
    for (const Mode& mode : modes) {
        const Complex z = mode.eigenvalue;
        if (z.imag() == 0) {
            rows.push_back({decimal(z.real()), or_dash(mode.time_constant),
                            std::string(to_string(mode.kind))});
        } else if (z.imag() > 0) {
            rows.push_back({fmt::format("{} ± {}i", decimal(z.real()), decimal(z.imag())),
                            or_dash(mode.time_constant),
                            fmt::format("{}, period {}", to_string(mode.kind),
                                        decimal(2 * std::numbers::pi / z.imag()))});
        }
    }
    return rows.empty() ? ""
                        : "\n" + table(abridged(rows, {"eigenvalue", "time constant", "mode"}));
}

std::string law_lines(const std::vector<ConservationLaw>& laws) {
    Cells rows;
    for (const ConservationLaw& law : laws) {
        const std::size_t cut =
            law.formula.size() > 70 ? law.formula.rfind(' ', 50) : std::string::npos;
        const std::string rest =
            cut == std::string::npos ? "" : fmt::format(" ... ({} terms)", law.weights.size());
        rows.push_back({law.formula.substr(0, cut) + rest + " = " +
                        (std::isnan(law.total) ? "constant" : decimal(law.total, 10))});
    }
    return laws.empty() ? "" : "\nConserved\n" + table(abridged(rows));
}

std::string value_lines(const std::vector<std::string>& names, const Vector& values) {
    std::string text;
    for (std::size_t i = 0; i < names.size(); ++i) {
        text += fmt::format("  {} = {}\n", names[i], decimal(values[i], 10));
    }
    return text;
}

} // namespace odewire::analysis
