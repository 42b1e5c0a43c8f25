// A hash-consed expression graph in flat arrays. Operands precede their users, so a loop over
// ids is a topological walk and nothing recurses over an expression's depth.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/op.hpp"
#include "graph/pattern.hpp"

namespace odewire::graph {

using Id = std::uint32_t;
constexpr Id none = ~Id{0};

/// The array that a symbol is read from. A model uses the first three, with time at index 0 of
/// its bank. A `name` is a front end's placeholder, substituted away before anything runs.
enum class Bank : std::uint8_t { time, state, input, work, result, name };
constexpr std::size_t memory_banks = 5;

using BankSet = std::uint8_t;
constexpr BankSet bit(Bank bank) {
    return static_cast<BankSet>(1U << static_cast<unsigned>(bank));
}
/// What changes within a step.
constexpr BankSet moving = bit(Bank::time) | bit(Bank::state);

struct Node {
    Op op = Op::constant;
    BankSet banks = 0; ///< Those of all the symbols beneath.
    Id a = 0, b = 0, c = 0;

    Id operand(int k) const { return k == 0 ? a : (k == 1 ? b : c); }
    double value() const { return std::bit_cast<double>(std::uint64_t{a} << 32U | b); }
    Bank bank() const { return static_cast<Bank>(a); }
    std::uint32_t index() const { return b; }
};

/// Numbers that a graph can search and index: a table's knots, values or slopes.
struct Series {
    std::vector<double> values;

    /// For increasing values: the i with values[i] <= x < values[i+1]. The last value belongs to
    /// the last segment. Gives -1 before the first and size-1 beyond the last.
    double search(double x) const;
    /// Knots that end in infinity are those of steps, and the last segment has no end.
    bool is_open() const { return values.back() > std::numeric_limits<double>::max(); }
    /// values[index], or NaN if there is none.
    double lookup(double index) const;
};

/// A function that the graph cannot see into. It may throw.
struct External {
    using Function = std::function<void(std::span<const double> in, std::span<double> out)>;

    std::string name;
    std::size_t arguments = 0;
    std::size_t results = 1;
    Function evaluate{};
    /// Fills d result / d argument by rows. Left empty, differences stand in.
    Function jacobian{};
    /// The arguments that each result depends on, and the entries that `jacobian` fills, which
    /// must then be given. Left empty, it is all of them.
    Pattern pattern{};
};

/// Building folds constants and drops identities such as x*1. It never reorders arithmetic, and
/// never changes where an expression is defined: 0*x and x-x stay.
class Graph {
public:
    Id constant(double value);
    Id symbol(Bank bank, std::size_t index);
    Id time() { return symbol(Bank::time, 0); }
    Id state(std::size_t index) { return symbol(Bank::state, index); }
    Id input(std::size_t index) { return symbol(Bank::input, index); }

    /// Any operation but a leaf, with `b` as in `Op` where it is no operand.
    Id make(Op op, Id a, Id b = 0, Id c = 0);

    Id neg(Id a) { return make(Op::neg, a); }
    Id add(Id a, Id b) { return make(Op::add, a, b); }
    Id sub(Id a, Id b) { return make(Op::sub, a, b); }
    Id mul(Id a, Id b) { return make(Op::mul, a, b); }
    Id div(Id a, Id b) { return make(Op::div, a, b); }
    Id fma(Id a, Id b, Id c) { return make(Op::fma, a, b, c); }
    Id select(Id condition, Id then, Id otherwise) {
        return make(Op::select, condition, then, otherwise);
    }

    // Logic on "zero or not", giving 1 or 0. The second operand counts only where it decides.
    Id truth(Id a);
    Id logical_not(Id a) { return make(Op::equal, a, constant(0)); }
    Id logical_and(Id a, Id b) { return select(a, truth(b), constant(0)); }
    Id logical_or(Id a, Id b) { return select(a, constant(1), truth(b)); }

    /// Returns the number that `search` and `lookup` take.
    Id add_series(std::vector<double> values);
    /// Linear interpolation at `x` between the samples of two series; NaN outside the knots.
    Id interpolate(Id knots, Id samples, Id x);

    /// Returns the number that `call` takes.
    Id add_external(External external);
    /// The external whose results are the derivatives of another's, by rows.
    Id jacobian_of(Id external);
    /// One node for each of the external's results.
    std::vector<Id> call(Id external, std::span<const Id> arguments);
    /// The arguments of a `call` node.
    std::vector<Id> arguments(Id call) const;

    std::size_t size() const { return nodes_.size(); }
    /// By value, since building moves the nodes.
    Node operator[](Id id) const { return nodes_[id]; }
    bool is_constant(Id id) const { return nodes_[id].op == Op::constant; }
    bool is_constant(Id id, double value) const {
        return is_constant(id) && nodes_[id].value() == value;
    }
    bool uses(Id id, BankSet banks) const { return (nodes_[id].banks & banks) != 0; }
    const std::shared_ptr<const Series>& series(Id number) const { return series_[number]; }
    const std::shared_ptr<const External>& external(Id number) const { return externals_[number]; }

    /// Every node that the roots need, operands first. Roots that are `none` are skipped.
    std::vector<Id> reachable(std::span<const Id> roots) const;

private:
    Id intern(const Node& node);
    Id simplify(Op op, Id a, Id b, Id c);
    Id& place_of(const Node& node);
    void grow_index();

    std::vector<Node> nodes_;
    // A node is filed under its newest operand if that place is free. Most are, and finding them
    // touches only recent memory. The rest go into the index.
    std::vector<Id> first_user_;
    std::vector<Id> index_; // Open addressing, at most half full.
    std::size_t indexed_ = 0;
    std::vector<std::shared_ptr<const Series>> series_;
    std::vector<std::shared_ptr<const External>> externals_;
    std::vector<Id> jacobians_; // Of each external, once asked for.
};

} // namespace odewire::graph
