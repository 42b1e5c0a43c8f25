// Random bits as a function of a seed, a run's number and a place. Nothing is carried from one draw
// to the next, so a path is the same on any thread, in any lane and after any refused step.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace odewire::solve {

/// Philox4x64-10 (Salmon, Moraes, Dror and Shaw, 2011), with the seed and the run as its key.
struct Random {
    static constexpr std::size_t block_size = 4; ///< In words.

    /// Different places have independent blocks.
    struct Place {
        std::uint64_t stream = 0;
        std::uint64_t block = 0;
        std::uint64_t branch = 0; ///< For a stream's own use.
    };

    /// The words of the block at `first`, and then of the blocks after it.
    void fill(Place first, std::span<std::uint64_t> words) const;

    std::uint64_t seed = 0;
    std::uint64_t run = 0;
};

constexpr std::uint64_t firing_stream = 0;
constexpr std::uint64_t first_noise_stream = 1;

/// The middle of one of 2^52 equal parts of (0, 1), chosen by the word's top bits.
inline double open_unit(std::uint64_t word) {
    constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
    return std::bit_cast<double>(one | word >> 12U) - (1 - 0x1p-53);
}

/// Reads the words from a place onwards, one at a time.
class RandomWords {
public:
    RandomWords(Random random, Random::Place first) : random_(random), place_(first) {}

    std::uint64_t next() {
        if (used_ == words_.size()) {
            random_.fill(place_, words_);
            place_.block += blocks;
            used_ = 0;
        }
        return words_[used_++];
    }

private:
    static constexpr std::size_t blocks = 8; // Few, since a short run wastes the rest.

    Random random_;
    Random::Place place_;
    std::array<std::uint64_t, blocks * Random::block_size> words_{};
    std::size_t used_ = words_.size();
};

} // namespace odewire::solve
