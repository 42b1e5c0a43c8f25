// The part of `Expansion` for unknowns, general equations, ports and connections.
#include <fmt/format.h>

#include "language/parser.hpp"
#include "model/expansion.hpp"
#include "text/suggest.hpp"

namespace odewire::model {

using language::fail;
using language::quote;

void Expansion::declare_unknown(Symbol& symbol, Variable::Role role, Span at, const Frame& frame) {
    if (symbol.owner != frame.scope || symbol.unknown) {
        fail(at, quote(symbol.name) + " is declared as an unknown already, or belongs to a part");
    }
    if (symbol.kind == Symbol::Kind::bound) {
        fail(symbol.at, fmt::format("{0} is an unknown, so it cannot be bound; write an equation "
                                    "for it, or give its start, as in {1}(0) = 1",
                                    quote(symbol.name), symbol.name));
    }
    if (symbol.read) {
        fail(at, quote(symbol.name) + " is used in an index, so it cannot be an unknown");
    }
    if (symbol.definer != nullptr) {
        draft_.equations.push_back({symbol.node, symbol.value, symbol.definer, symbol.at});
    }
    symbol.kind = Symbol::Kind::free;
    symbol.value = none;
    symbol.definer = nullptr;
    symbol.unknown = symbol.variable = true;
    symbol.role = role;
    draft_.entries.insert(frame.place, {&symbol});
    agenda_.wake(symbol);
}

void Expansion::expand(const language::Equation& equation, const Frame& frame) {
    const Expr& left = equation.left;
    if (left.kind == Expr::Kind::call && !lowering_.is_function(left.operands[0], frame)) {
        fail(left.at, fmt::format("to define a function, write {}",
                                  quote(fmt::format("function {} = ...", left.at.text()))));
    }
    // dp/dz is a quotient only where dp is a name of the model.
    const std::string_view numerator = left.at.text().substr(0, left.at.text().find('/'));
    if (numerator.find_first_of("*+-.[ ") == std::string_view::npos &&
        !names_.has_own(*frame.scope, numerator)) {
        language::refuse_leibniz_lookalike(left);
    }
    Frame inside = frame;
    inside.ties = true;
    const Id lowered = lowering_.lower(left, inside);
    draft_.spend(8, left.at);
    draft_.equations.push_back(
        {lowered, lowering_.lower(equation.right, inside), frame.scope, left.at});
}

/// `exp(y) = x` looks like an initial value, and is one only if a variable has taken that name.
bool Expansion::expand_as_equation(const language::Initial& initial, const Frame& frame) {
    const Expr& name = initial.name;
    if (initial.guess || initial.history || initial.time.kind == Expr::Kind::number ||
        !lowering_.is_function(name, frame) || names_.may_be_variable(*frame.scope, name.stem())) {
        return false;
    }
    const auto [entry, added] = calls_on_the_left_.try_emplace(&initial);
    if (added) {
        const Span at{name.at.file, name.at.begin, initial.time.at.end + 1};
        entry->second = {{.kind = Expr::Kind::call, .at = at, .operands = {name, initial.time}},
                         initial.value};
    }
    expand(entry->second, frame);
    return true;
}

void Expansion::expand(const language::Port& port, const Frame& frame) {
    const language::Body* connector = find_component(*frame.scope, port.connector.text()).first;
    if (connector == nullptr || connector->flows.empty()) {
        std::vector<std::string> known;
        for (const auto& [name, body] : draft_.scopes.front().body->components) {
            if (!body->flows.empty()) {
                known.push_back(name);
            }
        }
        std::string hint = language::standard_import_for(port.connector.text());
        hint = hint.empty() ? text::did_you_mean(port.connector.text(), known) : hint;
        fail(port.connector,
             fmt::format("there is no connector called {}{}", quote(port.connector.text()),
                         hint.empty() ? "; define or import it" : hint));
    }
    with_indices(
        port.name, frame, [this, &port, connector](const Frame& now, std::span<const Id> known) {
            DraftPort made{connector, now.scope, port.name.at,
                           names_.spell(now.scope->prefix, port.name, known)};
            for (const auto* members : {&connector->potentials, &connector->flows}) {
                for (const std::string& member : *members) {
                    Symbol& symbol = names_.mention(made.name + "." + member, made.at, now);
                    declare_unknown(symbol,
                                    members == &connector->flows ? Variable::Role::flow
                                                                 : Variable::Role::potential,
                                    made.at, now);
                    made.members.push_back(symbol.node);
                }
            }
            draft_.ports.push_back(std::move(made));
        });
}

void Expansion::expand(const language::Connection& connection, const Frame& frame) {
    DraftConnection& made =
        draft_.connections.emplace_back(DraftConnection{&connection, frame.scope});
    made.ports.resize(connection.ports.size());
    for (std::size_t k = 0; k < made.ports.size(); ++k) {
        const Expr& name = connection.ports[k];
        draft_.spend(8, name.at);
        with_indices(
            name, frame,
            [this, &name, &spelt = made.ports[k]](const Frame& now, std::span<const Id> known) {
                spelt = names_.spell(now.scope->prefix, name, known);
            });
    }
}

} // namespace odewire::model
