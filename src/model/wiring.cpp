// Variable wires: which names are one variable, and what its rate is.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "language/limits.hpp"
#include "model/passes.hpp"

namespace odewire::model {
namespace {

using language::fail;
using language::quote;

bool is_hidden(const Symbol& variable) {
    return variable.owner != nullptr && variable.owner->lists_variables &&
           !variable.listed_variable;
}

[[noreturn]] void fail_hidden(const Symbol& variable, Span at) {
    const Scope& owner = *variable.owner;
    fail(at, fmt::format("{} is hidden, so it can be read and initialised but not bound or added "
                         "to; to expose it, add {} to the component {}",
                         quote(variable.name),
                         quote("variable " + variable.name.substr(owner.prefix.size())),
                         quote(owner.body->name)));
}

/// Wires a variable port to the name that it is bound to, which becomes a variable.
Symbol& wire_port(Draft& draft, Symbol& port) {
    if (is_hidden(port)) {
        fail_hidden(port, port.at);
    }
    Symbol* other = draft.symbol_at(port.value);
    if (other == nullptr || other->base != nullptr) {
        fail(port.at, fmt::format("{0} is a variable port, so it can only be bound to a name; for "
                                  "its initial value, write {1}(0) = ...",
                                  quote(port.name), port.name));
    }
    if (other->kind == Symbol::Kind::constant || other->kind == Symbol::Kind::formula ||
        other->declared_input) {
        fail(port.at, fmt::format("binding the variable port {0} makes {1} a variable, but it is "
                                  "defined at {2}; for an initial value, write {3}(0) = ...",
                                  quote(port.name), quote(other->name),
                                  language::position(other->at), other->name));
    }
    if (other->owner != port.definer && is_hidden(*other)) {
        fail_hidden(*other, port.at);
    }
    // Two ports bound to each other are one already.
    if (&root_of(*other) != &port) {
        port.wire = other;
    }
    return *other;
}

/// Binding substitutes, so an event that assigns a bound input assigns what it is bound to. One
/// that is bound to a plain number has nothing behind it, and becomes an input itself.
Symbol& assigned_through(Draft& draft, Symbol& target, Span at) {
    std::unordered_set<const Symbol*> seen;
    Symbol* symbol = &target;
    while (symbol->kind == Symbol::Kind::bound && !symbol->variable) {
        draft.spend(1, at);
        if (!seen.insert(symbol).second) {
            fail(symbol->at, quote(symbol->name) + " is bound to itself");
        }
        if (Symbol* behind = draft.symbol_at(symbol->value);
            behind != nullptr && behind->base == nullptr) {
            symbol = behind;
        } else if (draft.graph.is_constant(symbol->value)) {
            symbol->kind = Symbol::Kind::constant;
        } else {
            fail(at, fmt::format("an event cannot assign {}, which is bound to a formula at {}; "
                                 "bind it to an input",
                                 quote(symbol->name), language::position(symbol->at)));
        }
    }
    if (symbol->is_output()) {
        fail(at, fmt::format("an event cannot assign {}, which follows its formula; write 'input' "
                             "before its definition at {}",
                             quote(symbol->name), language::position(symbol->at)));
    }
    if (symbol->structural) {
        fail(at, fmt::format("an event cannot assign {}, because an index or a range depends on it",
                             quote(symbol->name)));
    }
    symbol->assigned = true;
    return *symbol;
}

void check_terms(Draft& draft) {
    std::unordered_map<const Symbol*, const Symbol*> ports_on;
    for (const Symbol& symbol : draft.symbols) {
        if (symbol.variable && symbol.kind == Symbol::Kind::bound) {
            ports_on.emplace(draft.symbol_at(symbol.value), &symbol);
        }
    }
    std::vector<const Term*> equation_of(draft.symbols.size());
    for (const Term& term : draft.terms) {
        const Symbol& variable = *term.variable;
        const language::Expr& name = term.syntax->name;
        const bool foreign = term.scope != variable.owner;
        if (foreign && is_hidden(variable)) {
            fail_hidden(variable, name.at);
        }
        if (term.syntax->sign != language::Token::assign) {
            continue;
        }
        const auto refuse = [&](const std::string& cause) {
            fail(name.at, fmt::format("{} {}; to add a term, write {} += ...", quote(variable.name),
                                      cause, primed(name.at.text(), name.primes)));
        };
        const Term*& first = equation_of[draft.graph[variable.node].index()];
        if (foreign) {
            refuse("gets its rate from the instance " + quote(variable.owner->name()));
        } else if (const auto port = ports_on.find(&variable);
                   port != ports_on.end() && port->second->definer == term.scope) {
            refuse(fmt::format("gets its rate from {}, which is bound to it",
                               quote(port->second->name)));
        } else if (first != nullptr) {
            refuse(first->syntax == term.syntax ? "gets a rate equation on each pass of the loop"
                                                : "already has a rate equation at " +
                                                      language::position(first->syntax->name.at));
        }
        first = &term;
    }
}

void find_orders(Draft& draft) {
    for (const Term& term : draft.terms) {
        Symbol& root = root_of(*term.variable);
        const language::Expr& name = term.syntax->name;
        if (root.order != 0 && root.order != name.primes) {
            const Term& first =
                *std::find_if(draft.terms.begin(), draft.terms.end(), [&](const Term& other) {
                    return &root_of(*other.variable) == &root;
                });
            fail(name.at, fmt::format("this gives {} a rate of order {}, but {} gives it one of "
                                      "order {}; all must have the same order",
                                      quote(root.name), name.primes,
                                      language::position(first.syntax->name.at), root.order));
        }
        root.order = name.primes;
    }
    for (Symbol& symbol : draft.symbols) {
        if (symbol.variable && root_of(symbol).order + root_of(symbol).least_order == 0 &&
            !root_of(symbol).unknown) {
            const std::string& name = root_of(symbol).name;
            fail(symbol.at, fmt::format("the variable {} has no rate equation; if only events "
                                        "change it, write {}' += 0",
                                        quote(name), name));
        }
    }
}

} // namespace

Symbol& root_of(Symbol& symbol) {
    Symbol* root = &symbol;
    while (root->wire != nullptr) {
        root = root->wire;
    }
    for (Symbol* step = &symbol; step != root;) {
        step = std::exchange(step->wire, root);
    }
    return *root;
}

Symbol& behind(Draft& draft, Symbol& symbol) {
    Symbol* found = &symbol;
    for (std::size_t hops = 0; hops < language::limits::component_depth; ++hops) {
        const bool passes_on = !found->variable && found->kind == Symbol::Kind::bound;
        Symbol* next = passes_on ? draft.symbol_at(found->value) : nullptr;
        if (next == nullptr || next->base != nullptr ||
            (next->kind == Symbol::Kind::constant && !next->declared_input)) {
            break;
        }
        found = next;
    }
    return *found;
}

void connect_wires(Draft& draft) {
    std::vector<Symbol*> ports;
    for (Symbol& symbol : draft.symbols) {
        if (symbol.variable && symbol.kind == Symbol::Kind::bound) {
            ports.push_back(&symbol);
        }
    }
    for (std::size_t k = 0; k < ports.size(); ++k) {
        Symbol& other = wire_port(draft, *ports[k]);
        if (!std::exchange(other.variable, true) && other.kind == Symbol::Kind::bound) {
            ports.push_back(&other);
        }
    }
    for (DraftEvent& event : draft.events) {
        for (std::size_t k = 0; k < event.action.assignments.size(); ++k) {
            Id& target = event.action.assignments[k].target;
            target = assigned_through(draft, *draft.symbol_at(target),
                                      event.syntax->assignments[k].name.at)
                         .node;
        }
    }
}

void list_variables(Draft& draft) {
    check_terms(draft);
    find_orders(draft);
    std::vector<Variable>& variables = draft.system.variables;
    const auto place = [&](Symbol* symbol, bool unknown) {
        if (symbol == nullptr || !symbol->variable || root_of(*symbol).unknown != unknown ||
            std::exchange(root_of(*symbol).placed, true)) {
            return;
        }
        Symbol& root = root_of(*symbol);
        root.state = static_cast<std::uint32_t>(variables.size());
        root.order = std::max<std::uint32_t>({root.order, root.least_order, 1});
        for (std::size_t primes = 0; primes < root.order; ++primes) {
            draft.spend(8 + root.name.size() / 8, root.at);
            const bool highest = primes + 1 == root.order;
            variables.push_back({.name = primed(root.name, primes),
                                 .rate = highest ? none : draft.graph.state(variables.size() + 1),
                                 .role = root.role});
        }
    };
    for (const bool unknown : {false, true}) {
        for (const Entry& entry : draft.entries) {
            place(entry.symbol, unknown);
            place(draft.reactions.empty() ? nullptr : entry.listed, unknown);
        }
        for (Symbol& symbol : draft.symbols) {
            place(&symbol, unknown);
        }
    }
    // In an implicit system, a rate equation is one among the others.
    std::unordered_map<const Symbol*, std::size_t> equation_of;
    for (const Term& term : draft.terms) {
        const Symbol& root = root_of(*term.variable);
        const language::Expr& name = term.syntax->name;
        Id* rate = &variables[root.state + root.order - 1].rate;
        if (draft.system.implicit) {
            const auto [entry, added] = equation_of.emplace(&root, draft.equations.size());
            if (added) {
                const Id left = name.primes < root.order
                                    ? draft.graph.state(root.state + name.primes)
                                    : draft.graph.symbol(slope_bank, root.state + root.order - 1);
                draft.equations.push_back({left, none, term.scope, name.at});
            }
            rate = &draft.equations[entry->second].right;
        }
        const Id sum = *rate == none ? draft.graph.constant(0) : *rate;
        *rate = term.syntax->sign == language::Token::minus_assign
                    ? draft.graph.sub(sum, term.right)
                    : draft.graph.add(sum, term.right);
        if (!term.of_reaction && !draft.reactions.empty() && !draft.system.implicit) {
            variables[root.state + root.order - 1].other_terms = *rate;
        }
    }
}

std::size_t state_of(Symbol& variable, std::size_t primes, Span at) {
    const Symbol& root = root_of(variable);
    if (primes >= root.order) {
        fail(at, root.order == 0
                     ? fmt::format("{} has no rate equation, so it has no derivative",
                                   quote(variable.name))
                     : fmt::format(
                           "the equation for {} is of order {}, so {} is not a variable of its own",
                           quote(root.name), root.order, quote(primed(root.name, primes))));
    }
    return root.state + primes;
}

} // namespace odewire::model
