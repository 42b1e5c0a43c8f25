// Which statements are general equations, and which names their derivatives make variables of.
#include <algorithm>
#include <set>
#include <unordered_map>

#include <fmt/format.h>

#include "model/passes.hpp"

namespace odewire::model {
namespace {

using language::fail;
using language::quote;

/// Whether a name takes its value from a formula, or may be made to.
bool has_formula(const Symbol& symbol) {
    return symbol.kind == Symbol::Kind::formula || symbol.declared_input;
}

/// What the rate equations and terms of one name amount to.
struct Claims {
    std::size_t solved = 0;   ///< x' = ...
    std::size_t unsolved = 0; ///< m*x' = ...
    const Term* added = nullptr;
    const language::Rate* first = nullptr;
    bool several = false; ///< In different statements.
    bool wired = false;
};

std::unordered_map<const Symbol*, Claims> find_claims(Draft& draft) {
    std::unordered_map<const Symbol*, Claims> all;
    for (const Term& term : draft.terms) {
        Claims& claims = all[&root_of(*term.variable)];
        claims.wired = claims.wired || term.variable->wire != nullptr;
        if (term.syntax->sign != language::Token::assign) {
            claims.added = &term;
            continue;
        }
        ++(term.left != none ? claims.unsolved : claims.solved);
        claims.first = claims.first != nullptr ? claims.first : term.syntax;
        claims.several = claims.several || claims.first != term.syntax;
    }
    return all;
}

bool needs_general_equations(Draft& draft) {
    const auto is_guess = [](const Start& start) { return start.guess; };
    if (!draft.equations.empty() || std::ranges::any_of(draft.starts, is_guess)) {
        return true;
    }
    for (Symbol& symbol : draft.symbols) {
        const Symbol* base =
            symbol.kind == Symbol::Kind::derivative ? &behind(draft, *symbol.base) : nullptr;
        if (symbol.unknown || (base != nullptr && !base->variable &&
                               (has_formula(*base) || base->kind == Symbol::Kind::bound))) {
            return true;
        }
    }
    const auto is_unsolved = [](const Term& term) { return term.left != none; };
    return std::ranges::any_of(draft.terms, is_unsolved) &&
           std::ranges::any_of(find_claims(draft), [](const auto& entry) {
               const Claims& claims = entry.second;
               return claims.unsolved > 0 && !claims.wired &&
                      (claims.several || (has_formula(*entry.first) && claims.solved == 0));
           });
}

void refuse_terms_of_unknowns(Draft& draft) {
    for (const Term& term : draft.terms) {
        const Symbol& root = root_of(*term.variable);
        if (root.unknown &&
            (term.syntax->sign != language::Token::assign || &root != term.variable)) {
            fail(term.syntax->name.at,
                 fmt::format("{} is an unknown, but += and variable ports need a variable with its "
                             "own rate equation",
                             quote(root.name)));
        }
    }
}

/// m*x' = f is solved for x' only where other terms add to that, since m may vanish.
void convert_terms(Draft& draft) {
    const auto all = find_claims(draft);
    graph::Definitions plain = pending_definitions(draft);
    for (const Symbol& symbol : draft.symbols) {
        if (symbol.kind == Symbol::Kind::derivative) {
            plain.define(draft.graph.symbol(unknown_bank, draft.graph[symbol.node].index()),
                         symbol.node);
        }
    }
    std::erase_if(draft.terms, [&](const Term& term) {
        Symbol& variable = *term.variable;
        const Claims& claims = all.at(&root_of(variable));
        const bool is_summed = (claims.added != nullptr || claims.wired) && claims.solved == 0;
        if (!variable.unknown && (term.left == none || is_summed || variable.wire != nullptr)) {
            return false;
        }
        const language::Rate& syntax = *term.syntax;
        const Id left = term.left != none ? plain.expand(term.left)
                                          : draft
                                                .derived(variable, Symbol::Kind::derivative,
                                                         syntax.name.primes, syntax.name.at)
                                                .node;
        draft.equations.push_back({left, term.left != none ? plain.expand(term.right) : term.right,
                                   term.scope, syntax.left ? syntax.left->at : syntax.name.at});
        variable.variable = !has_formula(variable) || claims.solved > 0 || variable.listed_variable;
        return true;
    });
}

/// A formula's derivative is that of an unknown which equals it. The chain rule then comes with
/// the reduction of the index, and so does what a jump in the formula does to the variables.
Symbol& tracker_of(Draft& draft, Symbol& formula, Span at) {
    std::string name = formula.name + ".value";
    while (draft.by_name.find(name) != nullptr) {
        name += '_';
    }
    Symbol& tracker = draft.symbol(name, at);
    tracker.variable = tracker.unknown = tracker.spare = true;
    tracker.role = Variable::Role::tracker;
    tracker.owner = formula.owner;
    draft.equations.push_back({tracker.node, formula.node, formula.owner, formula.at});
    return tracker;
}

/// A name's order is that of its highest derivative, and more if that has an initial value.
void find_derivatives(Draft& draft) {
    std::unordered_map<const Symbol*, Symbol*> trackers;
    for (std::size_t k = 0, count = draft.symbols.size(); k < count; ++k) {
        Symbol& derivative = draft.symbols[k];
        if (derivative.kind != Symbol::Kind::derivative) {
            continue;
        }
        Symbol* base = &behind(draft, *derivative.base);
        if (!base->variable && (has_formula(*base) || base->kind == Symbol::Kind::bound)) {
            Symbol*& tracker = trackers[base];
            base = tracker =
                tracker != nullptr ? tracker : &tracker_of(draft, *base, derivative.at);
            derivative.base = base;
        }
        base->variable =
            base->variable || (base->kind == Symbol::Kind::free && base->owner != nullptr);
        Symbol& root = root_of(*base);
        root.least_order = base->variable ? std::max(root.least_order, derivative.primes) : 0;
    }
    for (const Start& start : draft.starts) {
        if (Symbol& root = root_of(*start.variable); root.unknown) {
            root.least_order = std::max<std::uint8_t>(root.least_order, start.primes + 1);
        }
    }
}

} // namespace

void gather_equations(Draft& draft) {
    for (const auto& [symbol, equation] : draft.repeats) {
        if (!symbol->unknown) {
            language::fail_defined_twice(quote(symbol->name), symbol->at, equation.at);
        }
        draft.equations.push_back(equation);
    }
    connect_ports(draft);
    draft.system.implicit = draft.system.implicit || needs_general_equations(draft);
    if (draft.system.implicit) {
        refuse_terms_of_unknowns(draft);
        convert_terms(draft);
        find_derivatives(draft);
    }
}

void list_equations(Draft& draft) {
    System& system = draft.system;
    for (const DraftEquation& equation : draft.equations) {
        system.equations.push_back(
            {equation.left,
             equation.right,
             {equation.at, std::string(equation.scope->name()), equation.is_connection}});
    }
    if (system.implicit || !system.reactions.empty()) {
        std::set<const language::Body*> bodies;
        for (const Scope& scope : draft.scopes) {
            if (bodies.insert(scope.body).second) {
                system.files.insert(system.files.end(), scope.body->files.begin(),
                                    scope.body->files.end());
            }
        }
    }
}

} // namespace odewire::model
