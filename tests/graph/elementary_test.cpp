#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "graph/graph.hpp"

namespace odewire::graph {
namespace {

struct Elementary {
    Op op;
    long double (*exact)(long double);
    double ulps;
};

long double long_exprel(long double x) {
    return x == 0 || x == HUGE_VALL ? 1 + x : expm1l(x) / x;
}

const std::vector<Elementary> elementary_functions{
    {Op::exp, expl, 1},     {Op::log, logl, 1},           {Op::sin, sinl, 1},  {Op::cos, cosl, 1},
    {Op::expm1, expm1l, 2}, {Op::exprel, long_exprel, 3}, {Op::tanh, tanhl, 3}};

void expect_within_ulps(const Elementary& function, double x) {
    const long double exact = function.exact(x);
    const auto nearest = static_cast<double>(exact);
    const double got = apply(function.op, x);
    const double ulp = std::abs(nearest) - std::nextafter(std::abs(nearest), -1.0);
    const bool right = std::isnan(nearest)
                           ? std::isnan(got)
                           : (got == nearest || std::abs(got - exact) < function.ulps * ulp) &&
                                 std::signbit(got) == std::signbit(nearest);
    ASSERT_TRUE(right) << spelling(function.op) << std::hexfloat << " of " << x << " is " << got
                       << ", not " << nearest;
}

TEST(Elementary, IsAccurateAtEveryScale) {
    std::mt19937_64 random(1);
    const auto between = [&](double low, double high) {
        return std::uniform_real_distribution(low, high)(random);
    };
    for (const Elementary& function : elementary_functions) {
        for (int i = 0; i < 20'000 && !HasFailure(); ++i) {
            const double sign = i % 2 == 0 ? 1 : -1;
            const double quarter_turns = std::floor(std::exp2(between(0, 31)));
            for (const double x :
                 {between(0, 2), between(0, 40), between(0, 709), std::exp2(between(-60, 40)),
                  1 + sign * std::exp2(between(-52, 0)), quarter_turns * std::numbers::pi / 2,
                  -between(700, 750) * sign}) {
                expect_within_ulps(function, sign * x);
            }
            expect_within_ulps(function, -std::exp2(between(-1074, 1024)));
            expect_within_ulps(function, std::exp2(between(10, 1024)));
            expect_within_ulps(function, std::exp2(between(-1074, 0)));
        }
    }
}

TEST(Elementary, KeepsZerosInfinitiesAndTheEndsOfTheRange) {
    using Limits = std::numeric_limits<double>;
    for (const Elementary& function : elementary_functions) {
        for (const double x :
             {0.0, 1.0, Limits::denorm_min(), Limits::min(), Limits::max(), 709.78, 745.13, 745.14,
              1e9, 1e300, Limits::infinity(), Limits::quiet_NaN()}) {
            expect_within_ulps(function, -x);
            expect_within_ulps(function, x);
        }
    }
    EXPECT_EQ(apply(Op::exp, 0), 1);
    EXPECT_EQ(apply(Op::log, 1), 0);
    EXPECT_EQ(apply(Op::cos, std::numbers::pi), -1);
    EXPECT_EQ(apply(Op::sin, std::numbers::pi / 2), 1);
    EXPECT_EQ(apply(Op::tanh, 20), 1);
}

TEST(Elementary, ConstantsFoldAsStoredSweepsExpect) {
    Graph graph;
    for (int i = 1; i < 200; ++i) {
        const double x = 0.05 * i;
        EXPECT_EQ(graph[graph.make(Op::exp, graph.constant(x))].value(), std::exp(x));
        EXPECT_EQ(graph[graph.make(Op::sin, graph.constant(x))].value(), std::sin(x));
    }
}

} // namespace
} // namespace odewire::graph
