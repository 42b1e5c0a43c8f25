#include "run/autopsy.hpp"

#include <cmath>

#include <fmt/format.h>

#include "show/expression.hpp"
#include "text/number.hpp"

namespace odewire::run {

using graph::Id;
using graph::Op;

void Autopsy::evaluate(const graph::Memory& memory) {
    tape_.evaluate(memory, values_);
    // A fault spreads through what is not finite, and through a test of what is undefined.
    source_.assign(tape_.nodes.size(), graph::none);
    for (Id i = 0; i < tape_.nodes.size(); ++i) {
        const graph::Node& node = tape_.nodes[i];
        for (int k = 0; k < arity(node.op) && source_[i] == graph::none; ++k) {
            const bool taken =
                node.op != Op::select || k == 0 || (k == 1) == (values_[node.a] != 0);
            const Id operand = node.operand(k);
            const bool harmless = std::isinf(values_[operand]) && std::isfinite(values_[i]);
            source_[i] = taken && !harmless ? source_[operand] : graph::none;
        }
        const bool has_value = node.op != Op::call && node.op != Op::pair;
        if (source_[i] == graph::none && has_value && !std::isfinite(values_[i])) {
            source_[i] = i;
        }
    }
}

std::string Autopsy::cause(std::size_t root) const {
    const Id source = source_[tape_.roots[root]];
    if (source == graph::none || arity(tape_.nodes[source].op) == 0) {
        return {};
    }
    const graph::Node& node = tape_.nodes[source];
    if (node.op == Op::lookup) {
        return outside_table(source);
    }
    if (node.op == Op::result) {
        return tape_.externals[tape_.nodes[node.a].b]->name + " returns " +
               text::rounded(values_[source]);
    }
    const std::string written = show::expression(system_, ids_[source], 100);
    const std::string a =
        text::rounded(values_[node.a], std::abs(std::abs(values_[node.a]) - 1) < 1e-5 ? 17 : 6);
    if (node.op == Op::exp) {
        return fmt::format("{} overflows, as exp of {}", written, a);
    }
    if (arity(node.op) == 1) {
        return fmt::format("{} is {} of {}", written, spelling(node.op), a);
    }
    const std::string b = text::rounded(values_[node.b]);
    if (node.op == Op::div && values_[node.b] == 0) {
        return fmt::format("{} is a division of {} by zero", written, a);
    }
    return node.op == Op::mod ? fmt::format("{} is mod({}, {})", written, a, b)
                              : fmt::format("{} is ({}){}({})", written, a, spelling(node.op), b);
}

std::string Autopsy::cause_or_carrier(std::size_t root, const graph::Memory& memory) const {
    if (std::string found = cause(root); !found.empty()) {
        return found;
    }
    const Id source = source_[tape_.roots[root]];
    const graph::Node& leaf = tape_.nodes[source];
    const std::string value = text::rounded(values_[source]);
    if (leaf.op == Op::constant) {
        return fmt::format("in {}, an operation on plain numbers gives {}",
                           show::expression(system_, ids_[tape_.roots[root]], 100), value);
    }
    const Id formula =
        leaf.bank() == graph::Bank::input ? system_.inputs[leaf.index()].value : graph::none;
    const std::string deeper =
        formula == graph::none ? "" : undefined_operation(system_, formula, memory);
    return fmt::format("{} is {}{}{}", show::expression(system_, ids_[source], 100), value,
                       deeper.empty() ? "" : ", since ", deeper);
}

std::string Autopsy::outside_table(Id lookup) const {
    Id search = tape_.nodes[lookup].a;
    while (tape_.nodes[search].op == Op::add) {
        search = tape_.nodes[search].a;
    }
    for (const model::TableColumn& table : system_.tables) {
        if (tape_.nodes[search].op == Op::search && table.knots == system_.graph[ids_[search]].b) {
            const std::vector<double>& knots = system_.graph.series(table.knots)->values;
            return fmt::format("{}.{} is read at {}, but {} covers only {} to {}", table.table,
                               table.column, values_[tape_.nodes[search].a],
                               table.path.empty() ? "the table" : table.path, knots.front(),
                               knots.back());
        }
    }
    return "a table is read outside its range";
}

std::string undefined_operation(const model::System& system, Id root, const graph::Memory& memory) {
    Autopsy autopsy(system, std::array{root});
    autopsy.evaluate(memory);
    return autopsy.cause(0);
}

} // namespace odewire::run
