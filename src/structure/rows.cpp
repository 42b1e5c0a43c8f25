#include "structure/rows.hpp"

#include <cmath>
#include <numbers>
#include <unordered_map>
#include <utility>

#include "graph/rewrite.hpp"
#include "model/inputs.hpp"

namespace odewire::structure {
namespace {

using graph::none;
using graph::Op;

/// A sum has cancelled if it is under this share of its terms.
constexpr double cancelled = 1e-14;
/// A longer sum that several expressions share stays an atom, or each would get a copy of it.
constexpr std::uint8_t most_shared_terms = 64;

double sum_unless_cancelled(double a, double b) {
    return std::abs(a + b) < cancelled * (std::abs(a) + std::abs(b)) ? 0 : a + b;
}

} // namespace

double arbitrary_number(std::size_t key) {
    const double square = std::sin(static_cast<double>(key) * std::numbers::e + 1) * 1e4;
    return 0.5 + square - std::floor(square);
}

Rows::Rows(model::System& system) : system_(system), graph_(system.graph) {
    graph::Definitions defaults(graph_);
    for (std::size_t k = 0; k < system.inputs.size(); ++k) {
        if (system.inputs[k].value != none) {
            defaults.define(graph_.input(k), system.inputs[k].value);
        }
    }
    const std::vector<bool> assigned = model::assigned_inputs(system);
    for (std::size_t k = 0; k < system.inputs.size(); ++k) {
        const Id value = defaults.expand(graph_.input(k));
        const double actual =
            graph_.is_constant(value) ? graph_[value].value() : arbitrary_number(k);
        const double other =
            actual == 0 ? arbitrary_number(k) : actual * (1 + 1e-3 * arbitrary_number(k));
        inputs_.push_back({actual, system.inputs[k].structural ? actual : other, !assigned[k]});
    }
}

void Rows::survey(std::span<const Id> roots) {
    nodes_.assign(graph_.size(), {});
    const std::vector<Id> order = graph_.reachable(roots);
    for (const Id id : order) {
        evaluate(id);
        for (int k = 0; k < arity(graph_[id].op); ++k) {
            std::uint8_t& users = nodes_[graph_[id].operand(k)].users;
            users = users > 0 ? 2 : 1;
        }
    }
    for (const Id id : order) {
        const graph::Node node = graph_[id];
        int terms = 0;
        for (int k = 0; k < arity(node.op); ++k) {
            terms += nodes_[node.operand(k)].fixed ? 0 : nodes_[node.operand(k)].terms;
        }
        Survey& own = nodes_[id];
        own.linear = !own.fixed && is_linear(node) && (terms < most_shared_terms || own.users < 2);
        own.terms = own.linear ? std::min<int>(terms, most_shared_terms) : 1;
    }
}

void Rows::evaluate(Id id) {
    const graph::Node node = graph_[id];
    Survey& own = nodes_[id];
    if (node.op == Op::constant) {
        own = {node.value(), node.value(), true};
    } else if (node.op == Op::symbol) {
        own = node.bank() == graph::Bank::input ? inputs_[node.index()] : Survey{};
    } else if (!graph_.uses(id, graph::moving)) {
        std::array<Survey, 3> operands{};
        own.fixed = true;
        for (int k = 0; k < arity(node.op); ++k) {
            operands[k] = nodes_[node.operand(k)];
            own.fixed = own.fixed && operands[k].fixed;
        }
        for (const auto value : {&Survey::actual, &Survey::generic}) {
            own.*value = apply(node, operands[0].*value, operands[1].*value, operands[2].*value);
        }
    }
    own.generic = std::isfinite(own.generic) ? own.generic : own.actual;
    // Other inputs may give another branch, so only a number is zero whatever they are.
    own.generic = own.generic == 0 && node.op != Op::constant ? arbitrary_number(id) : own.generic;
    own.fixed = own.fixed && std::isfinite(own.actual);
}

bool Rows::is_linear(const graph::Node& node) const {
    switch (node.op) {
    case Op::neg:
    case Op::add:
    case Op::sub:
        return true;
    case Op::mul:
        return nodes_[node.a].fixed || nodes_[node.b].fixed;
    case Op::div:
        return nodes_[node.b].fixed && nodes_[node.b].actual != 0;
    default:
        return false;
    }
}

/// Factors flow down from the root, and each node waits until all of its users have been opened.
Row Rows::row_of(Id root) {
    const Coefficient minus_one = number(-1);
    Row row;
    Row pending{{root, number(1)}};
    while (!pending.empty()) {
        const auto [id, factor] = *pending.rbegin();
        pending.erase(id);
        const graph::Node node = graph_[id];
        if (nodes_[id].fixed) {
            add(row, graph_.constant(1), product(factor, coefficient_at(id)));
        } else if (!nodes_[id].linear) {
            add(row, id, factor);
        } else if (node.op == Op::mul) {
            const bool is_first = nodes_[node.a].fixed;
            add(pending, is_first ? node.b : node.a,
                product(factor, coefficient_at(is_first ? node.a : node.b)));
        } else if (node.op == Op::div) {
            add(pending, node.a, negated_ratio(product(minus_one, factor), coefficient_at(node.b)));
        } else {
            add(pending, node.a, node.op == Op::neg ? product(minus_one, factor) : factor);
            if (node.op != Op::neg) {
                add(pending, node.b, node.op == Op::sub ? product(minus_one, factor) : factor);
            }
        }
    }
    return row;
}

Id Rows::expression_of(const Row& row) {
    Id sum = graph_.constant(0);
    for (const auto& [atom, coefficient] : row) {
        const graph::Node factor = graph_[coefficient.id];
        const bool is_negative =
            factor.op == Op::neg || (factor.op == Op::constant && factor.value() < 0);
        sum = is_negative ? graph_.sub(sum, graph_.mul(graph_.neg(coefficient.id), atom))
                          : graph_.add(sum, graph_.mul(coefficient.id, atom));
    }
    return sum;
}

std::vector<double> Rows::arbitrary_slopes(std::span<const Id> roots, Id symbol) const {
    std::unordered_map<Id, double> values;
    std::unordered_map<Id, double> slopes{{symbol, 1}};
    for (const Id id : graph_.reachable(roots)) {
        const graph::Node node = graph_[id];
        if (arity(node.op) == 0) {
            const bool is_input = node.op == Op::symbol && node.bank() == graph::Bank::input;
            values[id] = node.op == Op::constant
                             ? node.value()
                             : (is_input ? inputs_[node.index()].actual : arbitrary_number(id));
            continue;
        }
        std::array<double, 3> operands{};
        std::array<double, 3> moves{};
        for (int k = 0; k < arity(node.op); ++k) {
            operands[k] = values[node.operand(k)];
            moves[k] = slopes[node.operand(k)];
        }
        values[id] = apply(node, operands[0], operands[1], operands[2]);
        if (node.op == Op::mul || node.op == Op::div) {
            slopes[id] = node.op == Op::div ? moves[0] / operands[1]
                                            : moves[0] * operands[1] + operands[0] * moves[1];
        } else if (moves != std::array<double, 3>{}) {
            slopes[id] =
                apply(node, node.op == Op::select ? operands[0] : moves[0], moves[1], moves[2]);
        }
    }
    std::vector<double> results(roots.size());
    std::ranges::transform(roots, results.begin(), [&](Id root) { return slopes[root]; });
    return results;
}

double Rows::apply(const graph::Node& node, double a, double b, double c) const {
    if (node.op == Op::search || node.op == Op::lookup) {
        const graph::Series& series = *graph_.series(node.b);
        return node.op == Op::search ? series.search(a) : series.lookup(a);
    }
    if (node.op == Op::add || node.op == Op::sub) {
        return sum_unless_cancelled(a, node.op == Op::add ? b : -b);
    }
    const bool is_opaque = node.op == Op::call || node.op == Op::result || node.op == Op::pair ||
                           node.op == Op::delayed;
    return is_opaque ? std::numeric_limits<double>::quiet_NaN() : graph::apply(node.op, a, b, c);
}

Coefficient Rows::product(Coefficient a, Coefficient b) {
    return {graph_.mul(a.id, b.id), a.actual * b.actual, a.generic * b.generic};
}

Coefficient Rows::negated_ratio(Coefficient a, Coefficient b) {
    const Id ratio = a.id == b.id ? graph_.constant(1) : graph_.div(a.id, b.id);
    return {graph_.is_constant(b.id, -1) ? a.id : graph_.neg(ratio), -a.actual / b.actual,
            -a.generic / b.generic};
}

int Rows::add(Row& row, Id atom, Coefficient term) {
    const auto [entry, added] = row.try_emplace(atom, term);
    Coefficient& sum = entry->second;
    if (!added) {
        sum = {graph_.add(sum.id, term.id), sum_unless_cancelled(sum.actual, term.actual),
               sum_unless_cancelled(sum.generic, term.generic)};
    }
    if (sum.actual == 0 && sum.generic == 0) {
        row.erase(entry);
        return added ? 0 : -1;
    }
    return added ? 1 : 0;
}

void Rows::rely_on(Coefficient coefficient) {
    if (!graph_.is_constant(coefficient.id)) {
        (coefficient.is_dormant() ? zeros_ : divisors_).push_back(coefficient.id);
    }
}

void Rows::mark_inputs() {
    for (auto [roots, flag] : {std::pair(zeros_, &model::Input::structural),
                               std::pair(divisors_, &model::Input::divides)}) {
        while (!roots.empty()) {
            for (const Id id : graph_.reachable(std::exchange(roots, {}))) {
                const graph::Node node = graph_[id];
                if (node.op == Op::symbol && node.bank() == graph::Bank::input &&
                    !std::exchange(system_.inputs[node.index()].*flag, true)) {
                    roots.push_back(system_.inputs[node.index()].value);
                }
            }
        }
    }
}

} // namespace odewire::structure
