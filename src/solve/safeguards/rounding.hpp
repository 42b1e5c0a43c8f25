// Where the terms of a rate cancel, what is left is rounding, which no step size can control.
#pragma once

#include "solve/compiled/safeguard.hpp"

namespace odewire::solve {

/// When steps keep being refused, raises each atol to the rounding that its variable gathers.
class RoundingFloor final : public Safeguard {
public:
    using Safeguard::Safeguard;

    Allowance allowance() const override {
        return {.retries = next_check_ - w_.stats.rejected - 1};
    }
    Remedy refused(bool stuck) override;
    void finish() override;

private:
    static constexpr std::size_t shortest_interval = 4; // In refusals.
    static constexpr std::size_t longest_interval = 512;

    bool raise_tolerances();

    std::vector<double> floors_;
    std::vector<double> sizes_; // The largest that the variables with floors have been seen at.
    std::vector<graph::Interval> bounds_;
    std::size_t interval_ = shortest_interval;
    std::size_t next_check_ = 2 * shortest_interval;
};

} // namespace odewire::solve
