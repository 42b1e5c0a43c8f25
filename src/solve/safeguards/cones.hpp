// Dry friction in a plane, v/|v|, brings a body to rest in a finite time, at a point where the
// force has no direction. No single threshold describes that, so there is nothing to slide along.
#pragma once

#include "solve/jumps/jumps.hpp"

namespace odewire::solve {

/// Once a vector is within its tolerance of zero, this puts it there and rounds off the apex, to
/// v/sqrt(|v|^2 + e^2) with e of that size. The body then stays while the other forces are weaker
/// than friction, and breaks away when they are not, as in Filippov's solution.
class Cones final : public Safeguard {
public:
    /// `jumps` may be null.
    Cones(const Scene& scene, Jumps* jumps) : Safeguard(scene), jumps_(jumps) {}

    void restart(std::span<double> rates) override;
    Allowance allowance() const override;
    Refusal inspect(Step& step) override;
    Remedy refused(bool stuck) override;

private:
    double& rounding_of(const Cone& cone) { return w_.inputs[cone.slot]; }
    bool round_off(double t, double* y, std::span<const double> sizes);
    bool round_off(double t, double* y);

    Jumps* jumps_;
    std::size_t next_look_ = 0; // In steps.
};

} // namespace odewire::solve
