#include "solve/compiled/called.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "odewire/error.hpp"

namespace odewire::solve {
namespace {

/// Such a matrix takes some gigabytes, with its pattern and factors.
constexpr std::size_t most_dense_rows = 10'000;

/// Leaves the arguments at the start of the scratch, and `spare` numbers after them.
std::span<double> lay_out_point(const graph::External& external, const graph::Memory& memory,
                                codegen::Scratch& scratch, std::size_t spare) {
    scratch.resize(std::max(scratch.size(), external.arguments + spare));
    scratch[0] = *memory.time;
    std::copy_n(memory.state, external.arguments - 1, scratch.data() + 1);
    return {scratch.data(), external.arguments};
}

/// Gives the listed results of an external, where `none` stands for zero.
Routine picked_results(Workshop& workshop, Id number, std::vector<Id> picks) {
    return {workshop, [external = workshop.graph.external(number), picks = std::move(picks)](
                          const graph::Memory& memory, codegen::Scratch& scratch) {
                const auto point = lay_out_point(*external, memory, scratch, external->results);
                const std::span results(scratch.data() + point.size(), external->results);
                external->evaluate(point, results);
                std::transform(picks.begin(), picks.end(), memory.result,
                               [&](Id k) { return k == graph::none ? 0 : results[k]; });
            }};
}

/// Where the solver's slopes are among those of an external, which has a column for time and may
/// lack the diagonal.
struct SlopePositions {
    explicit SlopePositions(const graph::External& rates) : by_time(rates.results, graph::none) {
        const graph::Pattern& given = rates.pattern;
        const bool dense = given.size() == 0;
        Id position = 0;
        for (Id row = 0; row < rates.results; ++row) {
            const std::size_t count =
                dense ? rates.arguments : given.row_start[row + 1] - given.row_start[row];
            for (Id k = 0; k < count; ++k, ++position) {
                const Id argument = dense ? k : given.columns[position];
                if (argument == 0) {
                    by_time[row] = position;
                } else {
                    add(argument - 1, position);
                }
            }
            end_row(row);
        }
    }

    void add(Id column, Id position) {
        pattern.columns.push_back(column);
        by_state.push_back(position);
    }

    void end_row(Id row) {
        std::vector<Id>& columns = pattern.columns;
        const auto diagonal =
            std::lower_bound(columns.begin() + pattern.row_start[row], columns.end(), row);
        if (diagonal == columns.end() || *diagonal != row) {
            by_state.insert(by_state.begin() + (diagonal - columns.begin()), graph::none);
            columns.insert(diagonal, row);
        }
        pattern.row_start.push_back(static_cast<Id>(columns.size()));
    }

    graph::Pattern pattern;
    std::vector<Id> by_state;
    std::vector<Id> by_time;
};

} // namespace

Routine called_rates(Workshop& workshop, Id external) {
    return {workshop, [rates = workshop.graph.external(external)](const graph::Memory& memory,
                                                                  codegen::Scratch& scratch) {
                rates->evaluate(lay_out_point(*rates, memory, scratch, 0),
                                {memory.result, rates->results});
            }};
}

Linearisation called_linearisation(Workshop& workshop, Id external) {
    const graph::External& rates = *workshop.graph.external(external);
    if (is_too_large_to_linearise(rates)) {
        throw ModelError(fmt::format(
            "a stiff method would need a dense Jacobian of {0} by {0} entries, since {1} is not "
            "compiled; give the Jacobian's band or sparsity, or choose an explicit method",
            rates.results, rates.name));
    }
    SlopePositions positions(rates);
    const Id slopes = workshop.graph.jacobian_of(external);
    return {rates.results,
            positions.pattern,
            {},
            picked_results(workshop, slopes, std::move(positions.by_state)),
            picked_results(workshop, slopes, std::move(positions.by_time)),
            linear::Plan(positions.pattern),
            jacobian_cost(rates)};
}

bool is_too_large_to_linearise(const graph::External& external) {
    return external.pattern.size() == 0 && external.results > most_dense_rows;
}

double call_cost(const graph::External& external) {
    return 1e4 + 6 * static_cast<double>(external.arguments); // As for a few lines of NumPy.
}

double jacobian_cost(const graph::External& external) {
    const graph::Pattern& pattern = external.pattern;
    // Differences take about a call for each entry of the longest row.
    std::size_t calls = external.jacobian ? 3 : external.arguments;
    for (std::size_t row = 0; row < pattern.size(); ++row) {
        calls = std::max<std::size_t>(calls, pattern.row_start[row + 1] - pattern.row_start[row]);
    }
    const std::size_t entries =
        pattern.size() > 0 ? pattern.entries() : external.results * external.arguments;
    return static_cast<double>(calls) * call_cost(external) + 10 * static_cast<double>(entries);
}

} // namespace odewire::solve
