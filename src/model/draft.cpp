#include "model/draft.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace odewire::model {

using language::fail;

bool Symbol::is_input() const {
    if (variable || kind >= Kind::bound) {
        return false;
    }
    return kind == Kind::free || declared_input || (kind == Kind::constant && !listed_output);
}

bool Symbol::is_output() const {
    return (kind == Kind::constant || kind == Kind::formula) && !variable && !is_input();
}

Symbol* SymbolIndex::find(std::string_view name) const {
    const std::size_t hash = std::hash<std::string_view>{}(name);
    for (std::size_t k = hash;; ++k) {
        const Slot& slot = slots_[k & (slots_.size() - 1)];
        if (slot.symbol == nullptr || (slot.hash == hash && slot.symbol->name == name)) {
            return slot.symbol;
        }
    }
}

void SymbolIndex::add(Symbol& symbol) {
    if (2 * ++size_ > slots_.size()) {
        for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
            if (slot.symbol != nullptr) {
                place(slot);
            }
        }
    }
    place({std::hash<std::string_view>{}(symbol.name), &symbol});
}

void SymbolIndex::place(Slot slot) {
    std::size_t k = slot.hash;
    while (slots_[k & (slots_.size() - 1)].symbol != nullptr) {
        ++k;
    }
    slots_[k & (slots_.size() - 1)] = slot;
}

std::string Start::name() const {
    return primed(variable->name, primes) + "(0)";
}

Frame Frame::with(std::string_view name, Id value) const {
    Frame inner = *this;
    inner.locals = std::make_shared<const Local>(Local{name, value, locals});
    return inner;
}

std::string Frame::instance(const graph::Graph& graph) const {
    std::string context;
    for (const Local* local = locals.get(); local != nullptr; local = local->outer.get()) {
        context.insert(0, fmt::format(", {} = {:.0f}", local->name, graph[local->value].value()));
    }
    if (scope->depth > 0) {
        context.insert(0, fmt::format(", in {}", scope->name()));
    }
    return context.empty() ? context : context.substr(2);
}

Draft::Draft(System& target, const language::Body& top, const Limits& bounds)
    : system(target), graph(target.graph), limits(bounds) {
    scopes.push_back({.body = &top, .at = top.at});
}

Symbol& Draft::pending(Span at) {
    if (symbols.size() >= limits.names) {
        fail(at, fmt::format("the model expands beyond the limit of {} names", limits.names));
    }
    Symbol& made = symbols.emplace_back();
    made.node = graph.symbol(graph::Bank::name, symbols.size() - 1);
    made.kind = Symbol::Kind::pending;
    made.at = at;
    return made;
}

Symbol& Draft::symbol(std::string_view name, Span at) {
    spend(1 + name.size() / 8, at);
    if (Symbol* found = by_name.find(name)) {
        return *found;
    }
    Symbol& made = pending(at);
    made.kind = Symbol::Kind::free;
    made.name = name;
    by_name.add(made);
    return made;
}

Symbol& Draft::derived(Symbol& base, Symbol::Kind kind, std::uint8_t primes, Span at) {
    Symbol& found =
        symbol(primed(base.name, primes) + (kind == Symbol::Kind::start ? "(0)" : ""), at);
    found.kind = kind;
    found.base = &base;
    found.primes = primes;
    return found;
}

Symbol* Draft::symbol_at(Id node) {
    while (node != none && graph[node].op == graph::Op::symbol &&
           graph[node].bank() == graph::Bank::name) {
        Symbol& found = symbols[graph[node].index()];
        if (found.kind != Symbol::Kind::pending || found.base != nullptr) {
            return &found;
        }
        node = found.value;
    }
    return nullptr;
}

void Draft::spend(std::size_t steps, Span at) {
    steps_spent += steps;
    if (steps_spent > limits.steps || graph.size() > limits.nodes) {
        fail(at, fmt::format(
                     "the model's loops, components and functions expand beyond the limit of {}",
                     steps_spent > limits.steps ? fmt::format("{} steps", limits.steps)
                                                : fmt::format("{} operations", limits.nodes)));
    }
}

std::vector<std::string> Draft::names_in(const Scope& scope) const {
    std::vector<std::string> names;
    for (const Symbol& symbol : symbols) {
        if (symbol.owner != nullptr && symbol.owner->depth >= scope.depth &&
            symbol.name.starts_with(scope.prefix)) {
            names.push_back(symbol.name.substr(scope.prefix.size()));
        }
    }
    return names;
}

std::string cycle_text(const std::vector<std::string>& names) {
    constexpr std::size_t most_shown = 20;
    std::string path;
    for (std::size_t i = 0; i < std::min(names.size(), most_shown); ++i) {
        path += names[i] + " -> ";
    }
    if (names.size() > most_shown) {
        path += fmt::format("({} more) -> ", names.size() - most_shown);
    }
    return path + names.front();
}

void fail_cycle(const std::vector<std::string>& names, Span at) {
    fail(at, fmt::format("{} is defined in terms of itself: {}; solve for one of these, or give it "
                         "a rate equation",
                         language::quote(names.front()), cycle_text(names)));
}

void fail_cycle(const std::vector<const Symbol*>& symbols) {
    std::vector<std::string> names;
    Span at;
    for (const Symbol* symbol : symbols) {
        if (symbol->kind != Symbol::Kind::pending) {
            at = names.empty() ? symbol->at : at;
            names.push_back(symbol->name);
        }
    }
    fail_cycle(names, at);
}

std::string on_one_line(std::string_view text) {
    std::string line;
    for (bool comment = false; const char c : text) {
        comment = c == '#' || (comment && c != '\n' && c != '\r');
        const bool blank = comment || static_cast<unsigned char>(c) <= ' ';
        if (!blank || !line.ends_with(' ')) {
            line += blank ? ' ' : c;
        }
    }
    return line;
}

std::string primed(std::string_view name, std::size_t primes) {
    return std::string(name).append(primes, '\'');
}

} // namespace odewire::model
