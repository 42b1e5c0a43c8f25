#pragma once

#include <bit>
#include <vector>

namespace odewire::solve {

/// Weights of 0 or more, each changed or drawn in logarithmic time. A sum is always made afresh
/// from its two parts, so no rounding piles up.
class SumTree {
public:
    explicit SumTree(std::size_t size) : leaves_(std::bit_ceil(size)), nodes_(2 * leaves_) {}

    double total() const { return nodes_[1]; }
    double operator[](std::size_t k) const { return nodes_[leaves_ + k]; }

    void set(std::size_t k, double weight) {
        for (k += leaves_; k > 1; k /= 2) {
            nodes_[k] = weight;
            weight += nodes_[k ^ 1U];
        }
        nodes_[1] = weight;
    }

    /// For many changes at once: `put` each, then `add_up`.
    void put(std::size_t k, double weight) { nodes_[leaves_ + k] = weight; }
    void add_up() {
        for (std::size_t k = leaves_ - 1; k > 0; --k) {
            nodes_[k] = nodes_[2 * k] + nodes_[2 * k + 1];
        }
    }

    /// The weight that covers a share of the total. Rounding never leads to one of 0.
    std::size_t find(double share) const {
        double target = share * total();
        std::size_t k = 1;
        while (k < leaves_) {
            const double left = nodes_[2 * k];
            const auto right = static_cast<std::size_t>(left <= target) &
                               static_cast<std::size_t>(nodes_[2 * k + 1] > 0);
            target -= static_cast<double>(right) * left; // A branch here would be a toss-up.
            k = 2 * k + right;
        }
        return k - leaves_;
    }

private:
    std::size_t leaves_;
    std::vector<double> nodes_; // The parts of node k are 2k and 2k + 1.
};

} // namespace odewire::solve
