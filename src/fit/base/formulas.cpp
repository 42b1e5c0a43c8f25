#include "fit/base/formulas.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "graph/derive.hpp"
#include "graph/removable.hpp"
#include "graph/rewrite.hpp"

namespace odewire::fit {

Formulas::Formulas(const graph::Graph& graph, std::span<const graph::Id> roots) {
    using graph::Id;
    // With every symbol renamed as a state, the partials are one sparse Jacobian.
    graph::Graph own;
    std::vector<Id> values =
        graph::rewrite(own, graph::copy(graph, roots, own), [&](Id original, Id rebuilt) {
            const graph::Node node = own[original];
            if (node.op != graph::Op::symbol) {
                return rebuilt;
            }
            arguments_.push_back({node.bank(), node.index()});
            return own.state(arguments_.size() - 1);
        });
    values = graph::with_limits(own, values);
    plain_ = graph::Tape(own, values);

    std::vector<Id> square = values;
    square.resize(std::max(values.size(), arguments_.size()), own.constant(0));
    const graph::Jacobian jacobian = graph::jacobian(own, square);
    for (std::uint32_t root = 0; root < roots.size(); ++root) {
        for (auto k = jacobian.pattern.row_start[root]; k < jacobian.pattern.row_start[root + 1];
             ++k) {
            if (own.is_constant(jacobian.entries[k], 0)) {
                continue;
            }
            const Symbol by = arguments_[jacobian.pattern.columns[k]];
            if (by.bank != number_bank) {
                partials_.push_back({root, by});
                values.push_back(jacobian.entries[k]);
            }
        }
    }
    differentiated_ = graph::Tape(own, values);
}

void Formulas::evaluate(const graph::Memory& memory, bool with_partials, Values& values) const {
    values.arguments.clear();
    for (const Symbol& symbol : arguments_) {
        values.arguments.push_back(memory[symbol.bank][symbol.index]);
    }
    const graph::Tape& tape = with_partials ? differentiated_ : plain_;
    tape.evaluate({.state = values.arguments.data()}, values.nodes);
    values.roots.clear();
    values.partials.clear();
    for (std::size_t k = 0; k < tape.roots.size(); ++k) {
        (k < plain_.roots.size() ? values.roots : values.partials)
            .push_back(values.nodes[tape.roots[k]]);
    }
    for (std::size_t k = 0; k < values.partials.size(); ++k) {
        if (std::isnan(values.partials[k]) && is_flat(partials_[k], values)) {
            values.partials[k] = 0;
        }
    }
}

/// The chain rule gives 0/0 for the slope of sqrt(k*x) by k at x = 0, where k has no effect.
bool Formulas::is_flat(const Partial& partial, Values& values) const {
    const auto symbol = std::ranges::find(arguments_, partial.by);
    double& argument = values.arguments[symbol - arguments_.begin()];
    const double here = argument;
    constexpr double nudge = 1e-6;
    bool flat = true;
    for (const double change : {-nudge, nudge}) {
        argument = here + change * (here == 0 ? 1 : here);
        plain_.evaluate({.state = values.arguments.data()}, values.nodes);
        flat = flat && values.nodes[plain_.roots[partial.root]] == values.roots[partial.root];
    }
    argument = here;
    return flat;
}

Formulas ColumnList::formulas(graph::Graph& graph, std::span<const graph::Id> roots) {
    using graph::Id;
    std::unordered_map<Id, Id> mixed; // What reads a parameter or a number, as it is rewritten.
    const auto rewritten = [&](Id id) {
        if (const auto found = mixed.find(id); found != mixed.end()) {
            return found->second;
        }
        if (graph.is_constant(id)) {
            return id;
        }
        const auto [position, is_new] = positions_.emplace(id, values_.size());
        if (is_new) {
            values_.push_back(id);
        }
        return graph.symbol(column_bank, position->second);
    };
    for (const Id id : graph.reachable(roots)) {
        if (graph.uses(id, bit(parameter_bank) | bit(number_bank))) {
            const graph::Node node = graph[id];
            std::array<Id, 3> operands{node.a, node.b, node.c};
            std::transform(operands.begin(), operands.begin() + arity(node.op), operands.begin(),
                           rewritten);
            mixed[id] = node.op == graph::Op::symbol
                            ? id
                            : graph.make(node.op, operands[0], operands[1], operands[2]);
        }
    }
    std::vector<Id> outer(roots.size());
    std::transform(roots.begin(), roots.end(), outer.begin(), rewritten);
    return {graph, outer};
}

} // namespace odewire::fit
