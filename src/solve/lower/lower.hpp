// From the user's rates to smooth ones. Every jump and kink becomes a function of a switch's
// level, an input that the driver holds fixed within a step.
#pragma once

#include <vector>

#include "graph/interval.hpp"

namespace odewire::solve {

using graph::Id;

/// Its level is its argument's sign, floor, or segment among a table's knots.
struct Switch {
    /// A switch's slots among the inputs. While it is `torn`, the levels on both sides count.
    enum Slot : std::uint8_t { level, below, above, torn, slots };

    bool may_slide() const { return jumps && follows_state; }

    graph::Op kind = graph::Op::sign;
    Id series = 0; ///< The number of its knots in the graph.
    std::shared_ptr<const graph::Series> knots{};
    Id argument = graph::none;
    Id guard = graph::none; ///< The argument, but constant in a branch that is not taken.
    std::size_t first_slot = 0;
    /// The user's expressions that it decides, each with its held form.
    std::vector<std::pair<Id, Id>> decides{};
    bool follows_state = false;
    bool jumps = false; ///< The rates may differ on its two sides.
    bool in_event = false;
    bool tests_equality = false;
};

/// The end of the domain of a root, fractional power, asin or acos, which a solution may reach but
/// not pass. Beyond it the function keeps its last value, so that a step can overshoot and be
/// judged afterwards.
struct Edge {
    Id guard = graph::none;
    Id variable = graph::none; ///< Its index, if the argument is one variable or a multiple of it.
};

template <class Item> std::vector<Id> guards_of(const std::vector<Item>& items) {
    std::vector<Id> guards;
    guards.reserve(items.size());
    for (const Item& item : items) {
        guards.push_back(item.guard);
    }
    return guards;
}

/// A place where the rates may do much in little room: a pole, or the centre of a bump or front.
struct Peak {
    Id guard = graph::none; ///< Changes sign there.
    Id depth = graph::none; ///< How many e-folds a bump is below its top. `none` for a pole.

    bool operator==(const Peak&) const = default;
    bool operator<(const Peak& other) const {
        return std::pair(guard, depth) < std::pair(other.guard, other.depth);
    }
};

struct Lowered {
    std::vector<Id> rates;
    std::vector<Id> conditions;
    std::vector<Switch> switches;
    std::vector<Edge> edges;
    std::vector<Peak> peaks;
    std::vector<Id> clamped; ///< The user's nodes that have an edge, in increasing order.
    std::vector<Id> forcing; ///< Terms of the rates that are curved functions of time alone.
    std::vector<Id> clocks;  ///< Each variable's rate if that is constant and not 0, or `none`.
    std::size_t input_slots = 0;
};

Lowered lower(graph::Graph& graph, std::span<const Id> rates, std::span<const Id> conditions,
              std::size_t inputs);

/// Expressions that follow their conditions freely, but for the `held` switches.
std::vector<Id> lower_freely(graph::Graph& graph, const Lowered& lowered, std::span<const Id> roots,
                             std::span<const std::uint32_t> held = {});

/// The number of the external if the rates are nothing but one call of it on time and the state,
/// and otherwise `none`.
Id sole_external(const graph::Graph& graph, std::span<const Id> rates);

/// The values that each expression could take, whatever its symbols are.
std::vector<graph::Interval> ranges_of(const graph::Graph& graph, std::span<const Id> roots);

/// Whether a node is affine in time and state, given that its operands are.
bool keeps_affine(const graph::Graph& graph, const graph::Node& node);

} // namespace odewire::solve
