// A solution may exist though its rates have no value where it starts: 2*u'/r at the centre of a
// sphere, an infinite rate with a finite integral, a tank that fills from empty.
#pragma once

#include "solve/compiled/safeguard.hpp"

namespace odewire::solve {

/// Steps off such a point by backward Euler, which never asks for the rates there, over a time so
/// short that its error is negligible. It fails if no solution leaves the point, or many do.
class SingularStart final : public Safeguard {
public:
    /// Without `steps_off`, it only fails.
    SingularStart(const Scene& scene, bool steps_off) : Safeguard(scene), steps_off_(steps_off) {}

    void restart(std::span<double> rates) override;
    double prepare(double size) override;
    Allowance allowance() const override;
    Refusal inspect(Step& step) override;

private:
    std::optional<std::size_t> return_to_singularity(std::span<double> rates);

    bool steps_off_;
    bool is_leaving_ = false;
};

/// A point of the solution just after the present one.
struct Departure {
    double elapsed;
    std::vector<double> state;
};

/// From a point at which some of the `rates` are not finite. `room` is the time that is left, with
/// the run's direction.
std::optional<Departure> step_off(const Workspace& w, std::span<const double> rates, double room);

} // namespace odewire::solve
