// Error control sees only what a step samples. x/(K + x) is near 1 on both sides of its pole, and
// exp(-x^2) near 0 on both sides of its bump, so a step can leap either and find nothing amiss.
#pragma once

#include "solve/safeguards/premises.hpp"

namespace odewire::solve {

/// Halves a suspect step again and again, keeping the pieces that the margins still suspect. That
/// closes in on each pole, bump or front, and samples its flanks at every distance. The step is
/// refused if the rates there are not those that its interpolant has followed.
class Leaps final : public Safeguard {
public:
    Leaps(const Scene& scene, Premises& premises) : Safeguard(scene), premises_(premises) {}

    Refusal inspect(Step& step) override;

private:
    bool is_suspect(double from, double to);
    void find_defects(double s, std::vector<double>& defects);
    void find_spreads(double s, double tolerances, std::vector<double>& spreads);
    void find_stiff_defects();
    bool is_astray(double s);

    Premises& premises_;
    const Polynomial* polynomial_ = nullptr;
    std::vector<std::pair<double, double>> pieces_; // In fractions of the step.
    std::vector<double> start_, end_, work_;
    std::vector<double> defects_, stiff_defects_, roundings_;
    std::array<std::vector<double>, 3> samples_;
    std::vector<graph::Interval> bounds_;
};

} // namespace odewire::solve
