// An initial value problem given as functions, and the system that they make.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/pattern.hpp"
#include "model/system.hpp"
#include "odewire/result.hpp"
#include "run/family.hpp"
#include "trace/tracer.hpp"

namespace odewire::trace {

/// A user's function, in both of the forms in which it can be called.
struct Function {
    graph::External plain{};
    Recorder record{};         ///< Empty if it is not to be traced,
    std::string why_not{};     ///< for this reason.
    bool may_postpone = false; ///< See postpone.hpp.
};

/// An event at the zeros of a function.
struct Crossing {
    Function function{};
    int direction = 0;        ///< Its sign picks rising or falling zeros; 0 takes both.
    std::size_t terminal = 0; ///< The firing that ends the run; 0 for none.
};

/// An entry of the M in M y' = rates.
struct MassEntry {
    std::size_t row = 0;
    std::size_t column = 0;
    double value = 0;
};

/// Each function's arguments are time and then the state.
struct Problem {
    Function rates{};
    std::vector<double> initial{};
    std::vector<Crossing> crossings{};

    // What is known of d rate / d state, for rates that are called and not traced.
    graph::Pattern pattern{};             ///< Empty for a dense one.
    graph::External::Function jacobian{}; ///< Fills its entries by rows.

    /// Without it M is the identity. The initial value of a variable whose column is empty is a
    /// guess.
    std::optional<std::vector<MassEntry>> mass{};
    bool fills_in = false; ///< Adds rows within the long steps of a compiled run, for drawing.
};

/// What a function is in a graph: its trace, or else a call.
struct Expression {
    Trace trace{};
    std::string why_called{}; ///< Empty if it was traced.
    std::optional<Postponement> postponed{};
};

/// A problem as a system, with initial values only if it has a mass. Event i of the system belongs
/// to crossing `event_owners[i]`.
struct Formulation {
    /// Owns the event that stops a run at a dead end of some trace.
    static constexpr std::size_t dead_end = ~std::size_t{0};
    /// Owns the events that only count the firings of others.
    static constexpr std::size_t counting = dead_end - 1;

    model::System system{};
    std::vector<std::size_t> event_owners{};
    std::vector<Expression> expressions{}; ///< Of the rates, then of each crossing.
};

/// Traces what it can. `at_start` holds each crossing's value at the start of the run.
Formulation formulate(const Problem& problem, std::span<const double> at_start);

std::shared_ptr<const run::Family> to_family(model::System system);

} // namespace odewire::trace
