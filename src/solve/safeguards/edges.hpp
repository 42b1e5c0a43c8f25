// Telling a solution that rests on the edge of its domain, as an empty tank does, from one that is
// pushed across it.
#pragma once

#include "solve/safeguards/premises.hpp"

namespace odewire::solve {

class Edges final : public Safeguard {
public:
    Edges(const Scene& scene, Premises& premises);

    /// Fails if the state is beyond an edge by more than the solver could have erred.
    void restart(std::span<double> rates) override;
    /// Puts a variable that has overshot far, or come to rest, back on its edge. If it is pushed
    /// out, the step ends just beyond the edge, and the run with it.
    Refusal inspect(Step& step) override;

private:
    bool any_passed(double t, const double* y);
    double slope(std::size_t edge, double t, const double* y);
    double push(std::size_t edge, double t, const double* y);
    double slope_by_rates(std::size_t edge, double t, const double* y);
    bool is_deep(std::size_t edge, double t, const double* y);
    bool is_noise(std::size_t edge, double t, const double* y);
    void put_back(std::size_t edge, double t, double* y);
    double time_of_passing(std::size_t edge, const Segment& segment);

    Premises& premises_;
    std::vector<double> guards_;
    std::vector<double> slopes_;
    std::vector<double> y_;
    std::vector<double> rates_;
    std::vector<graph::Interval> bounds_;
};

} // namespace odewire::solve
