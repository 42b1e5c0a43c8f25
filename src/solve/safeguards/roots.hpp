#pragma once

#include "solve/compiled/safeguard.hpp"

namespace odewire::solve {

/// Keeps algebraic variables on the root that they are following. Where two roots pass close
/// together, as those of a chemical equilibrium do, a step can run straight on from one into the
/// other with no error to show for it. But the determinant of their equations then changes sign.
class Roots final : public Safeguard {
public:
    using Safeguard::Safeguard;

    void restart(std::span<double> /*rates*/) override { has_start_ = false; }
    Allowance allowance() const override { return {.steps = 0}; }
    Refusal inspect(Step& step) override {
        // A pivot that was chosen long ago may change sign alone, so a second try chooses afresh.
        for (bool fresh = false; !fresh;) {
            fresh = !std::exchange(has_start_, true);
            if (fresh) {
                finder_.linearise({w_.clock.data(), w_.now.y, w_.inputs.data()});
            }
            double end = step.end();
            if (finder_.keeps_signs({&end, w_.next.y, w_.inputs.data()})) {
                return std::nullopt;
            }
            has_start_ = false;
        }
        return 0.5;
    }

private:
    RootFinder finder_{w_.dynamics().constraints().equations};
    bool has_start_ = false;
};

} // namespace odewire::solve
