// The past as the rates and conditions read it: from one smooth stretch at a time.
#pragma once

#include "graph/event.hpp"
#include "graph/past.hpp"

namespace odewire::solve {

using graph::Id;

/// A time at which they read it.
struct Lag {
    Id time = graph::none;
    Id delay = graph::none; ///< Unless it varies.
    /// Of an input that is 1 while the lag is short beside the step, and otherwise 0. With 1, x(s)
    /// is read as x + p(s) - p(t), where p is the guess at the step's own course. That is exact
    /// without a delay, and lets an implicit method see a stiff term through a short one.
    std::size_t nearness = 0;
    /// By how many derivatives a jump is smoother when this brings it back. That is 1 through a
    /// rate, but less through an algebraic equation or the slope of the past: a neutral delay.
    int smoothing = 1;
};

/// One recorded value at one lag.
struct Reading {
    std::size_t lag = 0;
    std::size_t column = 0; ///< Among the recorded values.
    std::size_t slot = 0;   ///< Of the handle for p(s). That for p(t) follows it.
};

struct Lags {
    /// Whether they read a variable's past. No proof follows what it does by that way.
    bool is_read(std::size_t variable) const {
        return variable < read_variables.size() && read_variables[variable];
    }

    std::vector<bool> read_variables;
    std::vector<Lag> all;
    std::vector<Reading> readings;
    std::vector<bool> assigned; ///< The inputs that events change.
};

/// Gives each reading of the past in the roots its own handles, in new input slots.
Lags separate_lags(graph::Graph& graph, const graph::Pasts& pasts,
                   std::span<const graph::Event> events, std::vector<Id>& roots,
                   std::size_t& input_slots);

/// Takes the lags' times from roots in which conditions have since been held.
void hold_lag_times(const graph::Graph& graph, std::span<const Id> roots, Lags& lags);

/// `algebraic` lists the rates that are residuals.
void find_smoothing(const graph::Graph& graph, std::span<const Id> rates,
                    std::span<const Id> algebraic, Lags& lags);

} // namespace odewire::solve
