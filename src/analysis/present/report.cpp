// The reports for a person.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/common/formula.hpp"
#include "analysis/present/text.hpp"
#include "odewire/verify.hpp"

namespace odewire {
namespace analysis {
namespace {

std::string jacobian_lines(const Analysis& analysis) {
    const std::vector<std::string>& names = analysis.variables;
    if (names.empty()) {
        return "";
    }
    if (names.size() > most_matrix_columns) {
        return fmt::format("\nThe Jacobian has {} variables and {} entries; the JSON lists them.\n",
                           names.size(), analysis.jacobian.size());
    }
    Cells numbers{{""}};
    for (const std::string& name : names) {
        numbers[0].push_back(name);
        numbers.emplace_back(names.size() + 1, "0")[0] = name + "'";
    }
    Cells formulas = numbers;
    Cells listed;
    bool symbolic = false;
    for (const Analysis::Derivative& entry : analysis.jacobian) {
        numbers[entry.row + 1][entry.column + 1] = decimal(entry.value);
        formulas[entry.row + 1][entry.column + 1] = entry.formula;
        listed.push_back(
            {fmt::format("d {}' / d {}", names[entry.row], names[entry.column]), entry.formula});
        symbolic =
            symbolic || entry.formula.find_first_not_of("0123456789.-+e") != std::string::npos;
    }
    const std::string grid = table(formulas);
    const bool fits = grid.size() < 0.75 * line_width * formulas.size();
    return (symbolic ? "\nJacobian\n" + (fits ? grid : table(listed)) : "") +
           fmt::format("\nJacobian at {} = {}\n", analysis.time_name, decimal(analysis.time, 10)) +
           table(numbers);
}

std::string share_list(const std::vector<Weight>& shares) {
    if (!shares.empty() && shares[0].value < 0.03) {
        return "spread over many variables, most of all around " + shares[0].variable;
    }
    std::string text;
    double total = 0;
    for (const auto& [name, share] : shares) {
        text += fmt::format("{}{} {}%", text.empty() ? "" : ", ", name,
                            decimal(100 * share, share < 0.1 ? 2 : 3));
        total += share;
    }
    return text + (total < 0.8 && !shares.empty() ? " and others" : "");
}

std::string along_lines(const Analysis& analysis) {
    const std::vector<Analysis::Sample>& samples = analysis.along;
    Cells rows{
        {analysis.time_name, "stiffness ratio", "fastest time", "slowest time", "Euler limit"}};
    const int digits =
        std::abs(samples[0].time) > 0.01 * std::abs(samples.back().time - samples[0].time) ? 12 : 6;
    const std::size_t shown = std::min<std::size_t>(samples.size(), 11);
    for (std::size_t k = 0; k < shown; ++k) {
        const Analysis::Sample& s = samples[k == 0 ? 0 : k * (samples.size() - 1) / (shown - 1)];
        rows.push_back({decimal(s.time, digits), or_dash(s.stiffness_ratio),
                        or_dash(s.fastest_time_constant), or_dash(s.slowest_time_constant),
                        or_dash(s.euler_step_limit)});
    }
    return fmt::format(
        "Along the run\n{}\nThe fastest decay is at {} = {}, which the rest describes.\n",
        table(rows), analysis.time_name, decimal(analysis.time, digits));
}

std::string eigenpair_lines(const ClosedForm& form) {
    const bool with_vectors = form.variables.size() <= most_matrix_columns;
    const auto tuple = [](const auto& items, auto spell) {
        std::string text;
        for (const auto& item : items) {
            text += (text.empty() ? "(" : ", ") + spell(item);
        }
        return text + ")";
    };
    Cells rows;
    for (const ClosedForm::Eigenpair& pair : form.eigenpairs) {
        const std::string vector =
            with_vectors ? tuple(pair.vector, [](Complex z) { return decimal(z); }) : "";
        rows.push_back({decimal(pair.eigenvalue), decimal(pair.coefficient),
                        vector + (pair.generalized ? "  generalized" : "")});
    }
    const std::string names = tuple(form.variables, [](const std::string& name) { return name; });
    return table(
        abridged(rows, {"eigenvalue", "coefficient", with_vectors ? "eigenvector " + names : ""}));
}

std::string reference_line(bool closed_form) {
    return fmt::format("Errors are against {}, relative to each column's largest size.\n",
                       closed_form ? "the closed form" : "a tight solve");
}

std::string error_cell(double error) {
    return std::isinf(error) ? "failed" : (std::isnan(error) ? "-" : fmt::format("{:.2e}", error));
}

} // namespace
} // namespace analysis

using namespace analysis;

std::string_view to_string(Mode::Kind kind) {
    constexpr std::array names{"decaying", "growing", "undamped", "neutral", "conserved"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string Analysis::report() const {
    const std::string limit =
        euler_step_limit == 0 ? "0: no step is stable"
                              : (std::isinf(euler_step_limit) ? "none" : decimal(euler_step_limit));
    Cells summary{{"Stiffness ratio", std::isnan(stiffness_ratio) ? "none: no mode decays or grows"
                                                                  : decimal(stiffness_ratio)},
                  {"Forward Euler step limit", limit}};
    if (variables.size() > 1 && !fastest.empty()) {
        summary.push_back({"Fastest mode", share_list(fastest)});
    }
    if (stiffness_ratio > 1) {
        summary.push_back({"Slowest mode", share_list(slowest)});
    }
    const std::string body = jacobian_lines(*this) + mode_lines(modes) + law_lines(conserved) +
                             "\n" + table(summary) + "\n" + paragraph(verdict) + note_lines(notes);
    return along.empty() ? body.substr(1) : along_lines(*this) + body;
}

std::string ClosedForm::report() const {
    std::string text;
    if (!linearized_about.empty()) {
        text =
            "Linearized about the steady state\n" + value_lines(variables, linearized_about) + "\n";
    }
    text += eigenpair_lines(*this) + "\n";
    const int digits = cancellation < 1e3 ? 10 : all_digits;
    for (std::size_t i = 0; i < variables.size(); ++i) {
        text += variables[i] + " = " + formula(*this, i, digits) + "\n";
    }
    if (cancellation > 1e6) {
        text += note_lines({fmt::format("Terms nearly cancel: evaluated in double precision, the "
                                        "formulas lose about {:.0f} digits.",
                                        std::min(std::log10(cancellation), 16.0))});
    }
    return text;
}

std::string SteadyState::report() const {
    const std::string output_lines =
        outputs.empty() ? "" : "\nOutputs\n" + value_lines(outputs, output_values);
    std::string text = fmt::format("Steady state{}\n{}{}{}\nIt is {}.\n",
                                   integrated ? ", found with the help of integration" : "",
                                   value_lines(variables, values) + output_lines,
                                   law_lines(conserved), mode_lines(modes), verdict);
    if (!sensitivities.empty()) {
        text += "\nSensitivities\n" + value_lines(sensitivities, sensitivity_values);
    }
    if (!settles_at.empty()) {
        text += "\nA run from the initial values settles elsewhere\n" +
                value_lines(variables, settles_at);
    }
    return text + note_lines(notes);
}

std::string Convergence::report() const {
    Cells cells{{"step", "error", "order", "steps"}};
    for (const Row& row : rows) {
        cells.push_back({decimal(row.step), error_cell(row.error),
                         std::isnan(row.order) ? "-" : fmt::format("{:.2f}", row.order),
                         std::to_string(row.stats.steps)});
    }
    return fmt::format("Convergence of {}\n{}\n{}{}", to_string(method), table(cells),
                       reference_line(closed_form), note_lines(notes));
}

std::string Comparison::report() const {
    Cells cells{
        {"method", "error", "steps", "rejected", "evaluations", "factorizations", "seconds"}};
    std::vector<std::string> remarks = notes;
    for (const Row& row : rows) {
        const Stats& s = row.stats;
        cells.push_back({std::string(to_string(row.method)), error_cell(row.error),
                         std::to_string(s.steps), std::to_string(s.rejected),
                         std::to_string(s.rate_evaluations), std::to_string(s.factorizations),
                         fmt::format("{:.1e}", s.solve_seconds)});
        if (!row.failure.empty()) {
            remarks.push_back(fmt::format("{} failed: {}", to_string(row.method), row.failure));
        }
    }
    return table(cells) + "\n" + reference_line(closed_form) + note_lines(remarks);
}

std::string Verification::report() const {
    std::size_t width = 6;
    for (const Column& column : columns) {
        width = std::max(width, column.name.size());
    }
    std::string text =
        fmt::format("Estimated error and trustworthy digits, against solves at rtol {:.3g} by {} "
                    "and with atol 0:\n"
                    "  {:<{}}  {:>8}  digits  in last row\n",
                    reference_rtol, to_string(reference_method), "column", width, "error");
    for (const Column& column : columns) {
        text += fmt::format("  {:<{}}  {:>8.1e}  {:>6}  {:>11}\n", column.name, width, column.error,
                            column.digits, column.final_digits);
    }
    for (const std::string& note : notes) {
        text += note + '\n';
    }
    return text;
}

} // namespace odewire
