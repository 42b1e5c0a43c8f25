// The default absolute tolerance, under which units never matter. Each step raises a variable's
// atol with its largest size. This lowers it again when the variable sinks, unless its digits are
// provably of no use.
#pragma once

#include "solve/safeguards/premises.hpp"

namespace odewire::solve {

/// Each variable's atol is rtol times this share of its size.
constexpr double default_peak_share = 1e-6;

/// The `Workspace::alarms` entry of a variable whose atol may be lowered when it sinks.
double usual_alarm(const Workspace& w);

/// A sunk variable is followed down if it might grow again, if something magnifies it, or if it
/// feeds one that is followed.
class Faces final : public Safeguard {
public:
    Faces(const Scene& scene, Premises& premises);

    void restart(std::span<double> rates) override;
    Allowance allowance() const override;
    Refusal inspect(Step& step) override;

private:
    double size_of(std::size_t i) const {
        return std::max(std::abs(w_.now.y[i]), std::abs(w_.next.y[i]));
    }

    bool rests_at_zero(Id i, double time);
    void survey(double time);
    void find_magnified(double time);
    void find_needed_depths(const Fates& fates);
    void find_doubts(double time);
    void set_tolerance(std::size_t i);

    Premises& premises_;
    std::vector<Depth> depths_;
    // The share of its peak down to which each variable must be right: for amplifiers, and for all.
    std::vector<double> magnified_;
    std::vector<double> needed_;
    std::vector<double> doubts_; // What the errors of the others leave uncertain in each.
    std::vector<Id> held_above_zero_;
};

} // namespace odewire::solve
