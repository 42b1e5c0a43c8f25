#pragma once

#include "solve/base/random.hpp"
#include "solve/compiled/propensities.hpp"

namespace odewire::solve {

/// The pairs of random numbers that firings use up. A pair may be looked at any number of times,
/// so a run can pause for a row without changing its path.
class Draws {
public:
    Draws(Random random, const Routine& logarithms) : random_(random), logarithms_(logarithms) {
        refill();
    }

    double choice() const { return numbers_[next_]; }       ///< Uniform on (0, 1).
    double wait() const { return numbers_[batch + next_]; } ///< Exponential, with mean 1.
    /// The rest of the batch, for a kernel.
    double* rest() { return &numbers_[next_]; }
    std::size_t left() const { return batch - next_; }
    void pass(std::size_t pairs = 1) {
        next_ += pairs;
        if (next_ == batch) {
            refill();
        }
    }

private:
    static constexpr std::size_t batch = Propensities::batch;

    /// One word w makes a pair, as the point (w, w*golden) of a lattice of 2^64 in the unit square.
    /// The partial quotients of golden/2^64 add up to 225, so any rectangle has its share of the
    /// points to within about 225/2^64. Two words would be no finer as doubles, and cost twice as
    /// much.
    void refill() {
        constexpr std::uint64_t golden = 0x9E3779B97F4A7C15;
        std::array<std::uint64_t, batch> words{};
        random_.fill({firing_stream, block_}, words);
        block_ += batch / Random::block_size;
        for (std::size_t k = 0; k < batch; ++k) {
            uniforms_[k] = open_unit(words[k]);
            numbers_[k] = open_unit(words[k] * golden);
        }
        logarithms_({.work = uniforms_.data(), .result = &numbers_[batch]}, scratch_);
        next_ = 0;
    }

    Random random_;
    const Routine& logarithms_;
    std::uint64_t block_ = 0;
    std::size_t next_ = 0;
    std::array<double, batch> uniforms_{}; // Behind the waits.
    std::array<double, 2 * batch> numbers_{};
    codegen::Scratch scratch_;
};

} // namespace odewire::solve
