// From the user's rates to smooth ones. Every jump and kink becomes a function of a switch's
// level, an input that the driver holds fixed within a step.
#pragma once

#include <vector>

#include "graph/event.hpp"
#include "graph/interval.hpp"
#include "graph/noise.hpp"
#include "solve/lower/lags.hpp"

namespace odewire::solve {

using graph::Id;

/// Its level is its argument's sign, floor, or segment among a table's knots.
struct Switch {
    /// A switch's slots among the inputs. While it is `sliding`, the levels on both sides count,
    /// and `share` is that of the upper side when it began to. The level holds while the guard is
    /// from `low` to `high`.
    enum Slot : std::uint8_t { level, below, above, sliding, share, low, high, slots };

    bool may_slide() const { return jumps && follows_state && !noisy; }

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
    /// It steps through a table or a floor at times that no input or variable can move.
    bool timed = false;
    /// The comparisons tell the level 0 from both sides, as x == 0 does, or x >= 0 with x <= 0.
    bool tests_equality = false;
    /// Noise moves its guard, which so has no slope. It is read at the ends of steps alone.
    bool noisy = false;
};

/// The sign of t - c for a fixed c, which only the rates read. It changes at a time that is known
/// from the start, so it needs no guard.
struct Gate {
    Id time = graph::none;
    std::size_t slot = 0; ///< Of its level, among the inputs.
};

/// The end of the domain of a root, fractional power, asin or acos, which a solution may reach but
/// not pass. Beyond it the function keeps its last value, so that a step can overshoot and be
/// judged afterwards.
struct Edge {
    Id guard = graph::none;
    Id variable = graph::none; ///< Its index, if the guard follows one variable and nothing else.
};

/// An operand through which the rates can do much in little room.
struct Steep {
    enum Kind : std::uint8_t {
        pole,   ///< A divisor that can do so only by changing sign.
        valley, ///< A curved divisor, radicand or logarithm's argument: where it is least.
        crest,  ///< The base of a high power: where it is largest.
        front,  ///< The argument of exp, tanh and the like: where it passes zero, or turns.
        phase,  ///< The angle of a sine or cosine inside any of those, which a step must not alias.
    };

    Kind kind = pole;
    Id operand = graph::none;
    /// By how many e-folds the result moves as the operand does by its own size or, at a front,
    /// by 1.
    Id weight = graph::none;
    Id terms = graph::none; ///< If it is a sum, the size of its terms, which sets its rounding.
};

/// A division by the length of a vector, as in v/|v|, which has no value at its apex. The rates add
/// an input to the squared length. That is zero until a run needs the apex rounded off. Conditions
/// then take the length for zero wherever the rounding matters.
struct Cone {
    Id square = graph::none; ///< As the user wrote it.
    std::size_t slot = 0;
};

template <class Item> std::vector<Id> guards_of(const std::vector<Item>& items) {
    std::vector<Id> guards;
    guards.reserve(items.size());
    for (const Item& item : items) {
        guards.push_back(item.guard);
    }
    return guards;
}

inline std::vector<Id> times_of(const std::vector<Gate>& gates) {
    std::vector<Id> times;
    times.reserve(gates.size());
    for (const Gate& gate : gates) {
        times.push_back(gate.time);
    }
    return times;
}

struct Lowered {
    std::vector<Id> held_rates;
    std::vector<Id> rates; ///< Those, or the free ones where a held branch has no value.
    std::vector<Id> conditions;
    std::vector<Switch> switches;
    std::vector<Gate> gates;
    std::vector<Id> gated; ///< The user's expressions that the gates decide.
    std::vector<Edge> edges;
    std::vector<Steep> steep;
    std::vector<Cone> cones;
    std::vector<Id> clamped; ///< The user's nodes that have an edge, in increasing order.
    std::vector<Id> forcing; ///< Terms of the rates that are curved functions of time alone.
    std::vector<Id> clocks;  ///< Each variable's rate if that is constant and not 0, or `none`.
    Lags lags;
    std::vector<Id> algebraic; ///< These two are as in `Equations`.
    std::vector<Id> invariants;
    std::vector<graph::NoiseTerm> noise;
    std::size_t noises = 0;
    std::vector<bool> shaken; ///< Whether each variable has any of those terms.
    std::size_t input_slots = 0;
};

/// `events` are only asked what they assign.
Lowered lower(graph::Graph& graph, std::span<const Id> rates, std::span<const Id> conditions,
              std::span<const graph::Event> events, std::size_t inputs,
              const graph::Pasts& pasts = {});

/// Expressions that follow their conditions freely, but for the `held` switches.
std::vector<Id> lower_freely(graph::Graph& graph, const Lowered& lowered, std::span<const Id> roots,
                             std::span<const std::uint32_t> held = {});

/// The rates of the algebraic variables.
std::vector<Id> residuals_of(const Lowered& lowered);

/// How fast some expressions change, given the variables' rates in the work bank.
std::vector<Id> rates_of_change(graph::Graph& graph, std::span<const Id> roots);

/// The number of the external if the rates are nothing but one call of it on time and the state,
/// and otherwise `none`.
Id sole_external(const graph::Graph& graph, std::span<const Id> rates);

} // namespace odewire::solve
