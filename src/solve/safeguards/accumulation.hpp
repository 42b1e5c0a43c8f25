// Steps can converge on a finite time. That is a blow-up or a stall, unless the run is an instant
// short of a place where it would stop anyway: a neuron's spike before its reset, or a cone's last
// drop.
#pragma once

#include "solve/jumps/jumps.hpp"

namespace odewire::solve {

class Accumulation final : public Safeguard {
public:
    /// `jumps` may be null.
    Accumulation(const Scene& scene, Jumps* jumps) : Safeguard(scene), jumps_(jumps) {}

    void restart(std::span<double> rates) override;
    /// When stuck, it goes to the limit, lets steps shrink further, or fails.
    Remedy refused(bool stuck) override;
    /// A span that ends on a singularity would yield a large number that the tolerance alone
    /// decides.
    void finish() override;

private:
    double largest_change(std::span<const double> rates, double time) const;
    bool rates_outlast_rounding() const;

    Jumps* jumps_;
    double last_stall_ = 0; // The step at which the origin was last moved up.
};

} // namespace odewire::solve
