/// \file
/// Drawing a run while it streams.
#pragma once

#include <memory>

#include "odewire/plot.hpp"

namespace odewire {

/// As `plot`, from rows as `Model::stream` finds them, so that memory does not grow with the run.
class RunningPlot {
public:
    /// Nothing is drawn until a run is given `observer()`.
    explicit RunningPlot(const PlotOptions& options = {});

    /// Takes the header, the rows and the events of one run.
    Observer observer() const;
    /// Of the rows so far. A long curve keeps only the points that a screen could show.
    Figure figure() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace odewire
