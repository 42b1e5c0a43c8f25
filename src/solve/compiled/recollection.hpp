// What is compiled for a system that reads its own past.
#pragma once

#include <optional>

#include "solve/base/lazy.hpp"
#include "solve/lower/lags.hpp"

namespace odewire::solve {

struct Recollection {
    /// `written` are the rates and outputs.
    Recollection(Workshop& workshop, const Lags& lags, const graph::Pasts& pasts,
                 std::vector<Id> written, std::span<const graph::Event> events);

    struct Column {
        graph::Node symbol;
        std::size_t slot; ///< Of the handle through which outputs and events read it.
    };

    std::vector<Column> columns;
    std::optional<Routine> delays; ///< Each lag's, or NaN if it varies.
    std::optional<Routine> times;  ///< Each lag's. Only if some vary.
    /// How far each lookback lies ahead; 0 in a branch that is not taken. Only if that can change.
    std::optional<Routine> leads;
    std::optional<Routine> fixed_lookbacks; ///< The delay of each that never changes, or else 0.
    graph::Tape reach;                      ///< Every time at which anything reads the past.
};

} // namespace odewire::solve
