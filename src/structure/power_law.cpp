#include "structure/power_law.hpp"

#include <cmath>
#include <optional>
#include <unordered_map>

#include "graph/derive.hpp"
#include "graph/rewrite.hpp"

namespace odewire::structure {
namespace {

using graph::Op;

/// c*|y|^power, times sign(y) if it is odd, plus something free of y if it is shifted.
struct Law {
    double power = 0;
    bool odd = false;
    bool shifted = false;

    bool is_free() const { return power == 0 && !odd; }
};

std::optional<Law> raised(Law base, double exponent) {
    if (base.shifted || (base.odd && exponent != std::floor(exponent))) {
        return std::nullopt;
    }
    return Law{base.power * exponent, base.odd && std::fmod(exponent, 2) != 0};
}

std::optional<Law> product(Law a, Law b) {
    if (a.is_free() || b.is_free()) {
        return a.is_free() ? b : a;
    }
    return a.shifted || b.shifted ? std::nullopt
                                  : std::optional(Law{a.power + b.power, a.odd != b.odd});
}

std::optional<Law> law_of(const graph::Graph& graph, const graph::Node& node, Law a, Law b) {
    switch (node.op) {
    case Op::neg:
        return a;
    case Op::abs:
        return a.shifted ? std::nullopt : std::optional(Law{a.power});
    case Op::sign:
        return a.shifted ? std::nullopt : std::optional(Law{0, a.odd});
    case Op::sqrt:
        return raised(a, 0.5);
    case Op::pow:
        return graph.is_constant(node.b) ? raised(a, graph[node.b].value()) : std::nullopt;
    case Op::mul:
        return product(a, b);
    case Op::div: {
        const std::optional<Law> inverse = b.is_free() ? b : raised(b, -1);
        return inverse ? product(a, *inverse) : std::nullopt;
    }
    case Op::add:
    case Op::sub:
        if (a.is_free() || b.is_free()) {
            return Law{a.power + b.power, a.odd || b.odd, true};
        }
        return a.power == b.power && a.odd == b.odd
                   ? std::optional(Law{a.power, a.odd, a.shifted || b.shifted})
                   : std::nullopt;
    default:
        return std::nullopt;
    }
}

} // namespace

Id root_of_power_law(Dae& dae, Id residual, Id y) {
    graph::Graph& graph = dae.graph;
    const Id symbol = graph.state(y);
    std::unordered_map<Id, Law> laws{{symbol, {1, true}}};
    for (const Id id : dae.walker.beneath(graph, {&residual, 1})) {
        const graph::Node node = graph[id];
        std::array<Law, 3> operands{};
        bool holds_it = false;
        for (int k = 0; k < arity(node.op); ++k) {
            if (const auto found = laws.find(node.operand(k)); found != laws.end()) {
                operands[k] = found->second;
                holds_it = true;
            }
        }
        if (holds_it) {
            const std::optional<Law> law = law_of(graph, node, operands[0], operands[1]);
            if (!law || law->is_free()) {
                return none;
            }
            laws.emplace(id, *law);
        }
    }
    const Law law = laws[residual];
    if (!law.odd || !(law.power > 0)) {
        return none;
    }
    // With zero for the terms that hold y, it is b. Its slope at 1 is p*a.
    const auto with = [&](Id root, Id value, bool whole_terms) {
        return graph::rewrite(graph, {&root, 1}, [&](Id original, Id rebuilt) {
            const bool is_term = whole_terms && laws.contains(original) && !laws[original].shifted;
            return original == symbol || is_term ? value : rebuilt;
        })[0];
    };
    const Id slope =
        with(graph::derive(graph, {&residual, 1}, symbol)[0], graph.constant(1), false);
    const Id ratio = graph.div(
        graph.mul(graph.constant(-law.power), with(residual, graph.constant(0), true)), slope);
    const Id size = graph.make(Op::pow, graph.make(Op::abs, ratio), graph.constant(1 / law.power));
    return graph.mul(graph.make(Op::sign, ratio), size);
}

} // namespace odewire::structure
