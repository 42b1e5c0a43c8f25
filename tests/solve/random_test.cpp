#include "solve/base/random.hpp"

#include <gtest/gtest.h>

namespace odewire::solve {
namespace {

TEST(Random, GivesTheWordsOfNumPysPhilox) {
    // Philox(key=[12345, 7], counter=[4, 2, 3, 0]).random_raw(6), which begins at the next block.
    constexpr std::array<std::uint64_t, 6> expected{0xf53d5643db06a284, 0x1bdc498493be72a4,
                                                    0x521031650de73834, 0x915fce295daeba4b,
                                                    0xd7339c12e3a04833, 0x21a9a4ad7caf6787};
    std::array<std::uint64_t, 6> words{};
    Random{.seed = 12345, .run = 7}.fill({.stream = 2, .block = 5, .branch = 3}, words);
    EXPECT_EQ(words, expected);
}

TEST(Random, WordsAreTheSameOneAtATimeAsAllAtOnce) {
    const Random random{.seed = 1, .run = 2};
    std::array<std::uint64_t, 101> words{};
    random.fill({.block = 3}, words);
    RandomWords reader(random, {.block = 3});
    for (const std::uint64_t word : words) {
        EXPECT_EQ(reader.next(), word);
    }
}

TEST(Random, FractionsStayClearOfBothEnds) {
    EXPECT_EQ(open_unit(0), 0x1p-53);
    EXPECT_EQ(open_unit(~std::uint64_t{0}), 1 - 0x1p-53);
}

} // namespace
} // namespace odewire::solve
