// The rows of the dense block, reduced by the sparse pivots many at a time. They mostly meet the
// same pivots, so each entry of U is fetched once for a panel of them, and updates whole vectors.
#pragma once

#include <span>
#include <vector>

#include "linear/dense.hpp"
#include "linear/plan_data.hpp"

namespace odewire::linear {

class Panels {
public:
    /// The plan must outlive it.
    explicit Panels(const Plan::Data& plan);

    /// Given the factors of the sparse rows, as `Elimination` leaves them, adds the rest of L to
    /// them, and fills the block with what remains to be factored.
    void reduce(std::span<const double> jacobian, double shift, double* factors, DenseLu& block);

private:
    static constexpr std::size_t height = dense_block; // Taller ones outgrow the first cache.
    struct alignas(dense_block * sizeof(double)) Column {
        double values[height];
    };

    void load(std::size_t row, std::size_t place, std::span<const double> jacobian, double shift);
    void apply_pivots(std::span<const Index> pivots, const double* upper);

    const Plan::Data& plan_;
    const Fill& fill_;
    graph::Pattern pivots_;       // For each panel, those that any of its rows meets.
    std::vector<Column> columns_; // All zero between panels.
};

} // namespace odewire::linear
