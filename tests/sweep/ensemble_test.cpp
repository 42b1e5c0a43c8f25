#include "odewire/sweep.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace odewire {
namespace {

// From zero, X is Poisson with the mean k*(1 - exp(-t)).
const char* const arrivals =
    "reaction 0 -> X: k; reaction X -> 0: 1; X(0) = 0; k = 10; time 0 to 2";
const char* const drifting = "noise w; X' = -X + k*w; X(0) = 0; k = 1; time 0 to 2";

TEST(Ensemble, RunsEqualLoneRunsOnAnyThreadsAndLanes) {
    for (const char* const text : {arrivals, drifting}) {
        const Model model = Model::parse(text);
        Options options{.points = 4, .stochastic = text == arrivals, .seed = 5};
        std::vector<double> alone;
        for (; options.run_number < 21; ++options.run_number) {
            const std::vector<double> path = model.simulate(options)["X"];
            alone.insert(alone.end(), path.begin(), path.end());
        }
        options.run_number = 0;
        for (const auto& [threads, lanes] : {std::pair(1U, 1U), {1U, 0U}, {3U, 0U}}) {
            const SweepResult all =
                model.sweep({.run = options, .threads = threads, .lanes = lanes, .runs = 21});
            EXPECT_EQ(all.names, (std::vector<std::string>{"run", "t", "X"}));
            EXPECT_EQ(all["X"], alone) << text;
        }
        options.seed = 0;
        EXPECT_EQ(model.sweep({.seed = 5, .run = options, .runs = 21})["X"], alone);
        EXPECT_NE(model.sweep({.seed = 6, .run = options, .runs = 21})["X"], alone);
    }
}

TEST(Ensemble, EachPointHasTheMomentsOfItsOwnLaw) {
    constexpr std::size_t runs = 400;
    const SweepResult result = Model::parse(arrivals).sweep({.vary = {Vary::list("k", {3, 30, 3})},
                                                             .run = {.stochastic = true},
                                                             .runs = runs,
                                                             .summary = true});
    EXPECT_EQ(result.names, (std::vector<std::string>{"k", "t", "runs", "X_mean", "X_sd"}));
    ASSERT_EQ(result["runs"], std::vector<double>(3, runs));
    for (std::size_t i = 0; i < 3; ++i) {
        const double mean = result["k"][i] * (1 - std::exp(-2));
        EXPECT_NEAR(result["X_mean"][i], mean, 4 * std::sqrt(mean / runs));
        EXPECT_NEAR(result["X_sd"][i], std::sqrt(mean), 4.5 * std::sqrt(mean / (2 * runs)));
    }
    EXPECT_NE(result["X_sd"][0], result["X_sd"][2]); // No two points share their paths.
}

TEST(Ensemble, ASummaryIsOfTheRowsAndKeepsTheFirstPathsForItsFan) {
    const Model model = Model::parse(arrivals);
    SweepOptions options{.run = {.points = 3, .stochastic = true}, .runs = 50};
    const SweepResult rows = model.sweep(options);
    options.summary = true;
    const Sweep sweep(model, options);
    SweepCollector collector(sweep);
    for (const std::size_t part : {3, 1, 0, 2}) {
        collector.add(sweep.run(sweep.runs().part(part, 4)));
    }
    const SweepResult summary = collector.result();
    EXPECT_EQ(summary.names, (std::vector<std::string>{"t", "X_mean", "X_sd"}));
    EXPECT_EQ(summary.values, model.sweep(options).values);
    double total = 0;
    for (std::size_t run = 0; run < 50; ++run) {
        total += rows["X"][3 * run + 2];
    }
    EXPECT_EQ(summary["X_mean"][2], total / 50);
    EXPECT_EQ(summary["X_sd"][0], 0);

    ASSERT_EQ(summary.paths.size(), 20 * 3 * 3);
    EXPECT_TRUE(std::equal(summary.paths.begin(), summary.paths.end(), rows.values.begin()));
    const Figure::Panel panel = plot(sweep, summary).panels.at(0);
    EXPECT_EQ(std::ranges::count_if(panel.curves, &Figure::Curve::faint), 20);
    EXPECT_EQ(panel.curves.back().y, summary["X_mean"]);
    EXPECT_EQ(panel.bands.at(0).high[2], summary["X_mean"][2] + summary["X_sd"][2]);
}

TEST(Ensemble, RunsPastTheLimitCountForAsLongAsTheyLasted) {
    const Model model = Model::parse("reaction 0 -> X: 10; X(0) = 0");
    SweepOptions options{.run = {.at = {0.1, 2}, .stochastic = true}, .runs = 60};
    const std::vector<double> counts = model.sweep(options)["X"];
    const auto over = std::ranges::count_if(counts, [](double count) { return count > 20; });
    ASSERT_GT(over, 5);

    options.summary = true;
    const double early_mean = model.sweep(options)["X_mean"][0];
    options.run.limits.firings = 20;
    const SweepResult limited = model.sweep(options);
    EXPECT_EQ(std::ssize(limited.failures), over);
    EXPECT_EQ(limited["runs"], (std::vector<double>{60, static_cast<double>(60 - over)}));
    EXPECT_EQ(limited["X_mean"][0], early_mean);
    ASSERT_EQ(limited.warnings.size(), 1);
    EXPECT_NE(limited.warnings[0].find("biased"), std::string::npos);
}

TEST(Ensemble, CanBeInterruptedInTheMiddleOfAllItsRuns) {
    SweepOptions options{
        .run = {.to = 1, .points = 1, .stochastic = true}, .threads = 2, .runs = 2};
    options.run.progress = [](double) { return false; };
    const Sweep sweep(Model::parse("reaction 0 -> X: 1e12; X(0) = 0"), options);
    std::size_t batches = 0;
    EXPECT_THROW(sweep.stream(sweep.runs(), [&](const SweepResult&) { ++batches; }), Interrupted);
    EXPECT_EQ(batches, 0);
}

TEST(Ensemble, NeedsRandomnessAndNumbersItsOwnRuns) {
    const Model model = Model::parse(arrivals);
    EXPECT_THROW(model.sweep({.runs = 2}), ModelError);
    EXPECT_THROW(model.sweep({.run = {.stochastic = true, .run_number = 1}, .runs = 2}),
                 ModelError);
}

} // namespace
} // namespace odewire
