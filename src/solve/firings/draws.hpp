#pragma once

#include <algorithm>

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

    double wait() const { return waits_[next_]; }          ///< Exponential, with mean 1.
    double* choice() { return &uniforms_[batch + next_]; } ///< Uniform on (0, 1).
    void pass() {
        if (++next_ == batch) {
            refill();
        }
    }

private:
    static constexpr std::size_t batch = Propensities::batch;

    void refill() {
        std::array<std::uint64_t, 2 * batch> words; // NOLINT(*-member-init): it is filled at once.
        random_.fill({firing_stream, block_}, words);
        block_ += words.size() / Random::block_size;
        std::ranges::transform(words, uniforms_.begin(), open_unit);
        logarithms_({.work = uniforms_.data(), .result = waits_.data()}, scratch_);
        next_ = 0;
    }

    Random random_;
    const Routine& logarithms_;
    std::uint64_t block_ = 0;
    std::size_t next_ = 0;
    std::array<double, 2 * batch> uniforms_{};
    std::array<double, batch> waits_{};
    codegen::Scratch scratch_;
};

} // namespace odewire::solve
