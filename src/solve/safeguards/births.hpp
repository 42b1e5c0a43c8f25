// Down a chain of reactions the k-th species starts from zero as t^k. No method has a small
// relative error in that, and none needs one, since the error is soon outgrown.
#pragma once

#include "solve/compiled/safeguard.hpp"

namespace odewire::solve {

/// Eases the default tolerance of each variable that has only just left zero.
class Births final : public Safeguard {
public:
    explicit Births(const Scene& scene);

    void restart(std::span<double> rates) override;
    double prepare(double size) override;
    Allowance allowance() const override;
    Refusal inspect(Step& step) override;
    Remedy refused(bool stuck) override;

private:
    struct Newborn {
        std::size_t index = 0;
        double base = least_tolerance;    ///< Its atol without the easing.
        double granted = least_tolerance; ///< And with it.
        /// The least k seen so far; infinite until it has grown for a step.
        double power = std::numeric_limits<double>::infinity();
        double born = 0; ///< The last time at which it was zero.
        // Of the first of the attempts now being refused that gave it a believable size.
        double first_step = 0;
        double first_leap = 0;
    };
    struct Grown {
        std::size_t index = 0;
        double starting_rate = 0;
    };

    void come_of_age(std::size_t index, double starting_rate);
    void note_leaps();

    std::vector<Newborn> newborn_;
    std::vector<Grown> grown_;
    std::vector<double> caps_; // For each block.
    std::vector<double> rates_, end_rates_;
    bool starts_on_root_ = false;
    int refusals_ = 0; // In a row.
};

} // namespace odewire::solve
