// A copy of a run's point, on which the causes of a stop can act one at a time and in any order.
#pragma once

#include "solve/compiled/problem.hpp"
#include "solve/compiled/workspace.hpp"

namespace odewire::solve {

/// An event, or else a switch or a gate that takes a level.
struct Cause {
    std::optional<std::size_t> event{};
    std::size_t slot = 0;
    double level = 0;
};

class Probe {
public:
    struct Point {
        std::vector<double> state, inputs;
    };

    Probe(const Problem& problem, std::size_t model_inputs, const Workspace& run);

    /// Goes to the run's present point.
    void rejoin(const Mode& mode);
    Point point() const { return {{w_.now.y, w_.now.y + w_.size}, w_.inputs}; }

    double* state() { return w_.now.y; }
    std::vector<double>& inputs() { return w_.inputs; }
    const std::vector<double>& guards() const { return guards_; }
    const std::vector<double>& rates();
    std::vector<double> rates_in(const Mode& mode);

    void assign(std::size_t event, std::span<const double> values, std::span<const double> scales);
    /// Due after any change. Each switch whose guard has jumped follows it, and so do the algebraic
    /// variables.
    void settle();

    /// Whether it matters, to first order in the time between them, if the last cause comes just
    /// after the others or just before. `gap` is a short time. The probe ends where it was.
    bool order_matters(const Point& start, std::span<const Cause> causes, double gap);

private:
    void go_to(const Point& point);
    void note_guards();
    bool follow_guards();
    void apply(std::span<const Cause> causes);
    void drift(double time, std::vector<double>& sizes);
    std::vector<double> asymmetry(const Point& start, std::span<const Cause> causes, double gap);

    const Problem& problem_;
    std::size_t model_inputs_;
    const Workspace& run_;
    Workspace w_;
    const Mode* mode_;
    std::vector<double> guards_, earlier_guards_, rates_;
    bool knows_rates_ = false;
};

} // namespace odewire::solve
