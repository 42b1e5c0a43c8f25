// Orders the residuals that are left into blocks that can be solved one after another.
#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "graph/chain_rule.hpp"
#include "graph/lines.hpp"
#include "linear/components.hpp"
#include "linear/echelon.hpp"
#include "linear/finite.hpp"
#include "linear/matching.hpp"
#include "model/inputs.hpp"
#include "structure/dae.hpp"
#include "structure/faults.hpp"
#include "structure/power_law.hpp"
#include "structure/rows.hpp"
#include "text/arrange.hpp"

namespace odewire::structure {
namespace {

/// Cramer's rule needs no pivot that could vanish in mid-run, but its cost doubles with each row.
constexpr std::size_t most_rows_by_formula = 6;

/// The rows of [A b], where the residuals are A*unknowns + b. Empty if they are not that.
std::vector<std::vector<Id>> linear_system(Dae& dae, std::vector<Id> rests,
                                           std::span<const Id> unknowns) {
    graph::Graph& graph = dae.graph;
    std::vector<std::vector<Id>> matrix(rests.size());
    std::vector<Id> slopes;
    for (const Id q : unknowns) {
        const graph::Lines lines(graph, dae.walker.beneath(graph, rests),
                                 [&](Id symbol) { return dae.quantity_at(symbol) == q; });
        for (std::size_t r = 0; r < rests.size(); ++r) {
            const std::optional<graph::Line> line = lines.of(rests[r]);
            if (!line) {
                return {};
            }
            matrix[r].push_back(slopes.emplace_back(line->slope));
            rests[r] = line->rest;
        }
    }
    for (const Id id : dae.walker.beneath(graph, slopes)) {
        if (std::ranges::count(unknowns, dae.quantity_at(id)) > 0) {
            return {};
        }
    }
    for (std::size_t r = 0; r < rests.size(); ++r) {
        matrix[r].push_back(rests[r]);
    }
    return matrix;
}

/// Whether it is singular at an arbitrary point, where a formula would divide by rounding.
bool seems_singular(Dae& dae, const Rows& rows, std::span<const Id> residuals,
                    std::span<const Id> unknowns) {
    graph::Pattern pattern;
    std::vector<double> values;
    for (const Id q : unknowns) {
        for (const double slope : rows.arbitrary_slopes(residuals, dae.graph.state(q))) {
            pattern.columns.push_back(static_cast<Id>(values.size() % unknowns.size()));
            values.push_back(slope);
        }
        pattern.end_row();
    }
    linear::Echelon echelon;
    echelon.factor(pattern, values, std::vector<double>(unknowns.size(), 1));
    return echelon.rank() < unknowns.size() && linear::all_finite(values);
}

/// A switch or an event may make such a block regular where the run goes.
void refuse_unless_switched(Dae& dae, std::span<const Residual> residuals,
                            std::span<const Id> unknowns) {
    const std::vector<bool> assigned = model::assigned_inputs(dae.system);
    const auto switches = [&](Id id) {
        const graph::Node node = dae.graph[id];
        return graph::is_flat(node.op) || graph::is_choice(node.op) || node.op == graph::Op::abs ||
               (node.op == graph::Op::symbol && node.bank() == graph::Bank::input &&
                assigned[node.index()]);
    };
    std::vector<std::string> names;
    for (std::size_t j = 0; j < unknowns.size(); ++j) {
        if (std::ranges::any_of(dae.graph.reachable({&residuals[j].value, 1}), switches)) {
            return;
        }
        names.push_back(dae.quantities[unknowns[j]].name);
    }
    refuse_equations(
        *dae.written,
        fmt::format("the equations repeat or contradict each other, and leave {} undetermined; one "
                    "of them is\n  {}",
                    text::listed(names),
                    describe(all_equations(*dae.written, dae.graph)[residuals[0].origin].origin)));
}

std::vector<Id> by_cramers_rule(graph::Graph& graph, const std::vector<std::vector<Id>>& matrix) {
    const std::size_t n = matrix.size();
    const unsigned all = (2U << n) - 1;
    // For each set of k columns, their determinant in the first k rows.
    std::vector<Id> minors(all, graph.constant(0));
    minors[0] = graph.constant(1);
    for (unsigned set = 1; set < all; ++set) {
        const std::vector<Id>& row = matrix[std::popcount(set) - 1];
        for (unsigned j = 0; j <= n; ++j) {
            const unsigned others = set & ~(1U << j);
            if (others != set && !graph.is_constant(row[j], 0) &&
                !graph.is_constant(minors[others], 0)) {
                const Id term = graph.mul(row[j], minors[others]);
                minors[set] = std::popcount(others >> j) % 2 == 0 ? graph.add(minors[set], term)
                                                                  : graph.sub(minors[set], term);
            }
        }
    }
    std::vector<Id> solution(n);
    for (std::size_t j = 0; j < n; ++j) {
        const Id minor = minors[all ^ (1U << j)];
        solution[j] = graph.div((n - j) % 2 == 0 ? minor : graph.neg(minor), minors[all >> 1U]);
    }
    return solution;
}

/// No guess can choose between the roots for a variable's derivative.
void refuse_nonlinear_derivatives(Dae& dae, std::span<const Residual> residuals,
                                  std::span<const Id> unknowns) {
    const model::System& written = *dae.written;
    const auto is_sought = [&](Id symbol) {
        const graph::Node node = dae.graph[symbol];
        if (node.bank() != model::slope_bank ||
            written.variables[node.index()].role != model::Variable::Role::variable) {
            return false;
        }
        const Id value = dae.value_of(dae.slopes[node.index()]);
        return std::ranges::any_of(dae.walker.beneath(dae.graph, {&value, 1}), [&](Id id) {
            return std::ranges::binary_search(unknowns, dae.quantity_at(id));
        });
    };
    for (const Residual& residual : residuals) {
        if (residual.origin >= written.equations.size()) {
            continue;
        }
        const model::Equation& equation = written.equations[residual.origin];
        const Id difference = dae.graph.sub(equation.left, equation.right);
        const std::vector<Id> nodes = dae.walker.beneath(dae.graph, {&difference, 1});
        if (!graph::Lines(dae.graph, nodes, is_sought).of(difference)) {
            refuse_at(equation.origin,
                      "this equation is not linear in its highest derivatives; rearrange it, or "
                      "give the derivative a name that is declared as an unknown, with a guess");
        }
    }
}

} // namespace

std::vector<Residual> solve_blocks(Dae& dae) {
    const std::size_t count = dae.quantities.size();
    const graph::Pattern pattern = incidence(dae.graph, dae.walker, dae.residual_values(),
                                             [&](Id q) { return dae.is_highest(q); });
    const linear::Matching matching(pattern, count);
    std::vector<Id> unknown_of(pattern.size());
    for (Id q = 0; q < count; ++q) {
        if (matching.row_of(q) != linear::Matching::unmatched) {
            unknown_of[matching.row_of(q)] = q;
        }
    }
    graph::Pattern needs = pattern;
    for (Id& column : needs.columns) {
        column = matching.row_of(column);
    }
    const graph::Pattern blocks = linear::strong_components(needs);
    std::vector<Id> row_of(count, none);
    const Rows rows(dae.system);
    for (std::size_t b = 0; b < blocks.size(); ++b) {
        std::vector<Id> unknowns;
        std::vector<Id> values;
        std::vector<Residual> residuals;
        bool by_formula = blocks.row(b).size() <= most_rows_by_formula;
        for (const Id r : blocks.row(b)) {
            by_formula = by_formula && !dae.quantities[unknown_of[r]].pinned;
            unknowns.push_back(unknown_of[r]);
            values.push_back(residuals.emplace_back(dae.residuals[r]).value);
            row_of[unknown_of[r]] = r;
        }
        std::sort(unknowns.begin(), unknowns.end());
        const auto matrix =
            by_formula ? linear_system(dae, values, unknowns) : std::vector<std::vector<Id>>();
        if (matrix.empty()) {
            refuse_nonlinear_derivatives(dae, residuals, unknowns);
            values[0] = by_formula && values.size() == 1
                            ? root_of_power_law(dae, values[0], unknowns[0])
                            : none;
            if (values[0] == none) {
                continue;
            }
        } else if (seems_singular(dae, rows, values, unknowns)) {
            refuse_unless_switched(dae, residuals, unknowns);
            continue;
        } else {
            values = by_cramers_rule(dae.graph, matrix);
        }
        for (std::size_t j = 0; j < unknowns.size(); ++j) {
            dae.quantities[unknowns[j]].value = values[j];
            dae.quantities[unknowns[j]].origin = residuals[j].origin;
        }
    }
    dae.substitute();
    std::vector<Residual> left(count, {none, none});
    for (Id q = 0; q < count; ++q) {
        left[q] = dae.is_highest(q) ? dae.residuals[row_of[q]] : left[q];
    }
    return left;
}

} // namespace odewire::structure
