#include "solve/base/random.hpp"

#include <algorithm>

#if __has_include(<Random123/philox.h>)
#define R123_USE_SSE 0 // Philox needs no intrinsics, and their headers are slow to compile.
#include <Random123/philox.h>
#define ODEWIRE_HAS_RANDOM123
#endif

namespace odewire::solve {
namespace {

using RandomBlock = std::array<std::uint64_t, Random::block_size>;

#ifdef ODEWIRE_HAS_RANDOM123

RandomBlock philox(const RandomBlock& counter, std::uint64_t key0, std::uint64_t key1) {
    const auto words =
        r123::Philox4x64()({{counter[0], counter[1], counter[2], counter[3]}}, {{key0, key1}});
    return {words[0], words[1], words[2], words[3]};
}

#else

/// The paper's ten rounds, for the package collections that lack Random123, as conda-forge does.
RandomBlock philox(RandomBlock words, std::uint64_t key0, std::uint64_t key1) {
    const auto low = [](__uint128_t product) { return static_cast<std::uint64_t>(product); };
#pragma GCC unroll 10
    for (int round = 0; round < 10; ++round) {
        const __uint128_t first = __uint128_t{0xD2E7470EE14C6C93} * words[0];
        const __uint128_t second = __uint128_t{0xCA5A826395121157} * words[2];
        words = {low(second >> 64U) ^ words[1] ^ key0, low(second),
                 low(first >> 64U) ^ words[3] ^ key1, low(first)};
        key0 += 0x9E3779B97F4A7C15;
        key1 += 0xBB67AE8584CAA73B;
    }
    return words;
}

#endif

} // namespace

void Random::fill(Place first, std::span<std::uint64_t> words) const {
    for (std::uint64_t block = first.block; !words.empty(); ++block) {
        const RandomBlock bits = philox({block, first.stream, first.branch, 0}, seed, run);
        if (words.size() < block_size) {
            std::copy_n(bits.begin(), words.size(), words.begin());
            return;
        }
        std::ranges::copy(bits, words.begin());
        words = words.subspan(block_size);
    }
}

} // namespace odewire::solve
