#include <fmt/format.h>

#include "model/built.hpp"

namespace odewire::model {
namespace {

/// The pattern for k from 1 to count, with k as {0} and k-1 as {1}.
std::string numbered(std::string_view pattern, int count) {
    std::string text;
    for (int k = 1; k <= count; ++k) {
        text += fmt::format(fmt::runtime(pattern), k, k - 1);
    }
    return text;
}

TEST(Size, LongSumsAndChainsAreOrdinary) {
    constexpr int n = 200'000;
    EXPECT_EQ(Built("x(0) = 1; x' = 0" + numbered(" + {0}*x", n)).rate("x"), n * (n + 1.0) / 2);
    const std::string index = fmt::format("u[a{0}]' = a{0}; a0 = 0\n", n);
    EXPECT_EQ(Built(index + numbered("a{0} = a{1} + 1\n", n)).rate("u[200000]"), n);
    EXPECT_EQ(
        Built("x(0) = 7.5; x' =" + numbered(" if x < {0} then {0} else", 20'000) + " 0").rate("x"),
        8);
}

TEST(Size, WorkIsLinearWhenEachIndexWaitsForTheNext) {
    const std::string text = "N = 5000; for i in 1..N; c[i] = if c[i+1] > 0 then c[i+1] + 1 else "
                             "0; end; c[N+1] = 1; x' = c[1]";
    EXPECT_EQ(Built(build(text, {}, {}, {.steps = 5000 * 100})).rate("x"), 5001);
}

TEST(Size, ASumInALoopIsAddedOnceUnlessItReadsTheIndex) {
    const std::string text = R"(
        function f(a) = sum(a*j for j in 1..100)
        for i in 1..N, k in 1..2
          x[i,k]' = sum(k*c[j] for j in 1..N) + f(k) + i
        end
        for i in 1..N; c[i] = i; end
        N = 2000)";
    Built built(build(text, {}, {}, {.steps = 2000 * 1000}));
    EXPECT_EQ(built.rate("x[7,1]"), 2'001'000 + 5050 + 7);
    EXPECT_EQ(built.rate("x[9,2]"), 2 * (2'001'000 + 5050) + 9);
}

TEST(Size, ComponentsNestDeeply) {
    const std::string nest = "component C0; x' = 1; end\n" +
                             numbered("component C{0}; c = C{1}(x = x); x' += 1; end\n", 1100);
    EXPECT_EQ(Built(nest + "c = C900(x = x)").rate("x"), 901);
    EXPECT_TRUE(refuses(nest + "c = C1100()", "nested beyond the limit of 1000 levels"));
}

TEST(Size, ExpansionIsRefusedAtItsLimits) {
    EXPECT_TRUE(
        refuses("for i in 1..1e12; u[i]' = 1; end", "expand beyond the limit of 100000000 steps"));
    EXPECT_TRUE(refuses("x' = sum(i for i in 1..1e5, j in 1..1e5)", "1:16: the model's loops"));
    EXPECT_TRUE(refuses("x' = sum(1 for i in 1..1e300)", "an index must lie within"));
    const std::string deep =
        "function f0(a) = a\n" +
        numbered("function f{0}(a) = " + std::string(250, '-') + "f{1}(a)\n", 100);
    EXPECT_TRUE(refuses(deep + "x' = f100(x)", "nested beyond the limit of 1200 levels"));

    const auto refuses_within = [](const std::string& text, const Limits& limits,
                                   const std::string& expected) {
        return throws([&] { build(text, {}, {}, limits); }, expected);
    };
    const std::string functions = "function f0(a) = sin(a)\n" +
                                  numbered("function f{0}(a) = f{1}(f{1}(a))\n", 60) +
                                  "x' = f60(x)";
    EXPECT_TRUE(refuses_within(functions, {.nodes = 1000}, "limit of 1000 operations"));
    const std::string components = "component C0; end\n" +
                                   numbered("component C{0}; a = C{1}(); b = C{1}(); end\n", 60) +
                                   "c = C60()";
    EXPECT_TRUE(refuses_within(components, {.steps = 10'000}, "limit of 10000 steps"));
    EXPECT_TRUE(
        refuses_within("for i in 1..2000; k[i] = 1; end", {.names = 1000}, "limit of 1000 names"));
}

} // namespace
} // namespace odewire::model
