// A model partly flattened. Every name, in whichever instance, is one symbol under its full dotted
// spelling, and a placeholder in the graph until all statements have been read.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <memory_resource>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/graph.hpp"
#include "language/syntax.hpp"
#include "model/flatten.hpp"
#include "model/system.hpp"

namespace odewire::model {

using graph::Id;
using graph::none;
using language::Span;

/// One instance of a component, or the top level.
struct Scope {
    const language::Body* body = nullptr;
    const Scope* parent = nullptr;
    const Scope* lexical = nullptr; ///< Where the component was defined: its functions are seen.
    std::string prefix{};           ///< "meadow.births.", or empty at the top.
    std::size_t depth = 0;
    Span at{};
    // Found out while its statements are read. What such a list leaves out is hidden.
    mutable bool lists_variables = false;
    mutable bool lists_outputs = false;

    std::string_view name() const { return std::string_view(prefix).substr(0, prefix.size() - 1); }
};

struct Symbol {
    enum class Kind : std::uint8_t {
        free,       ///< No definition.
        constant,   ///< Defined without naming anything.
        formula,    ///< Defined in terms of other names.
        bound,      ///< A port that the parent has bound.
        derivative, ///< x', of `base`.
        start,      ///< x(0) or x'(0), of `base`.
        pending,    ///< Nameless: part of an expression that had to wait for an index.
    };

    std::string name;
    Id node = none;
    Id value = none;
    Id setting = none; ///< What the run puts in place of `value`.
    Kind kind = Kind::free;
    std::uint8_t primes = 0;
    bool declared_input = false;
    bool global = false;
    bool listed_output = false;
    bool listed_variable = false;
    bool variable = false;
    bool unknown = false; ///< It is a variable too.
    Variable::Role role = Variable::Role::variable;
    std::uint8_t least_order = 0; ///< What general equations ask of a variable.
    bool spare =
        false; ///< Bound to a port that a dropped branch or an empty loop may leave unread.
    bool assigned = false;   ///< By an event.
    bool read = false;       ///< While building, so it is too late to change its value.
    bool used = false;       ///< Some expression names it.
    bool structural = false; ///< Its value has shaped the system.

    Symbol* base = nullptr;
    Symbol* wire = nullptr;         ///< The variable that a bound variable port is one with.
    const Scope* owner = nullptr;   ///< The innermost that names it. Null if only settings do.
    const Scope* definer = nullptr; ///< The one whose definition or binding holds.
    Span at{};                      ///< That definition, or else the owner's first mention.
    Span outside{};                 ///< A mention from outside the owner.

    std::uint32_t order = 0; ///< Of a variable that is not wired: its number of states,
    std::uint32_t state = 0; ///< and the first of them.
    bool placed = false;     ///< It is in the system's lists.

    bool is_input() const;
    bool is_output() const;
};

/// Finds symbols by name. A large model spends its time here waiting for memory, so the slots are
/// flat and hold their hashes.
class SymbolIndex {
public:
    Symbol* find(std::string_view name) const;
    void add(Symbol& symbol);

private:
    struct Slot {
        std::size_t hash = 0;
        Symbol* symbol = nullptr;
    };

    void place(Slot slot);

    std::vector<Slot> slots_ = std::vector<Slot>(64); // Open addressing, at most half full.
    std::size_t size_ = 0;
};

/// A rate equation, or a term of one.
struct Term {
    Symbol* variable;
    const Scope* scope;
    const language::Rate* syntax;
    Id left = none; ///< Until an equation with more than a derivative on its left is solved.
    Id right = none;
    bool of_reaction = false; ///< These come after all others.
};

/// An initial value, or a use of one if `value` is `none`.
struct Start {
    Symbol* variable;
    std::uint8_t primes;
    const Scope* scope; ///< Null for a setting.
    Span at;
    Id time = none;
    Id value = none;
    bool guess = false;

    std::string name() const;
};

/// `x(...)` with more than a number in it: a past value or an initial one.
struct Recall {
    Start use;
    Span whole;
    Symbol* result;  ///< Pending. Until it is told which, its value is the time.
    bool is_present; ///< It is written `x(t)`.
};

struct DraftEquation {
    Id left;
    Id right;
    const Scope* scope;
    Span at;
    bool is_connection = false;
};

struct DraftPort {
    const language::Body* connector;
    const Scope* scope;
    Span at;
    std::string name;
    std::vector<Id> members{}; ///< The potentials, then the flows.
};

struct DraftConnection {
    const language::Connection* syntax;
    const Scope* scope;
    std::vector<std::string> ports{};
};

struct DraftEvent {
    const language::Event* syntax;
    std::string name;
    graph::Event action{};  ///< Its targets are placeholders.
    std::string instance{}; ///< These three are as in `Event`.
    std::string schedule{};
    bool continues = false;
};

struct DraftReaction {
    struct Species {
        Symbol* symbol = nullptr;
        double count = 0;
        const language::Rate* term = nullptr; ///< `A' += ...`, for messages about its term.
    };

    const Scope* scope;
    Reaction made; ///< All but its sides.
    std::vector<Species> reactants{};
    std::vector<Species> products{};
};

/// The order of the text, which work that had to wait must keep. An empty entry holds a place.
struct Entry {
    Symbol* symbol = nullptr;
    DraftEvent* event = nullptr;
    Symbol* listed = nullptr; ///< On a `variable` line, which places it if there are reactions.
};
using Place = std::pmr::list<Entry>::iterator;

/// A loop's index or a function's argument, in a list that shares its tail.
struct Local {
    std::string_view name;
    Id value;
    std::shared_ptr<const Local> outer;
};

/// All that gives an expression its meaning.
struct Frame {
    const Scope* scope = nullptr;
    Place place{}; ///< Entries go in before it.
    std::shared_ptr<const Local> locals{};
    const language::Function* function = nullptr; ///< The one whose value is being read,
    std::size_t calls = 0;                        ///< and how deep that is.
    const Symbol* unknown = nullptr;              ///< The derivative being solved for.
    bool ties = false; ///< In a general equation, whose derivatives make variables.
    bool in_setting = false;
    bool guarded = false; ///< In a branch that a run may never take.

    Frame with(std::string_view name, Id value) const;
    /// What tells this pass of a loop or this instance from the others: "in cell[3], i = 3".
    std::string instance(const graph::Graph& graph) const;
};

/// Stands for the derivative being solved for, by the number of its symbol.
constexpr graph::Bank unknown_bank = graph::Bank::work;
/// Symbol i stands for the initial value of variable i.
constexpr graph::Bank start_bank = graph::Bank::result;

struct Draft {
    Draft(System& target, const language::Body& top, const Limits& bounds);

    /// The symbol of that full name, made if it is new.
    Symbol& symbol(std::string_view name, Span at);
    /// The derivative or the initial value of a symbol.
    Symbol& derived(Symbol& base, Symbol::Kind kind, std::uint8_t primes, Span at);
    Symbol& pending(Span at);
    /// The symbol that an expression is, once its indices are known; or null.
    Symbol* symbol_at(Id node);

    /// Counts work against the limits. A step is about one operation, or 16 bytes kept.
    void spend(std::size_t steps, Span at);

    /// The names of a scope and of those within it, as it spells them.
    std::vector<std::string> names_in(const Scope& scope) const;

    System& system;
    graph::Graph& graph;
    Limits limits;
    std::size_t steps_spent = 0;

    std::pmr::monotonic_buffer_resource arena;
    std::deque<Scope> scopes; ///< The top level first.
    std::unordered_map<std::string_view, const Scope*> instances;
    std::pmr::deque<Symbol> symbols{&arena};
    SymbolIndex by_name;
    std::vector<Term> terms;
    std::vector<Start> starts;
    std::vector<Start> histories;
    std::vector<Recall> recalls;
    std::vector<DraftEquation> equations;
    /// Second definitions. They are mistakes, unless the name turns out to be an unknown.
    std::vector<std::pair<Symbol*, DraftEquation>> repeats;
    std::deque<DraftPort> ports;
    std::deque<DraftConnection> connections;
    std::deque<DraftEvent> events;
    std::deque<DraftReaction> reactions;
    std::pmr::list<Entry> entries{&arena};
};

/// "a -> b -> a", cut short if it is long.
std::string cycle_text(const std::vector<std::string>& names);
[[noreturn]] void fail_cycle(const std::vector<std::string>& names, Span at);
[[noreturn]] void fail_cycle(const std::vector<const Symbol*>& symbols);

/// Without comments and line breaks.
std::string on_one_line(std::string_view text);

/// "x" with two primes is "x''".
std::string primed(std::string_view name, std::size_t primes);

} // namespace odewire::model
