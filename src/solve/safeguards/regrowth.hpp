// A variable that is within its tolerance of a rest has no digits left of its distance from it. If
// that rest turns unstable, when it leaves is decided by error alone. `Faces` prevents this at
// zero, but nothing can at another level, under an atol of the user's, or beneath the smallest
// double.
#pragma once

#include "solve/compiled/safeguard.hpp"

namespace odewire::solve {

/// Looks now and then for variables that keep still though they are unstable, and reports a doubt.
class Regrowth final : public Safeguard {
public:
    explicit Regrowth(const Scene& scene);

    void restart(std::span<double> rates) override;
    Allowance allowance() const override;
    Refusal inspect(Step& step) override;

private:
    struct Track {
        double given = 0;  ///< Its value at the start, or as an event last set it.
        double anchor = 0; ///< Its value at the last look.
        double moved = 0;  ///< Since then.
        /// The least rate of growth at which its motion puts it within tolerance of a rest.
        double pace = 0;
        bool still = false;
    };

    bool has_arrived(std::size_t i) const;
    bool find_still(double end);
    void look(double end);
    double entry(std::size_t i, std::size_t j) const;
    bool may_be_unstable(double least_growth) const;
    bool is_isolated(std::span<const Id> members) const;
    std::optional<Id> unstable_variable(double least_growth) const;

    std::vector<Track> tracks_;
    std::vector<bool> delayed_blocks_; // The Jacobian does not tell whether these are stable.
    const graph::Pattern* pattern_ = nullptr;
    std::vector<double> middle_;
    std::vector<double> jacobian_;
    Allowance next_look_; // Its count of steps is from the start of the run.
    double last_look_;
    double last_restart_; // Of those that were looked at.
    std::size_t false_alarms_ = 0;
    bool done_ = false;
};

/// Whether some solution of y' = A*y grows faster than `rate`. `matrix` is A, by rows.
bool grows_faster(std::vector<double> matrix, std::size_t size, double rate);

} // namespace odewire::solve
