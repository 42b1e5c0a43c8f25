#include "solve/lower/amplifiers.hpp"

#include <algorithm>

#include "solve/lower/shape.hpp"

namespace odewire::solve {

using graph::Op;

Amplifiers::Amplifiers(graph::Graph& graph, std::span<const Id> roots, std::span<const Id> relative)
    : operands(relative.begin(), relative.end()) {
    std::vector<Id> absolute;
    const std::vector<Id> order = graph.reachable(roots);
    // Whether each node is a function of time with an exponential in it, and so may grow as fast as
    // any decay.
    std::vector<bool> soars(graph.size());
    for (const Id id : order) {
        const graph::Node node = graph[id];
        const Id one = graph.constant(1);
        if (!graph.uses(id, bit(graph::Bank::state))) {
            const bool is_product = node.op == Op::mul || node.op == Op::div;
            soars[id] = graph.uses(id, graph::moving) &&
                        (node.op == Op::exp || node.op == Op::cosh || node.op == Op::sinh ||
                         (node.op == Op::pow && graph.uses(node.b, graph::moving)) ||
                         (is_product && (soars[node.a] || soars[node.b])));
            continue;
        }
        if ((node.op == Op::mul || node.op == Op::div) && (soars[node.a] || soars[node.b])) {
            operands.push_back(soars[node.a] ? node.b : node.a);
        }
        // clang-format off
        switch (node.op) {
        case Op::div:
            operands.push_back(node.b);
            break;
        case Op::sign: case Op::sqrt: case Op::cbrt: case Op::log: case Op::log10: case Op::log2:
        case Op::gamma: case Op::lgamma: case Op::digamma:
            operands.push_back(node.a);
            break;
        case Op::pow:
            operands.push_back(graph.select(graph.make(Op::less, node.b, one), node.a, one));
            break;
        case Op::less: case Op::less_equal: case Op::equal: case Op::not_equal:
            operands.push_back(graph.sub(node.a, node.b));
            break;
        case Op::atan2:
            operands.push_back(graph.add(graph.make(Op::abs, node.a), graph.make(Op::abs, node.b)));
            break;
        case Op::min: case Op::max: // Against a floor or a ceiling other than zero.
            if (!graph.is_constant(node.a, 0) && !graph.is_constant(node.b, 0)) {
                operands.push_back(graph.sub(node.a, node.b));
            }
            break;
        default:
            if (node.op >= Op::floor && node.op <= Op::search) {
                absolute.push_back(node.a);
            }
        }
        // clang-format on
    }
    for (std::vector<Id>* list : {&operands, &absolute}) {
        std::sort(list->begin(), list->end());
        list->erase(std::unique(list->begin(), list->end()), list->end());
        const Shapes shapes(graph, graph.reachable(*list));
        std::erase_if(*list, [&](Id id) {
            return shapes.opaque[id] || !graph.uses(id, bit(graph::Bank::state));
        });
    }
    relative_count = operands.size();
    operands.insert(operands.end(), absolute.begin(), absolute.end());
    tape = graph::Tape(graph, operands);
}

void Amplifiers::pass_down(std::span<const double> of_operands,
                           std::span<double> of_variables) const {
    if (*std::min_element(of_operands.begin(), of_operands.end()) == 1) {
        return;
    }
    std::vector<double> least(tape.nodes.size(), 1);
    for (std::size_t k = 0; k < of_operands.size(); ++k) {
        least[tape.roots[k]] = std::min(least[tape.roots[k]], of_operands[k]);
    }
    for (std::size_t id = least.size(); id-- > 0;) {
        const graph::Node& node = tape.nodes[id];
        for (int k = 0; k < arity(node.op); ++k) {
            least[node.operand(k)] = std::min(least[node.operand(k)], least[id]);
        }
        if (node.op == Op::symbol && node.bank() == graph::Bank::state) {
            of_variables[node.index()] = least[id];
        }
    }
}

} // namespace odewire::solve
