// The cycles that are born where a pair of eigenvalues crosses the imaginary axis.
#pragma once

#include "analysis/common/flow.hpp"

namespace odewire::analysis {

struct Hopf {
    /// They are small ellipses: the equilibrium plus Re(swing * exp(i*frequency*t)), times any
    /// factor up to about 1.
    ComplexVector swing;
    double frequency = 0;
    /// None if the first Lyapunov coefficient is lost in rounding.
    std::optional<bool> supercritical{};
};

/// Finds the first Lyapunov coefficient from exact second and third derivatives, by formula (5.39)
/// of Kuznetsov, "Elements of Applied Bifurcation Theory".
class HopfAnalysis {
public:
    explicit HopfAnalysis(const Flow& flow);

    Hopf at(const Vector& u, double frequency, const Vector& scales) const;

private:
    ComplexVector derivative(Vector u, const std::vector<ComplexVector>& directions,
                             const std::vector<Index>& places) const;

    const Flow& flow_;
    /// Along the directions in the work bank: the second derivatives, then the third.
    std::vector<graph::Tape> tapes_;
};

} // namespace odewire::analysis
