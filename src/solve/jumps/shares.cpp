#include "solve/jumps/shares.hpp"

#include "solve/base/grid.hpp"

namespace odewire::solve {

// Projected Gauss-Seidel iteration.
void balance(const Pushes& pushes, std::span<double> shares) {
    constexpr int most_sweeps = 200;
    // From the middle, redundant thresholds end up sharing the load.
    for (std::size_t k = 0; k < pushes.size(); ++k) {
        for (const auto& [other, effect] : pushes[k].effects) {
            shares[k] = other == k && effect < 0 ? 0.5 : shares[k];
        }
    }
    double change = 1;
    for (int sweep = 0; sweep < most_sweeps && change > epsilon; ++sweep) {
        change = 0;
        for (std::size_t k = 0; k < pushes.size(); ++k) {
            double slope = pushes[k].drift;
            double own = 0;
            for (const auto& [other, effect] : pushes[k].effects) {
                slope += other == k && effect < 0 ? 0 : effect * shares[other];
                own = other == k ? effect : own;
            }
            const double side = slope > 0 ? 1 : (slope < 0 ? 0 : shares[k]);
            const double share = own < 0 ? std::clamp(-slope / own, 0.0, 1.0) : side;
            change = std::max(change, std::abs(share - std::exchange(shares[k], share)));
        }
    }
}

} // namespace odewire::solve
