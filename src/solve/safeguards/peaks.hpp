#pragma once

#include "solve/compiled/problem.hpp"
#include "solve/compiled/workspace.hpp"

namespace odewire::solve {

/// A step can leap a narrow peak unseen: x/(K + x) is near 1 on both sides of x = -K, and
/// exp(-x^2) near 0 on both sides of x = 0. This watches for a step that changes sides.
class Peaks {
public:
    Peaks(const Problem& problem, Workspace& workspace);

    void restart();
    /// Whether the attempt has crossed a pole, or a bump from afar. If not, it is taken to be
    /// accepted.
    bool leapt();

private:
    /// Of a step: its ends, and a bracket of a guard's zero.
    using Fractions = std::array<double, 4>;

    double point_at(double fraction);
    bool towers(std::size_t peak);
    bool rates_tower(const Fractions& fractions);
    double depth_at(std::size_t peak, double fraction);

    const Problem& problem_;
    Workspace& w_;
    std::vector<double> before_;
    std::vector<double> after_;
    std::vector<double> depths_;
    std::vector<double> y_;
};

} // namespace odewire::solve
