// A Jacobian's modes, and the figures that follow from them.
#pragma once

#include <span>
#include <string>

#include "analysis/eigen/sparse.hpp"
#include "odewire/answers.hpp"

namespace odewire::analysis {

/// Dense methods cost the cube of a block's size, so larger blocks have their extremes estimated.
constexpr std::size_t largest_dense_block = 2000;
/// The same where the spectrum is needed at many points.
constexpr std::size_t largest_quick_block = 150;

class Spectrum {
public:
    /// The eigenvalues nearest zero are put down to the conservation laws, one for each.
    Spectrum(const Sparse& jacobian, std::size_t laws,
             std::size_t dense_limit = largest_dense_block);

    /// By falling |Re|, then by falling size.
    const std::vector<Mode>& modes() const { return modes_; }
    bool estimated() const { return estimated_; }
    /// The variables with the largest shares in one of the modes, largest first.
    std::vector<Weight> participants(const Mode& mode, std::span<const std::string> names) const;

private:
    std::vector<Block> blocks_;
    std::vector<Mode> modes_;
    std::vector<Index> block_of_;
    bool estimated_ = false;
};

/// The modes that decay or grow, which stand first.
std::span<const Mode> moving_modes(std::span<const Mode> modes);
std::size_t count_of(std::span<const Mode> modes, Mode::Kind kind);

double stiffness_ratio(std::span<const Mode> modes);
/// The largest h with |1 + h*eigenvalue| <= 1 for every mode that does not grow by itself.
double euler_step_limit(std::span<const Mode> modes);

} // namespace odewire::analysis
