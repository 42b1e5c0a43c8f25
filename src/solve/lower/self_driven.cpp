#include "solve/lower/self_driven.hpp"

#include <algorithm>
#include <array>

#include "solve/lower/lower.hpp"

namespace odewire::solve {
namespace {

/// What is plain from an expression's form, with every variable and input taken as positive.
struct Form {
    std::array<Id, 3> factors{graph::none, graph::none,
                              graph::none}; ///< Some that it vanishes with.
    bool may_rise = true;
    bool may_fall = true;
    bool affine = true;
    bool rough = false; ///< It has a root, so it may vanish more slowly than its factors do.

    bool has_factor(Id variable) const {
        return std::find(factors.begin(), factors.end(), variable) != factors.end();
    }
    void add_factor(Id variable) {
        if (!has_factor(variable) && has_factor(graph::none)) {
            *std::find(factors.begin(), factors.end(), graph::none) = variable;
        }
    }
};

Form negated(Form form) {
    std::swap(form.may_rise, form.may_fall);
    return form;
}

Form either(const Form& a, const Form& b) {
    if (!a.may_rise && !a.may_fall) {
        return b;
    }
    if (!b.may_rise && !b.may_fall) {
        return a;
    }
    Form form{.may_rise = a.may_rise || b.may_rise, .may_fall = a.may_fall || b.may_fall};
    for (const Id variable : a.factors) {
        form.add_factor(b.has_factor(variable) ? variable : graph::none);
    }
    return form;
}

Form times(const Form& a, const Form& b, bool divides) {
    Form form{a.factors, (a.may_rise && b.may_rise) || (a.may_fall && b.may_fall),
              (a.may_rise && b.may_fall) || (a.may_fall && b.may_rise)};
    for (const Id variable : b.factors) {
        if (divides) {
            std::replace(form.factors.begin(), form.factors.end(), variable, graph::none);
        } else {
            form.add_factor(variable);
        }
    }
    return form;
}

Form form_of(const graph::Node& node, const std::vector<Form>& forms) {
    using graph::Op;
    switch (node.op) {
    case Op::constant:
        return {.may_rise = node.value() > 0, .may_fall = node.value() < 0};
    case Op::symbol:
        return {{node.bank() == graph::Bank::state ? node.index() : graph::none, graph::none,
                 graph::none},
                true,
                false};
    case Op::neg:
        return negated(forms[node.a]);
    case Op::add:
    case Op::sub:
        return either(forms[node.a], node.op == Op::add ? forms[node.b] : negated(forms[node.b]));
    case Op::select:
        return either(forms[node.b], forms[node.c]);
    case Op::mul:
    case Op::div:
        return times(forms[node.a], forms[node.b], node.op == Op::div);
    case Op::abs:
        return {.factors = forms[node.a].factors, .may_fall = false};
    case Op::sqrt:
        return {.factors = forms[node.a].factors, .may_fall = false, .rough = true};
    case Op::cbrt:
        return {.factors = forms[node.a].factors, .rough = true};
    case Op::pow:
    case Op::exp:
        return {.may_fall = false};
    default:
        return {};
    }
}

} // namespace

SelfDriven self_driven(const graph::Graph& graph, std::span<const Id> rates, bool jumps) {
    constexpr std::size_t small_system = 8;
    constexpr std::size_t modest_system = 20;
    std::vector<Form> forms(graph.size());
    for (const Id id : graph.reachable(rates)) {
        const graph::Node node = graph[id];
        Form& form = forms[id] = form_of(node, forms);
        form.affine = keeps_affine(graph, node);
        for (int k = 0; k < arity(node.op); ++k) {
            form.affine = form.affine && forms[node.operand(k)].affine;
            form.rough = form.rough || forms[node.operand(k)].rough;
        }
    }
    SelfDriven found;
    for (std::uint32_t i = 0; i < rates.size(); ++i) {
        const Form& form = forms[rates[i]];
        const bool may_regrow = form.may_rise && (jumps || !form.affine);
        const bool relative =
            form.has_factor(i) && !form.rough && (may_regrow || rates.size() <= small_system);
        found.groups_may_regrow |= may_regrow && !relative && rates.size() <= modest_system;
        if (form.has_factor(i)) {
            (relative ? found.relative : found.others).push_back(i);
        }
    }
    return found;
}

} // namespace odewire::solve
