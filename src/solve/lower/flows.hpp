// The rates as sums of flows, each a product of parts, as mass action writes them. In that form it
// can be proved which variables keep their sign, and which can only die away.
#pragma once

#include "graph/event.hpp"
#include "graph/polynomial.hpp"
#include "graph/vanishing.hpp"
#include "solve/lower/lower.hpp"

namespace odewire::solve {

/// The signs that something may have. It may also be zero.
enum class Sign : std::uint8_t { zero, positive, negative, either };

constexpr Sign sign_of(graph::Interval range) {
    if (range.low >= 0 || range.high <= 0) {
        return range.high > 0 ? Sign::positive : (range.low < 0 ? Sign::negative : Sign::zero);
    }
    return Sign::either;
}

struct Flows {
    Flows(graph::Graph& graph, const Lowered& lowered, std::span<const graph::Event> events);

    struct Part {
        graph::Vanishing vanishing;
        bool steady;       ///< Not even an event or a switch changes it.
        bool stands_alone; ///< It changes with one variable, and with nothing else.
    };
    struct Assignment {
        graph::Node target;
        Id value; ///< A part.
    };

    /// The variable with which a factor vanishes, or `none`.
    Id variable_of(graph::Factor factor) const {
        return factor.power > 0 ? parts[factor.base].vanishing.variable : graph::none;
    }

    std::vector<graph::Polynomial> rates; ///< A factor's base is the number of a part.
    std::vector<Part> parts;              ///< Those that do not move come first.
    std::vector<Id> still_parts;          ///< Those, in the graph.
    graph::Tape tape;                     ///< Its roots are the parts.
    std::vector<Assignment> assignments;
    std::vector<std::size_t> level_slots;
};

/// What holds for a whole run, given only the signs that it starts with.
class Signs {
public:
    struct Start {
        std::vector<Sign> state;
        std::vector<Sign> inputs;
        std::vector<Sign> still_parts;
        Sign time = Sign::either;
        bool backward = false;

        bool operator==(const Start&) const = default;
    };

    Signs(const Flows& flows, Start start);

    const Start& start() const { return start_; }
    bool is_never_negative(std::size_t variable) const { return state_[variable] != Sign::either; }
    /// Of a flow, in the direction of the run.
    Sign of(const graph::Term& flow) const;

private:
    void bound_parts(const Flows& flows);
    bool drop_unproved(const Flows& flows);

    Start start_;
    std::vector<Sign> state_;
    std::vector<Sign> inputs_;
    std::vector<Sign> parts_;
};

} // namespace odewire::solve
