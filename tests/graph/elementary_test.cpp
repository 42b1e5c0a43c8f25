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
    {Op::exp, expl, 1},   {Op::log, logl, 1},     {Op::sin, sinl, 1},
    {Op::cos, cosl, 1},   {Op::expm1, expm1l, 2}, {Op::exprel, long_exprel, 3},
    {Op::tanh, tanhl, 3}, {Op::log2, log2l, 1},   {Op::log10, log10l, 1},
    {Op::atan, atanl, 2}};

void expect_near(Op op, double x, double y, long double exact, double ulps) {
    const auto nearest = static_cast<double>(exact);
    const double got = apply(op, x, y);
    const double ulp = std::abs(nearest) - std::nextafter(std::abs(nearest), -1.0);
    const bool right = std::isnan(nearest)
                           ? std::isnan(got)
                           : (got == nearest || std::abs(got - exact) < ulps * ulp) &&
                                 std::signbit(got) == std::signbit(nearest);
    ASSERT_TRUE(right) << spelling(op) << std::hexfloat << " of " << x << " and " << y << " is "
                       << got << ", not " << nearest;
}

void expect_within_ulps(const Elementary& function, double x) {
    expect_near(function.op, x, 0, function.exact(x), function.ulps);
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
    EXPECT_EQ(4 * apply(Op::atan, 1), std::numbers::pi);
    for (int n = -300; n <= 300; ++n) {
        EXPECT_EQ(apply(Op::log2, std::ldexp(1, n)), n);
        EXPECT_EQ(apply(Op::log10, std::stod("1e" + std::to_string(n))), n);
    }
}

TEST(Elementary, PowersAreAccurateAndExactWhereTheyCanBe) {
    const auto expect_power = [](double x, double y) {
        expect_near(Op::pow, x, y, powl(x, y), 1.5);
    };
    std::mt19937_64 random(2);
    std::uniform_real_distribution<double> signed_unit(-1, 1);
    for (int i = 0; i < 50'000 && !HasFailure(); ++i) {
        for (const double octaves : {1, 60, 1074}) {
            const double x = std::exp2(octaves * signed_unit(random));
            expect_power(x, (i % 2 == 0 ? 20 : 2) * signed_unit(random));
        }
    }
    const double infinity = HUGE_VAL;
    for (const double x :
         {0.0, -0.0, 1.0, -1.0, -2.0, 0.5, 1e-310, infinity, -infinity, std::nan("")}) {
        for (const double y :
             {0.0, 1.0, 2.0, 3.0, 5.0, -1.0, 0.5, -2.5, 1e20, infinity, std::nan("")}) {
            expect_power(x, y);
        }
    }
    for (int n = 1; n < 1000; ++n) {
        ASSERT_EQ(apply(Op::pow, n * n, 0.5), n);
        ASSERT_EQ(apply(Op::pow, n * n, 1.5), n * n * n);
    }
    EXPECT_EQ(apply(Op::pow, 10, 22), 1e22);
}

TEST(Elementary, ConstantsFoldAsStoredSweepsExpect) {
    Graph graph;
    for (int i = 1; i < 200; ++i) {
        const double x = 0.05 * i;
        EXPECT_EQ(graph[graph.make(Op::exp, graph.constant(x))].value(), std::exp(x));
        EXPECT_EQ(graph[graph.make(Op::sin, graph.constant(x))].value(), std::sin(x));
        EXPECT_EQ(graph[graph.make(Op::pow, graph.constant(x), graph.constant(0.3))].value(),
                  std::pow(x, 0.3));
    }
}

} // namespace
} // namespace odewire::graph
