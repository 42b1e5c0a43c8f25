// The syntax tree. Runs of one operator are flat lists, so its depth is that of the brackets.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "graph/graph.hpp"
#include "language/file.hpp"
#include "language/lexer.hpp"

namespace odewire::language {

struct Expr {
    enum class Kind : std::uint8_t {
        number,
        name,        ///< Spelt by `at`, unless it has indices: then by its operands, all parts.
        part,        ///< Spelt by `at`, with its indices as operands: "cell[i]", ".v".
        call,        ///< A name, then the arguments.
        list,        ///< The elements.
        negation,    ///< One operand.
        logical_not, ///< One operand.
        arithmetic,  ///< Operands, combined from the left by their `join`.
        comparison,  ///< Operands, each compared with the one before by its `join`.
        conjunction, ///< Operands joined by `and`.
        disjunction, ///< Operands joined by `or`.
        conditional, ///< Condition, value, condition, value, ..., and the value otherwise.
        sum,         ///< The index's name, its first and last values, and the term.
    };

    Kind kind = Kind::number;
    Token join = Token::plus;
    std::uint8_t primes = 0; ///< Of a name, whose `at` ends before them.
    bool indexed = false;    ///< It holds an index or a sum.
    Span at{};
    double number = 0;
    std::vector<Expr> operands{};

    /// A name up to its first index.
    std::string_view stem() const { return (operands.empty() ? at : operands[0].at).text(); }
};

/// `a = 1`, or one item of a line such as `input a = 1, b`.
struct Definition {
    enum class Keyword : std::uint8_t { none, input, output, variable, global, unknown, noise };

    Keyword keyword = Keyword::none;
    Expr name;
    std::optional<Expr> value{};
};

struct Rate {
    Expr name;                  ///< Its primes are the equation's order.
    Token sign = Token::assign; ///< Or `plus_assign` or `minus_assign`.
    std::optional<Expr> left{}; ///< Present if the equation has yet to be solved for `name`.
    Expr right{};
};

struct Initial {
    Expr name;
    Expr time;
    Expr value;
    bool history = false; ///< `history name = value`, which has no time.
    bool guess = false;
};

/// One that is not for the derivative of any one variable.
struct Equation {
    Expr left;
    Expr right;
};

struct Port {
    Expr name;
    Span connector;
};

struct Connection {
    std::vector<Expr> ports;
};

/// `name = value`, for a port or in an event.
struct Assignment {
    Expr name;
    Expr value;
};

struct Body;

struct Instance {
    Expr name;
    Span component;
    std::vector<Assignment> bindings{};
    std::shared_ptr<const Body> body{}; ///< If null, `component` is looked up.
};

struct Event {
    enum class Kind : std::uint8_t { when, every, at };

    Kind kind = Kind::when;
    bool stops = false;
    Span title{};
    std::vector<Expr> triggers{}; ///< The condition, the period, or the times.
    std::optional<Expr> first{};
    std::optional<Expr> last{};
    std::vector<Assignment> assignments{};
};

/// `2*A`, on one side of a reaction.
struct Participant {
    Expr name;
    Expr count;
};

struct Reaction {
    Span title; ///< Its sides and its arrow.
    std::vector<Participant> reactants{};
    std::vector<Participant> products{};
    bool mass_action = true; ///< Or else `forward` is the whole rate.
    Expr forward{};
    std::optional<Expr> backward{};
};

struct Range {
    Expr index;
    Expr first;
    Expr last;
    std::optional<Expr> filter{};
};

struct Statement;

struct Loop {
    std::shared_ptr<const Range> range;
    std::vector<Statement> body;
};

struct Statement {
    std::variant<Definition, Rate, Equation, Port, Connection, Initial, Instance, Event, Reaction,
                 Loop>
        content;
};

struct Function {
    Span at;
    std::vector<Span> parameters{};
    Expr value{};
    std::shared_ptr<const graph::External> external{}; ///< In place of the two above.
    bool imported = false; ///< It sees the globals, but no other name of the importing model.
};

/// A `table` or an `array` line.
struct TableFile {
    enum class Kind : std::uint8_t { linear, steps, smooth, array };

    Span at;
    std::string path{}; ///< From the working directory. Empty if a run must give the table.
    Kind kind = Kind::linear;
};

struct Time {
    Span at;
    std::string name{}; ///< Empty if time keeps its name.
    std::optional<Expr> from{};
    std::optional<Expr> to{};
};

template <class Item> using ByName = std::map<std::string, Item, std::less<>>;

/// A component, a connector, or a file's top level.
struct Body {
    std::string name;
    Span at;
    std::vector<Statement> statements;
    std::optional<Time> time;
    ByName<std::shared_ptr<const Body>> components;
    ByName<Function> functions;

    std::vector<std::string> potentials, flows; ///< Only a connector has these,

    // and only a top level these.
    ByName<TableFile> tables;
    std::vector<std::shared_ptr<const File>> files; ///< Keeps every span beneath it valid.
};

} // namespace odewire::language
