#include "model/names.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include <fmt/format.h>

#include "text/number.hpp"

namespace odewire::model {
namespace {

using language::fail;
using language::quote;

std::string_view time_name_of(const Scope& scope) {
    return scope.body->time ? std::string_view(scope.body->time->name) : "";
}

/// Finds each name that statements read, up to its indices, and whether it has any.
class StemCollector {
public:
    explicit StemCollector(std::set<std::pair<std::string_view, bool>>& stems) : stems_(stems) {}

    void operator()(const language::Statement& statement) { std::visit(*this, statement.content); }
    void operator()(const language::Definition& it) { all(it.value); }
    void operator()(const language::Rate& it) { all(it.left, it.right); }
    void operator()(const language::Equation& it) { all(it.left, it.right); }
    void operator()(const language::Port&) {}
    void operator()(const language::Connection&) {}
    void operator()(const language::Initial& it) { all(it.time, it.value); }
    void operator()(const language::Instance& it) { all(it.bindings); }
    void operator()(const language::Assignment& it) { all(it.value); }
    void operator()(const language::Event& it) {
        all(it.triggers, it.first, it.last, it.assignments);
    }
    void operator()(const language::Reaction& it) {
        all(it.reactants, it.products, it.forward, it.backward);
    }
    void operator()(const language::Participant& it) { all(it.name, it.count); }
    void operator()(const language::Loop& it) {
        all(it.range->first, it.range->last, it.range->filter, it.body);
    }
    void operator()(const language::Expr& it) {
        if (it.kind == language::Expr::Kind::name) {
            stems_.emplace(it.stem(), it.indexed);
        }
        all(it.operands);
    }
    template <class Item> void operator()(const std::optional<Item>& item) {
        if (item) {
            all(*item);
        }
    }
    template <class Item> void operator()(const std::vector<Item>& items) {
        for (const Item& item : items) {
            all(item);
        }
    }

private:
    template <class... Items> void all(const Items&... items) { ((*this)(items), ...); }

    std::set<std::pair<std::string_view, bool>>& stems_;
};

} // namespace

bool Names::reads_port(const Scope& scope, std::string_view stem, bool indexed) {
    const auto [entry, added] = stems_read_.try_emplace(scope.body);
    if (added) {
        StemCollector collect(entry->second);
        collect(scope.body->statements);
    }
    const bool predefined =
        is_time(scope, stem) || stem == "pi" || home_of_global(scope, stem) != nullptr;
    return entry->second.contains({stem, indexed}) &&
           (!predefined || outline(scope).own.contains(stem));
}

void Names::Outline::add(const std::vector<language::Statement>& statements) {
    for (const language::Statement& statement : statements) {
        if (const auto* definition = std::get_if<language::Definition>(&statement.content)) {
            own.insert(definition->name.stem());
            if (definition->keyword == language::Definition::Keyword::global) {
                globals.insert(definition->name.stem());
            } else if (definition->keyword == language::Definition::Keyword::unknown) {
                rates.insert(definition->name.stem());
            } else if (definition->keyword == language::Definition::Keyword::variable) {
                passed.insert(definition->name.stem());
            }
        } else if (const auto* equation = std::get_if<language::Equation>(&statement.content)) {
            add_derivatives(equation->left);
            add_derivatives(equation->right);
        } else if (const auto* instance = std::get_if<language::Instance>(&statement.content)) {
            for (const language::Assignment& binding : instance->bindings) {
                passed.insert(binding.value.at.text());
            }
        } else if (const auto* rate = std::get_if<language::Rate>(&statement.content)) {
            own.insert(rate->name.stem());
            rates.insert(rate->name.stem());
        } else if (const auto* reaction = std::get_if<language::Reaction>(&statement.content)) {
            for (const auto* side : {&reaction->reactants, &reaction->products}) {
                for (const language::Participant& species : *side) {
                    rates.insert(species.name.stem());
                }
            }
        } else if (const auto* loop = std::get_if<language::Loop>(&statement.content)) {
            add(loop->body);
        }
    }
}

void Names::Outline::add_derivatives(const language::Expr& expr) {
    if (expr.primes > 0) {
        rates.insert(expr.stem());
    }
    for (const language::Expr& operand : expr.operands) {
        add_derivatives(operand);
    }
}

const Names::Outline& Names::outline(const Scope& scope) {
    const auto [entry, added] = outlines_.try_emplace(scope.body);
    if (added) {
        entry->second.add(scope.body->statements);
    }
    return entry->second;
}

/// A component knows time as t and by the name that its file gives it, unless it has its own use
/// for either.
bool Names::is_time(const Scope& scope, std::string_view name) {
    if (!time_name_of(scope).empty()) {
        return name == time_name_of(scope);
    }
    for (const Scope* outer = scope.lexical; outer != nullptr; outer = outer->lexical) {
        if (const std::string_view renamed = time_name_of(*outer); !renamed.empty()) {
            return (name == renamed || name == "t") && !outline(scope).own.contains(name);
        }
    }
    return name == "t";
}

const Scope* Names::home_of_global(const Scope& scope, std::string_view stem) {
    for (const Scope* outer = scope.lexical; outer != nullptr; outer = outer->lexical) {
        if (outline(*outer).globals.contains(stem)) {
            return outline(scope).own.contains(stem) ? nullptr : outer;
        }
    }
    return nullptr;
}

Id Names::predefined(std::string_view name, const Frame& frame) {
    for (const Local* local = frame.locals.get(); local != nullptr; local = local->outer.get()) {
        ++draft_.steps_spent;
        if (local->name == name) {
            return local->value;
        }
    }
    const Scope& scope = *frame.scope;
    const bool imported = frame.function != nullptr && frame.function->imported;
    if (is_time(scope, name) || (imported && name == "t")) {
        return draft_.graph.time();
    }
    if ((name == "pi" || name == "π") && home_of_global(scope, name) == nullptr &&
        (imported || !outline(scope).own.contains(name))) {
        return draft_.graph.constant(std::numbers::pi);
    }
    return none;
}

Symbol& Names::lookup(const language::Expr& name, std::span<const Id> indices, const Frame& frame) {
    if (const Scope* home = home_of_global(*frame.scope, name.stem())) {
        return draft_.symbol(spell(home->prefix, name, indices), name.at);
    }
    if (frame.function != nullptr && frame.function->imported &&
        !outline(*frame.scope).globals.contains(name.stem())) {
        fail(name.at,
             fmt::format("{} is not an argument of {}, nor a global of the model that imports it",
                         quote(name.stem()), quote(frame.function->at.text())));
    }
    return mention(spell(frame.scope->prefix, name, indices), name.at, frame);
}

Symbol& Names::target(const language::Expr& name, std::span<const Id> indices, const Frame& frame) {
    if (name.operands.empty() && predefined(name.stem(), frame) != none) {
        fail(name.at, quote(name.stem()) +
                          (is_time(*frame.scope, name.stem())
                               ? " is the time; choose another name, or rename the time, as in "
                                 "'time x from 0 to 1'"
                               : " is a loop's index or a constant here; choose another name"));
    }
    return lookup(name, indices, frame);
}

Symbol& Names::mention(std::string_view full_name, Span at, const Frame& frame) {
    Symbol& symbol = draft_.symbol(full_name, at);
    if (frame.in_setting || symbol.owner == frame.scope) {
        return symbol;
    }
    if (symbol.owner != nullptr && symbol.owner->depth >= frame.scope->depth) {
        symbol.outside = at;
        return symbol;
    }
    if (symbol.owner != nullptr) {
        symbol.outside = symbol.at;
    }
    symbol.owner = frame.scope;
    if (symbol.definer == nullptr) {
        symbol.at = at;
    }
    return symbol;
}

std::ptrdiff_t Names::whole_number(Id constant, Span at) const {
    constexpr double largest = 1e15;
    constexpr double rounding = 1e-14; // As in 0.3/0.1.
    const double value = draft_.graph[constant].value();
    const double nearest = std::round(value);
    if (!(std::abs(value) <= largest)) {
        fail(at,
             fmt::format("an index must lie within ±1e15, but this is {}", text::shortest(value)));
    }
    if (std::abs(value - nearest) > std::min(rounding * std::abs(nearest), 1e-6)) {
        fail(at, fmt::format(
                     "an index must be a whole number, but this is {}; round it with floor or ceil",
                     text::shortest(value)));
    }
    return static_cast<std::ptrdiff_t>(nearest);
}

const std::string& Names::spell(std::string_view prefix, const language::Expr& name,
                                std::span<const Id> indices) {
    spelling_ = prefix;
    if (name.operands.empty()) {
        return spelling_ += name.at.text();
    }
    auto index = indices.begin();
    for (const language::Expr& part : name.operands) {
        spelling_ += part.at.text();
        char separator = '[';
        for (const language::Expr& written : part.operands) {
            spelling_ += std::exchange(separator, ',');
            spelling_ += std::to_string(whole_number(*index++, written.at));
        }
        spelling_ += part.operands.empty() ? "" : "]";
    }
    return spelling_;
}

} // namespace odewire::model
