// The answers of odewire/dynamics.hpp for a person.
#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "analysis/common/formula.hpp"
#include "analysis/modes/spectrum.hpp"
#include "analysis/present/columns.hpp"
#include "analysis/present/text.hpp"

namespace odewire {
namespace analysis {
namespace {

constexpr std::size_t most_listed = 40;

/// Conjugates stand together as one.
std::string root_list(const std::vector<Complex>& roots) {
    std::string text;
    std::size_t shown = 0;
    for (const Complex z : roots) {
        if (z.imag() >= 0 && shown++ < 4) {
            text += (text.empty() ? "" : ", ") + decimal(z.real()) +
                    (z.imag() > 0 ? " ± " + decimal(z.imag()) + "i" : "");
        }
    }
    return text.empty() ? "none" : text + (shown > 4 ? ", ..." : "");
}

std::string equilibrium_lines(const std::vector<SteadyState>& all) {
    if (all.empty()) {
        return "";
    }
    const std::vector<std::string>& names = all[0].variables;
    const std::size_t shown = std::min(names.size(), most_matrix_columns);
    Cells rows{{names.begin(), names.begin() + shown}};
    rows[0].insert(rows[0].end(), {"kind", names.size() <= 3 ? "eigenvalues" : "growing modes"});
    for (std::size_t k = 0; k < std::min(all.size(), most_listed); ++k) {
        std::vector<std::string>& row = rows.emplace_back();
        for (std::size_t i = 0; i < shown; ++i) {
            row.push_back(decimal(all[k].values[i], shown <= 3 ? 10 : 6));
        }
        std::vector<Complex> eigenvalues;
        std::ranges::transform(all[k].modes, std::back_inserter(eigenvalues), &Mode::eigenvalue);
        row.push_back(all[k].kind() + (all[k].modes.empty() && all[k].stable ? ", stable" : ""));
        row.push_back(names.size() <= 3
                          ? root_list(eigenvalues)
                          : std::to_string(count_of(all[k].modes, Mode::Kind::growing)));
    }
    const bool cut = all.size() > most_listed || names.size() > shown;
    return table(rows) + (cut ? "  ... The JSON has the rest.\n" : "") +
           law_lines(all[0].conserved);
}

std::string special_lines(const Bifurcation& diagram) {
    const std::vector<std::size_t> shown = telling_columns(diagram);
    Cells rows{{"kind", diagram.vary.name}};
    for (const std::size_t k : shown) {
        rows[0].push_back(diagram.columns[k]);
    }
    rows[0].emplace_back(
        std::ranges::any_of(diagram.special, [](const auto& s) { return s.point.period > 0; })
            ? "period"
            : "");
    for (const auto& [kind, point, supercritical] : diagram.special) {
        std::vector<std::string> row{std::string(to_string(kind)), decimal(point.at, 8)};
        for (const std::size_t k : shown) {
            row.push_back(point.least.empty() ? decimal(point.values[k])
                                              : decimal(point.least[k], 4) + " to " +
                                                    decimal(point.greatest[k], 4));
        }
        row.push_back(point.period > 0 ? decimal(point.period) : "");
        if (kind == Bifurcation::Kind::hopf) {
            row.emplace_back(!supercritical ? "degenerate"
                                            : (*supercritical ? "supercritical" : "subcritical"));
        }
        rows.push_back(std::move(row));
    }
    if (rows.size() > most_listed + 1) {
        rows[most_listed] = {fmt::format("... {} more", rows.size() - most_listed)};
        rows.resize(most_listed + 1);
    }
    return rows.size() == 1 ? "There is no special point.\n" : "Special points\n" + table(rows);
}

std::string branch_lines(const Bifurcation& diagram) {
    Cells rows;
    for (const Bifurcation::Branch& branch : diagram.branches) {
        const auto end = [&](const std::string& why, const Bifurcation::Point& point) {
            const double width = diagram.vary.high - diagram.vary.low;
            return fmt::format("{}, at {}", why,
                               decimal(std::abs(point.at) < 1e-7 * width ? 0 : point.at));
        };
        const auto stable = std::ranges::count(branch.points, true, &Bifurcation::Point::stable);
        // A special point counts as neither, so it takes two in a row.
        const bool unstable =
            std::ranges::adjacent_find(branch.points, [](const auto& a, const auto& b) {
                return !a.stable && !b.stable;
            }) != branch.points.end();
        rows.push_back({branch.cycles ? "cycles" : "equilibria",
                        stable == 0 ? "never" : (unstable ? "in part" : "always"),
                        end(branch.first_end, branch.points.front()),
                        end(branch.last_end, branch.points.back())});
    }
    return "\nBranches\n" + table(abridged(rows, {"of", "stable", "from", "to"}));
}

std::string matrix_lines(const char* name, const StateSpace::Matrix& matrix,
                         const std::vector<std::string>& rows, const char* prime,
                         const std::vector<std::string>& columns) {
    if (rows.empty() || columns.empty()) {
        return "";
    }
    if (rows.size() > most_lines || columns.size() > most_matrix_columns + 2) {
        return fmt::format("\n  {} is {} by {}; the JSON has it.\n", name, rows.size(),
                           columns.size());
    }
    Cells cells{{name}};
    cells[0].insert(cells[0].end(), columns.begin(), columns.end());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        cells.push_back({rows[i] + prime});
        for (const double value : matrix[i]) {
            cells.back().push_back(decimal(value));
        }
    }
    return "\n" + table(cells);
}

/// "x = 1", for the first and last of many.
std::string few_value_lines(const std::vector<std::string>& names, const Vector& values) {
    Cells rows;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (!std::isnan(values[i])) {
            rows.push_back({names[i] + " = " + decimal(values[i], 10)});
        }
    }
    return table(abridged(rows));
}

} // namespace
} // namespace analysis

using namespace analysis;

std::string_view to_string(Bifurcation::Kind kind) {
    constexpr std::array names{"fold",         "branch",          "hopf", "cycle-fold",
                               "cycle-branch", "period-doubling", "torus"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string Equilibria::report() const {
    const std::size_t count = equilibria.size();
    const std::string verdict = complete
                                    ? fmt::format("Interval arithmetic rules out any{} in the box.",
                                                  count > 0 ? " other" : "")
                                    : "There may be more: " + reason + ".";
    return fmt::format("{} equilibri{}\n{}\n{}{}", count > 0 ? std::to_string(count) : "No",
                       count > 1 ? "a" : "um", equilibrium_lines(equilibria), paragraph(verdict),
                       note_lines(notes));
}

std::string Bifurcation::report() const {
    return special_lines(*this) + branch_lines(*this) + note_lines(notes);
}

std::string Cycle::report() const {
    Cells ranges;
    for (std::size_t k = 0; k < columns.size(); ++k) {
        ranges.push_back({columns[k], decimal(least[k], 8), decimal(greatest[k], 8)});
    }
    std::string forcing;
    if (forcing_period > 0) {
        const long laps = std::lround(period / forcing_period);
        forcing = laps == 1 ? ", that of the forcing"
                            : fmt::format(", {} times that of the forcing", laps);
    }
    return fmt::format(
        "A cycle of period {}{}\n{}\nIt passes through{}\n{}\nIts multipliers are {}.\n{}{}",
        decimal(period, 10), forcing, table(abridged(ranges, {"", "least", "greatest"})),
        forcing_period > 0 ? fmt::format(", at {} = {},", time_name, decimal(time, 10)) : "",
        few_value_lines(variables, values), root_list(multipliers),
        paragraph("It is " + verdict + "."), note_lines(notes));
}

std::string StateSpace::report() const {
    std::string text = fmt::format("Linearized at {} = {}\n", time_name, decimal(time, 10)) +
                       few_value_lines(variables, state) + few_value_lines(inputs, input_values) +
                       matrix_lines("A", a, variables, "'", variables) +
                       matrix_lines("B", b, variables, "'", inputs);
    if (outputs != variables) {
        text += matrix_lines("C", c, outputs, "", variables) +
                matrix_lines("D", d, outputs, "", inputs);
    }
    text += poles.empty() ? "" : "\nPoles" + mode_lines(poles);
    Cells rows;
    for (const Transfer& transfer : transfers) {
        rows.push_back({transfer.input, transfer.output,
                        std::isinf(transfer.gain) ? "infinite" : or_dash(transfer.gain),
                        transfer.zeros ? root_list(*transfer.zeros) : "-"});
    }
    text +=
        rows.empty() ? "" : "\n" + table(abridged(rows, {"from", "to", "steady gain", "zeros"}));
    return text + note_lines(notes);
}

std::string Portrait::report() const {
    return fmt::format("The box has {} from {} to {}, and {} from {} to {}.\n\n", x.name,
                       decimal(x.low, 4), decimal(x.high, 4), y.name, decimal(y.low, 4),
                       decimal(y.high, 4)) +
           equilibria.report() + note_lines(notes);
}

} // namespace odewire
