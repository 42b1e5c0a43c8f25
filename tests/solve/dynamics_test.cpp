#include "solve/compiled/dynamics.hpp"

#include <gtest/gtest.h>

namespace odewire::solve {
namespace {

/// The attempts that a system of decays makes on arrays.
int attempts_until_fused(std::size_t size) {
    Workshop workshop;
    std::vector<Id> rates(size);
    for (std::size_t i = 0; i < size; ++i) {
        rates[i] = workshop.graph.neg(workshop.graph.state(i));
    }
    const Dynamics dynamics(workshop, rates, {});
    int attempts = 0;
    while (attempts < 10'000 && dynamics.fused_if_hot({Method::vern7}) == nullptr) {
        ++attempts;
    }
    return attempts;
}

TEST(Dynamics, FusesACostlyStepLaterThanACheapOne) {
    EXPECT_EQ(attempts_until_fused(2), 200);
    EXPECT_EQ(attempts_until_fused(100), 1000);
}

} // namespace
} // namespace odewire::solve
