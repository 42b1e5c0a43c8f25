// Telling a solution that rests on the edge of its domain, as an empty tank does, from one that is
// pushed across it.
#pragma once

#include "solve/compiled/problem.hpp"
#include "solve/methods/stepper.hpp"

namespace odewire::solve {

class Edges {
public:
    enum class Finding : std::uint8_t { inside, moved_back, pushed_out };

    Edges(const Problem& problem, Workspace& workspace);

    /// Whether a state is beyond some edge.
    bool any_passed(double t, const double* y);
    /// Whether the present state is beyond one by more than the solver could have erred.
    bool starts_outside();
    /// Judges the end of a step for which `any_passed` held. Variables that overshot far, or
    /// came to rest, are put back on their edge. If pushed out, `segment.to` and `y` move to just
    /// beyond the edge.
    Finding judge(Segment& segment, double* y);

private:
    double slope(std::size_t edge, double t, const double* y);
    bool is_deep(std::size_t edge, double t, const double* y);
    double time_of_passing(std::size_t edge, const Segment& segment);

    const Problem& problem_;
    Workspace& w_;
    std::vector<double> guards_;
    std::vector<double> y_;
    std::vector<double> rates_;
    std::vector<graph::Interval> bounds_;
};

} // namespace odewire::solve
