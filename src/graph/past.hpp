// How expressions read what a run has been. A run puts the handle of a `Past` in an input, so
// kernels stay free of any one run, and each lane of a packed kernel reads its own.
#pragma once

#include <optional>

#include "graph/interval.hpp"

namespace odewire::graph {

/// One value as a function of time. Its handle is its address, which a double holds exactly, and
/// the handle plus k stands for its k-th derivative. The handle 0 reads NaN.
class alignas(16) Past {
public:
    virtual double at(double time, unsigned derivative) const = 0;
    virtual Interval over(Interval times, unsigned derivative) const = 0;

    double handle() const;

protected:
    ~Past() = default;
};

/// `Op::past` on numbers, and on bounds. Only an exact handle has any.
double read_past(double time, double handle);
Interval bound_past(Interval times, Interval handle);

/// What a system's expressions read of its past.
struct Pasts {
    /// A variable, or an input that events assign.
    struct Recorded {
        Id symbol = none;
        std::size_t slot = 0; ///< Of its handle, among the inputs.
    };
    /// A time that the model looks back to, which must not lie ahead.
    struct Lookback {
        Id time = none;
        Id active = none; ///< Zero while it is in a branch that is not taken.
        std::size_t delay = 0;
    };

    std::vector<Recorded> recorded;
    std::vector<Lookback> lookbacks;
};

/// How far `time` lies behind the present, if that is the same all through a run; or `none`.
/// `assigned` tells the inputs that events change.
Id fixed_delay(Graph& graph, Id time, const std::vector<bool>& assigned);

/// Whether an expression keeps its value all through a run.
bool is_fixed(const Graph& graph, Id id, const std::vector<bool>& assigned);

} // namespace odewire::graph
