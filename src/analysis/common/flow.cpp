#include "analysis/common/flow.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "graph/chain_rule.hpp"
#include "graph/removable.hpp"
#include "graph/rewrite.hpp"
#include "run/compiled.hpp"
#include "text/suggest.hpp"

namespace odewire::analysis {
namespace {

using graph::Bank;
using graph::Id;

/// The inputs and then the initial values: as numbers, or in terms of the free ones, of which the
/// k-th is state n + k.
std::vector<Id> starting_values(graph::Graph& graph, const VectorField& field, const Point& at,
                                const Flow::Choices& choices) {
    const model::System& system = field.system();
    std::vector<Id> symbols;
    std::vector<Id> numbers;
    std::vector<Id> values;
    const auto add = [&](const std::string& name, Id symbol, double number, Id formula) {
        symbols.push_back(symbol);
        numbers.push_back(graph.constant(number));
        values.push_back(formula == graph::none || choices.given.contains(name) ? numbers.back()
                                                                                : formula);
    };
    for (std::size_t k = 0; k < system.inputs.size(); ++k) {
        add(system.inputs[k].name, graph.input(k), at.inputs[k], system.inputs[k].value);
    }
    for (std::size_t i = 0; i < at.state.size(); ++i) {
        add(field.names()[i] + "(0)", graph.state(i), at.state[i], system.variables[i].initial);
    }
    for (std::size_t k = 0; k < choices.free.size(); ++k) {
        values[free_slot(*field.instance().compiled, choices.free[k])] =
            graph.symbol(Bank::name, at.state.size() + k);
    }
    graph::Definitions definitions(graph);
    definitions.define(graph.time(), graph.constant(field.start().time));
    for (std::size_t k = 0; k < values.size(); ++k) {
        definitions.define(symbols[k], values[k]);
    }
    for (std::size_t k = 0; k < values.size(); ++k) {
        const Id value = definitions.expand(symbols[k]);
        values[k] = graph.uses(value, bit(Bank::name)) ? value : numbers[k];
    }
    return graph::rewrite(graph, values, [&](Id original, Id rebuilt) {
        const graph::Node node = graph[original];
        return node.op == graph::Op::symbol ? graph.state(node.index()) : rebuilt;
    });
}

Vector root_values(const graph::Tape& tape, Vector& u, double time, Vector& scratch) {
    tape.evaluate({&time, u.data()}, scratch);
    Vector result(tape.roots.size());
    std::ranges::transform(tape.roots, result.begin(), [&](Id root) { return scratch[root]; });
    return result;
}

} // namespace

std::size_t free_slot(const run::Compiled& compiled, const std::string& name) {
    if (const auto slot = compiled.slot_of(name)) {
        return *slot;
    }
    std::vector<std::string> known;
    for (const model::Input& input : compiled.system().inputs) {
        known.push_back(input.name);
    }
    if (std::ranges::count(known, name) > 0) {
        throw ModelError(
            fmt::format("the input '{}' shapes the model, so it cannot change smoothly", name));
    }
    throw ModelError(
        compiled.slot_of(name + "(0)")
            ? fmt::format("'{}' is a variable, and an input is needed here", name)
            : fmt::format("there is no input '{}'{}", name, text::did_you_mean(name, known)));
}

Flow::Flow(const VectorField& field, Point at, const std::vector<Law>& laws, const Choices& choices)
    : graph(field.graph()), names(field.names()), algebraic(field.algebraic()),
      rows(field.rate_ids()) {
    const std::vector<Id> start = starting_values(graph, field, at, choices);
    const auto fixed = [&](const std::vector<Id>& roots) {
        return graph::with_limits(graph, graph::rewrite(graph, roots, [&](Id original, Id rebuilt) {
                                      const graph::Node node = graph[original];
                                      if (node.op != graph::Op::symbol ||
                                          node.bank() == Bank::state) {
                                          return rebuilt;
                                      }
                                      if (node.bank() == Bank::input) {
                                          return start[node.index()];
                                      }
                                      return choices.keeps_time ? rebuilt : graph.constant(at.time);
                                  }));
    };
    rows.insert(rows.end(), field.invariant_ids().begin(), field.invariant_ids().end());
    rows = fixed(rows);
    for (const Law& law : laws) {
        Id sum = graph.constant(0);
        Id total = sum;
        for (const auto& [i, weight] : law.weights) {
            sum = graph.add(sum, graph.mul(graph.constant(weight), graph.state(i)));
            total =
                graph.add(total, graph.mul(graph.constant(weight), start[at.inputs.size() + i]));
        }
        rows.push_back(graph.sub(sum, total));
    }
    const Written chosen = choices.columns.empty()
                               ? field.written()
                               : Written(graph, *field.instance().compiled, choices.columns);
    column_names = chosen.names;
    columns = fixed(chosen.ids);
    std::vector<Id> padded = rows;
    padded.resize(std::max(rows.size(), size() + choices.free.size()), graph.constant(0));
    jacobian = graph::jacobian(graph, padded);
    row_tape_ = graph::Tape(graph, rows);
    column_tape_ = graph::Tape(graph, columns);
    jacobian_tape_ = graph::Tape(graph, jacobian.entries);
}

std::size_t Flow::dimension() const {
    return std::count(algebraic.begin(), algebraic.end(), false) - constraints();
}

bool Flow::jumps() const {
    return std::ranges::any_of(row_tape_.nodes, [](const graph::Node& node) {
        return (graph::is_flat(node.op) || node.op == graph::Op::mod) &&
               (node.banks & bit(Bank::state)) != 0;
    });
}

Vector Flow::values(Vector u, double time) const {
    return root_values(row_tape_, u, time, scratch_);
}

Vector Flow::column_values(Vector u) const {
    return root_values(column_tape_, u, 0, scratch_);
}

Flow::Linearisation Flow::linearize(Vector u, double time) const {
    Linearisation result{root_values(row_tape_, u, time, scratch_), {}};
    const Vector slopes = root_values(jacobian_tape_, u, time, scratch_);
    const graph::Pattern& pattern = jacobian.pattern;
    result.entries.reserve(slopes.size() + 1);
    for (Index i = 0; i < rows.size(); ++i) {
        for (Index k = pattern.row_start[i]; k < pattern.row_start[i + 1]; ++k) {
            if (pattern.columns[k] < u.size()) {
                result.entries.push_back({i, pattern.columns[k], slopes[k]});
            }
        }
    }
    return result;
}

std::vector<Entry> Flow::column_slopes(Vector u) const {
    if (!column_slope_tape_) {
        graph::Graph own = graph;
        std::vector<Id> padded = columns;
        padded.resize(std::max(padded.size(), u.size()), own.constant(0));
        const graph::Jacobian slopes = graph::jacobian(own, padded);
        column_pattern_ = slopes.pattern;
        column_slope_tape_.emplace(own, slopes.entries);
    }
    std::vector<Entry> entries;
    Sparse{column_pattern_, root_values(*column_slope_tape_, u, 0, scratch_)}.for_each(
        [&](Index i, Index j, double value) {
            entries.push_back({i, j, value});
        });
    return entries;
}

std::vector<Index> Flow::places(const Linearisation& here, const Vector& sizes) const {
    std::vector<Index> result(rows.size(), no_row);
    std::iota(result.begin(), result.begin() + size(), 0);
    if (constraints() == 0) {
        return result;
    }
    std::vector<Law> gradients(constraints());
    for (const auto& [i, j, value] : here.entries) {
        if (i >= size() && j < size() && !algebraic[j] && value != 0) {
            gradients[i - size()].weights[j] = value;
        }
    }
    const std::vector<Index> redundant =
        redundant_variables(gradients, {sizes.begin(), sizes.begin() + size()});
    for (std::size_t k = 0; k < redundant.size(); ++k) {
        result[size() + k] = redundant[k];
        result[redundant[k]] = no_row;
    }
    return result;
}

Flow::Linearisation Flow::squared(const Linearisation& all,
                                  const std::vector<Index>& places) const {
    Linearisation result{Vector(size()), {}};
    result.entries.reserve(all.entries.size() + 1);
    for (std::size_t i = 0; i < places.size(); ++i) {
        if (places[i] != no_row) {
            result.values[places[i]] = all.values[i];
        }
    }
    for (const auto& [i, j, value] : all.entries) {
        if (places[i] != no_row) {
            result.entries.push_back({places[i], j, value});
        }
    }
    return result;
}

Pencil Flow::pencil(const Linearisation& square, const std::vector<Index>& places) const {
    std::vector<Entry> entries = square.entries;
    std::erase_if(entries, [&](const Entry& entry) { return entry.column >= size(); });
    Pencil result{Sparse::from_entries(size(), std::move(entries)), algebraic};
    for (std::size_t i = 0; i < size(); ++i) {
        result.algebraic[i] = algebraic[i] || places[i] == no_row;
    }
    return result;
}

Block Flow::state_space(const Vector& u) const {
    const Index n = size();
    const Linearisation here = linearize(u);
    const std::vector<Index> chosen = places(here, Vector(n, 1));
    std::vector<Entry> entries = squared(here, chosen).entries;
    for (const auto& [i, j, value] : column_slopes(u)) {
        entries.push_back({n + i, j, value});
    }
    const std::size_t whole = std::max(u.size(), n + columns.size());
    Pencil result{Sparse::from_entries(whole, std::move(entries)), std::vector<bool>(whole)};
    for (Index i = 0; i < n; ++i) {
        result.algebraic[i] = algebraic[i] || chosen[i] == no_row;
    }
    return eliminated(result);
}

} // namespace odewire::analysis
