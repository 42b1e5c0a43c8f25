#include "odewire/sweep.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "sweep/moments.hpp"

namespace odewire {
namespace {

sweep::Moments::Cell moments_of(const std::vector<double>& values) {
    sweep::Moments moments;
    for (std::size_t run = 0; run < values.size(); ++run) {
        moments.add(run, std::span(values).subspan(run, 1));
    }
    return moments.cells().at(0);
}

TEST(Moments, HoldAtAnyScaleAndFarFromZero) {
    constexpr std::size_t count = 1001;
    const double deviation = std::sqrt(count * (count + 1) / 12.0); // Of consecutive numbers.
    for (const auto& [start, unit] :
         {std::pair(0.0, 1.0), {1e15, 1.0}, {0.0, 1e-250}, {0.0, -1e250}}) {
        std::vector<double> values(count);
        std::iota(values.begin(), values.end(), start);
        for (double& value : values) {
            value *= unit;
        }
        const auto cell = moments_of(values);
        EXPECT_NEAR(cell.mean() / unit, start + 500, 1e-15 * (start + 500));
        EXPECT_NEAR(cell.deviation() / std::abs(unit), deviation, 1e-12 * deviation);
    }
}

TEST(Moments, AreExactForEqualValuesAndUndefinedWhereTheyShouldBe) {
    const auto equal = moments_of(std::vector(777, 0.1));
    EXPECT_EQ(equal.mean(), 0.1);
    EXPECT_EQ(equal.deviation(), 0);
    EXPECT_EQ(moments_of({1, 0, 0, 7, 2, 0, 0, 1, 0, 2}).mean(), 1.3);
    EXPECT_TRUE(std::isnan(moments_of({5}).deviation()));
    EXPECT_TRUE(std::isnan(moments_of({1, std::nan(""), 2}).mean()));
}

TEST(Summary, HasTheSameBitsInAnyOrderOfAnyBatches) {
    const Model model = Model::parse("x' = -k*x; x(0) = 1; k = 1; time 0 to 2");
    const SweepOptions options{.vary = {Vary::normal("k", 1, 0.3)},
                               .samples = 203,
                               .run = {.points = 4},
                               .quantiles = {0.5},
                               .threads = 3,
                               .summary = true};
    const SweepResult whole = model.sweep(options);
    EXPECT_EQ(whole.names, (std::vector<std::string>{"t", "runs", "x_mean", "x_sd", "x_q0.5"}));
    const Sweep sweep(model, options);
    for (const std::size_t parts : {2, 11, 203}) {
        SweepCollector collector(sweep);
        for (std::size_t k = 0; k < parts; ++k) {
            collector.add(sweep.run(sweep.runs().part((5 * k + 1) % parts, parts)));
        }
        EXPECT_EQ(collector.result().values, whole.values) << parts;
    }
}

TEST(Summary, CountsTheRunsThatGotToEachTimeAndWarnsOfTheRest) {
    const SweepResult result = Model::parse("x' = k; x(0) = 0; when x > 5: stop")
                                   .sweep({.vary = {Vary::list("k", {1, 2, 6})},
                                           .run = {.at = {0.5, 2, 3, 9}},
                                           .summary = true});
    EXPECT_EQ(result["runs"], (std::vector<double>{3, 2, 1, 0}));
    EXPECT_NEAR(result["x_mean"][0], 1.5, 1e-12);
    EXPECT_NEAR(result["x_sd"][1], std::sqrt(2), 1e-12);
    EXPECT_NEAR(result["x_mean"][2], 3, 1e-12);
    EXPECT_TRUE(std::isnan(result["x_mean"][3]));
    ASSERT_EQ(result.warnings.size(), 1);
    EXPECT_TRUE(result.warnings[0].starts_with("3 of 3 runs failed or were stopped"));
}

} // namespace
} // namespace odewire
