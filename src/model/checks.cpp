// Mistakes that show only once every statement has been read.
#include <algorithm>

#include <fmt/format.h>

#include "model/lowering.hpp"
#include "model/passes.hpp"
#include "odewire/error.hpp"
#include "text/suggest.hpp"

namespace odewire::model {
namespace {

using language::fail;
using language::quote;

std::string_view local_name(const Symbol& symbol) {
    return std::string_view(symbol.name)
        .substr(symbol.owner != nullptr ? symbol.owner->prefix.size() : 0);
}

std::vector<std::string> names_where(const Draft& draft, bool (*wanted)(const Symbol&)) {
    std::vector<std::string> names;
    for (const Symbol& symbol : draft.symbols) {
        if (symbol.owner != nullptr && wanted(symbol)) {
            names.push_back(symbol.name);
        }
    }
    return names;
}

/// A dotted name that reaches into an instance must be one that the instance itself uses.
void check_port_exists(const Draft& draft, const Symbol& symbol) {
    const std::string_view name = symbol.name;
    if (draft.instances.contains(name)) {
        fail(symbol.at,
             fmt::format("{} is an instance, so it has no value; read one of its ports, as in {}.x",
                         quote(name), name));
    }
    for (std::size_t dot = name.rfind('.');
         dot != std::string_view::npos && dot >= symbol.owner->prefix.size();
         dot = name.rfind('.', dot - 1)) {
        const auto found = draft.instances.find(name.substr(0, dot));
        if (found == draft.instances.end()) {
            continue;
        }
        const Scope& instance = *found->second;
        const std::string_view port = name.substr(dot + 1);
        const std::vector<std::string> ports = draft.names_in(instance);
        std::string hint = text::did_you_mean(port, ports);
        if (const Symbol* outer = draft.by_name.find(port); outer != nullptr && outer->global) {
            hint = fmt::format(
                "; to bind it in place of the global, add 'input {}' to the component", port);
        }
        if (hint.empty() && !ports.empty() && ports.size() <= 12) {
            hint = "; it has " + ports[0];
            for (const std::string& other : std::span(ports).subspan(1)) {
                hint += ", " + other;
            }
        }
        fail(symbol.at, fmt::format("the component {} has no port {}{}", quote(instance.body->name),
                                    quote(port), hint));
    }
}

[[noreturn]] void fail_undefined_element(const Draft& draft, const Symbol& symbol) {
    const std::string stem = symbol.name.substr(0, symbol.name.rfind('[') + 1);
    const std::vector<std::string> defined =
        names_where(draft, [](const Symbol& s) { return s.variable || s.definer != nullptr; });
    const auto is_sibling = [&](const std::string& name) { return name.starts_with(stem); };
    const bool has_siblings = std::any_of(defined.begin(), defined.end(), is_sibling);
    const std::string hint = has_siblings ? "" : text::did_you_mean(symbol.name, defined);
    fail(
        symbol.at,
        fmt::format("nothing defines {}{}", quote(symbol.name),
                    hint.empty()
                        ? fmt::format("; check the index's range, or give it a value, as in {} = 0",
                                      local_name(symbol))
                        : hint));
}

void check_setting(const Draft& draft, const Symbol& symbol) {
    if (symbol.owner != nullptr && symbol.is_input()) {
        return;
    }
    std::string cause;
    if (symbol.owner == nullptr) {
        std::vector<std::string> known =
            names_where(draft, [](const Symbol& s) { return s.is_input(); });
        for (const auto& table : draft.scopes.front().body->tables) {
            known.push_back(table.first);
        }
        cause = "the model has no input of that name" + text::did_you_mean(symbol.name, known);
    } else if (symbol.variable) {
        cause =
            fmt::format("it is a variable; set its initial value, {}", quote(symbol.name + "(0)"));
    } else if (std::ranges::count(draft.system.noises, symbol.name) > 0) {
        cause = "it is a noise; multiply it by an input, and set that";
    } else if (symbol.kind == Symbol::Kind::bound) {
        cause = fmt::format("it is bound at {}; bind it to an input, and set that",
                            language::position(symbol.at));
    } else {
        cause = fmt::format("it is an output, which follows its formula; set what it is made of, "
                            "or write 'input' before its definition at {}",
                            language::position(symbol.at));
    }
    throw ModelError(fmt::format("cannot set {}: {}", quote(symbol.name), cause));
}

void check_start(const Draft& draft, const Start& start) {
    const Symbol& base = *start.variable;
    if (base.variable) {
        return;
    }
    if (start.scope != nullptr && std::ranges::count(draft.system.noises, base.name) > 0) {
        fail(start.at, fmt::format("{} is a noise, which has no value at an instant; for the "
                                   "Brownian motion that it drives, write B' = {} and B(0) = 0",
                                   quote(base.name), start.at.text()));
    }
    const std::vector<std::string> variables =
        names_where(draft, [](const Symbol& s) { return s.variable; });
    std::string hint = text::did_you_mean(base.name, variables);
    if (start.scope == nullptr) {
        throw ModelError(fmt::format("cannot set {}: the model has no variable called {}{}",
                                     quote(start.name()), quote(base.name), hint));
    }
    const bool at_number = draft.graph.is_constant(start.time);
    if (start.value == none && !(draft.graph.is_constant(start.time, 0) && !hint.empty())) {
        fail_unknown_function(start.at, *start.scope, base.value != none || base.declared_input);
    }
    if (start.primes > 0 && !at_number) {
        fail(start.at, fmt::format("write a variable without its time, as in {} = -{}",
                                   primed(start.at.text(), start.primes), start.at.text()));
    }
    if (draft.by_name.find(base.name + "[1]") != nullptr) {
        hint = fmt::format("; give each element its own, as in {}[i](0) = ...", start.at.text());
    } else if (hint.empty()) {
        hint = at_number ? fmt::format("; write {}' = ... to give it one", start.at.text())
                         : fmt::format("; to define a function, write 'function' before {}, and "
                                       "write a variable without its time, as in x' = -x",
                                       quote(start.at.text()));
    }
    fail(start.at, fmt::format("{} has no rate equation, so it has no initial value{}",
                               quote(base.name), hint));
}

void check_variable_is_undefined(const Draft& draft, const Symbol& symbol) {
    if (!symbol.declared_input &&
        (symbol.kind == Symbol::Kind::free || symbol.kind == Symbol::Kind::bound)) {
        return;
    }
    const auto term = std::find_if(draft.terms.begin(), draft.terms.end(),
                                   [&](const Term& t) { return t.variable == &symbol; });
    const std::string reason =
        term == draft.terms.end()
            ? "is a variable"
            : "has a rate equation at " + language::position(term->syntax->name.at);
    fail(symbol.at,
         fmt::format("{} {}, so it cannot be {} too; for its initial value, write {}(0) = ...",
                     quote(symbol.name), reason, symbol.declared_input ? "an input" : "defined",
                     symbol.at.text()));
}

void check_symbol(const Draft& draft, const Symbol& symbol) {
    if (symbol.setting != none) {
        check_setting(draft, symbol);
    }
    if (symbol.owner == nullptr) {
        if (symbol.name.ends_with(']')) {
            fail_undefined_element(draft, symbol);
        }
        fail(symbol.at,
             fmt::format("the model has no name {}{}", quote(symbol.name),
                         text::did_you_mean(symbol.name, draft.names_in(draft.scopes.front()))));
    }
    if (!draft.instances.empty() && !symbol.spare) {
        check_port_exists(draft, symbol);
    }
    if (symbol.variable) {
        check_variable_is_undefined(draft, symbol);
    } else if (symbol.listed_output && symbol.kind != Symbol::Kind::constant &&
               symbol.kind != Symbol::Kind::formula && !symbol.declared_input) {
        fail(symbol.at,
             quote(symbol.name) + " is listed as an output, but its component does not define it");
    } else if (symbol.kind == Symbol::Kind::free && !symbol.declared_input) {
        const std::string_view name = local_name(symbol);
        const auto& tables = draft.scopes.front().body->tables;
        if (name.find('[') != std::string_view::npos && symbol.setting == none) {
            fail_undefined_element(draft, symbol);
        }
        if (!tables.empty() && tables.contains(name.substr(0, name.rfind('.')))) {
            const std::string_view table = name.substr(0, name.rfind('.'));
            fail(symbol.at,
                 tables.find(table)->second.kind == language::TableFile::Kind::array
                     ? fmt::format("{0} is an array; read one of its elements, as in {0}[i]", table)
                     : fmt::format(
                           "a table's column is called like a function, as in {0}({1}){2}, or "
                           "read row by row in an event 'at {3}:'",
                           name, draft.system.time_name,
                           name == table
                               ? fmt::format(" if it is the only one and otherwise {}.NAME({})",
                                             name, draft.system.time_name)
                               : "",
                           table));
        }
    } else if (symbol.is_output() && symbol.outside.file != nullptr &&
               symbol.definer == symbol.owner && symbol.owner->lists_outputs &&
               !symbol.listed_output) {
        fail(symbol.outside,
             fmt::format("{} is hidden; to expose it, add 'output {}' to the component {}",
                         quote(symbol.name), local_name(symbol), quote(symbol.owner->body->name)));
    }
}

} // namespace

std::string advice_on_unset(const Draft& draft, const Symbol& input) {
    const std::string name(local_name(input));
    const Scope& scope = *input.owner;
    if (name == "d" + draft.system.time_name) {
        return ": on a right side, write a derivative with a prime";
    }
    if (name == "time") {
        return ": the time is called " + draft.system.time_name;
    }
    if (find_component(scope, name).first != nullptr) {
        return fmt::format(": for an instance of the component, write {}()", name);
    }
    if (draft.by_name.find(input.name + "[1]") != nullptr) {
        return fmt::format(": for one of its elements, write {}[i]", name);
    }
    if (scope.parent != nullptr && draft.by_name.find(scope.parent->prefix + name) != nullptr) {
        return fmt::format(": to pass in the parent's {0}, write {1}({0} = {0})", name,
                           scope.body->name);
    }
    return "";
}

void check_names(const Draft& draft) {
    // `f(x) = ...` explains a mistake better than the uses of `f` do.
    for (const bool defining : {true, false}) {
        for (const Start& start : draft.starts) {
            if ((start.value != none) == defining) {
                check_start(draft, start);
            }
        }
    }
    for (const Symbol& symbol : draft.symbols) {
        if (symbol.kind <= Symbol::Kind::bound) {
            check_symbol(draft, symbol);
        }
    }
}

} // namespace odewire::model
