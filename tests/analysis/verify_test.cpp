#include "odewire/verify.hpp"

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "analysis/models.hpp"
#include "odewire/odeint.hpp"

namespace odewire {
namespace {

constexpr const char* cosine = "x'' = -x; x(0) = 1; x'(0) = 0";

/// The estimate over the true error.
double honesty(const Options& options) {
    double error = 0;
    const auto measure = [&](std::span<const double> row) {
        error = std::max(error, std::abs(row[1] - std::cos(row[0])));
    };
    return Model::parse(cosine).verify(options, {.row = measure}).columns[0].error / error;
}

TEST(Verify, ARowAtAZeroIsNoLossOfTheSolution) {
    const Verification found = Model::parse(cosine).verify({.at = {M_PI / 2}});
    EXPECT_EQ(found.columns[0].final_digits, 0);
    EXPECT_FALSE(found.columns[0].lost_from);
}

TEST(Verify, TheEstimateIsJustAboveTheTrueError) {
    for (const Options& options : std::vector<Options>{
             {.to = 30},
             {.to = -30, .rtol = 1e-3},
             {.to = 30, .each_step = true, .method = Method::tsit5},
             {.to = 30, .method = Method::rodas5p, .rtol = 1e-5, .atol = 1e-5},
             {.to = 3, .method = Method::euler, .step = 0.01},
             {.to = 30, .points = 300'000, .rtol = 1e-6},
         }) {
        const double ratio = honesty(options);
        EXPECT_GE(ratio, 1);
        EXPECT_LE(ratio, 2);
    }
}

TEST(Verify, NeverClaimsMoreAtTheLimitOfPrecision) {
    EXPECT_GE(honesty({.to = 30, .rtol = 1e-14}), 1);
}

TEST(Verify, CountsTheLastRowsDigitsFromItsOwnValue) {
    // Euler's method gives 0.999^10000 for exp(-10): 0.5% off, though never by more than 2e-4.
    const Verification check =
        Model::parse("x' = -x; x(0) = 1").verify({.to = 10, .method = Method::euler, .step = 1e-3});
    EXPECT_EQ(check.columns[0].digits, 3);
    EXPECT_EQ(check.columns[0].final_digits, 2);
    EXPECT_TRUE(check.notes.empty());
}

TEST(Verify, SaysWhenChaosHasEatenTheDigits) {
    const Model lorenz = Model::parse("x' = 10*(y - x); y' = x*(28 - z) - y; z' = x*y - 8/3*z\n"
                                      "x(0) = -8; y(0) = 8; z(0) = 27");
    EXPECT_FALSE(lorenz.verify({.to = 5}).chaotic);
    for (const Options& options : {Options{.to = 100}, Options{.at = {100}}}) {
        const Verification check = lorenz.verify(options);
        EXPECT_TRUE(check.chaotic);
        EXPECT_EQ(check.columns[2].digits, 0);
        // With a Lyapunov exponent of 0.906, 1e-8 takes about 20 time units to grow to 1.
        EXPECT_NEAR(check.columns[0].lost_from.value_or(0), 22, 10);
        EXPECT_NE(check.report().find("chaotic"), std::string::npos);
    }
}

TEST(Verify, DriftIsNotCalledChaos) {
    const Verification check =
        Model::parse(cosine).verify({.to = 10000, .method = Method::rodas5p, .rtol = 1e-3});
    EXPECT_TRUE(check.columns[0].lost_from);
    EXPECT_FALSE(check.chaotic);
}

TEST(Verify, ARunThatStopsIsComparedAtItsOwnEnd) {
    const Model model = Model::parse("x' = -x; x(0) = 1; when x < 0.5: x = 7, stop");
    for (const double rtol : {1e-5, 1e-6, 1e-8}) {
        EXPECT_GE(model.verify({.to = 10, .rtol = rtol}).columns[0].digits, 4);
    }
}

TEST(Verify, StepsThatEndOnEventsAreNoErrors) {
    const Model model = Model::parse("x' = -x; x(0) = 1; when x < 0.5: x = 1");
    EXPECT_GE(model.verify({.to = 10, .each_step = true}).columns[0].digits, 5);
}

TEST(Verify, AFixedStepPastABlowUpHasNoDigits) {
    const Verification check = Model::parse("x' = x^2; x(0) = 1")
                                   .verify({.to = 1.5, .method = Method::euler, .step = 0.25});
    EXPECT_EQ(check.columns[0].digits, 0);
    EXPECT_NE(check.report().find("reference solve failed"), std::string::npos);
}

/// Verifies a run with one row, and expects the estimate for its first column to be the true error.
Verification expect_true_error(const Model& model, const Options& options, double truth) {
    double error = 0;
    Verification check = model.verify(
        options, {.row = [&](std::span<const double> row) { error = std::abs(row[1] - truth); }});
    EXPECT_GT(error, 0.1 * std::abs(truth)) << "the run is too good to test anything";
    EXPECT_GE(check.columns[0].error, error);
    EXPECT_EQ(check.columns[0].final_digits, 0);
    EXPECT_FALSE(check.chaotic);
    return check;
}

TEST(Verify, SeesGrowthFromFarBeneathAnyTighterAtol) {
    // x = exp(-depth*t*(2 - t)) is back at 1 from exp(-depth). A stiff method damps what it cannot
    // see.
    const Model model = Model::parse("x' = 2*depth*(t - 1)*x; x(0) = 1; depth = 1");
    for (const double depth : {60.0, 500.0}) {
        const Verification check = expect_true_error(
            model, {.set = {{"depth", depth}}, .at = {2}, .method = Method::bdf, .atol = 1e-6}, 1);
        EXPECT_TRUE(check.independent);
        EXPECT_TRUE(mentions(check.report(), "with atol 0 the digits are back"));
    }
}

TEST(Verify, SeesASeedThatAtolHid) {
    // The logistic curve is halfway at t = log(1/x(0)).
    expect_true_error(Model::parse("x' = x*(1 - x); x(0) = exp(-100)"),
                      {.at = {100}, .method = Method::rodas5p, .atol = 1e-9}, 0.5);
}

TEST(Verify, SeesABumpThatEveryLongStepLeaps) {
    // No analysis of the rates can find a bump inside a function that cannot be traced.
    const auto rates = [](double, const std::vector<double>& y, std::vector<double>& dy) {
        dy = {1e3 * std::exp(-std::pow(y[1] - 617, 2)), 1};
    };
    expect_true_error(to_model(rates, {0, 0}), {.at = {1000}}, 1e3 * std::sqrt(M_PI));
}

TEST(Verify, SeesAWallThatAFixedStepPassesThrough) {
    // With half the barrier's energy, the particle is on its way back at the speed that it came.
    expect_true_error(Model::parse("v' = 2*x/exp(x^2); x' = v; x(0) = -310; v(0) = 1"),
                      {.at = {600}, .method = Method::tsit5, .step = 300}, -1);
}

TEST(Verify, SeesAStopThatTheRunMissed) {
    const Verification check =
        Model::parse("x' = x*(1 - x); x(0) = exp(-100); when x > 0.5: stop")
            .verify({.at = {50, 110, 120}, .method = Method::rodas5p, .atol = 1e-9});
    EXPECT_EQ(check.columns[0].digits, 0);
    EXPECT_TRUE(mentions(check.report(), "and the reference at"));
}

TEST(Verify, ChecksByAMethodThatTookNoStepOfTheRun) {
    const Model kinetics = example("kinetics");
    for (const Verification& check :
         {kinetics.verify(), kinetics.verify({.method = Method::bdf}),
          Model::parse(cosine).verify({.to = 10, .method = Method::vern7}),
          Model::parse(cosine).verify({.to = 10, .method = Method::vern9})}) {
        EXPECT_NE(check.reference_method, Method::automatic);
        EXPECT_EQ(std::ranges::count(check.stats.methods, check.reference_method), 0);
        EXPECT_TRUE(check.independent);
        EXPECT_GE(check.columns[0].digits, 6);
    }
}

TEST(Verify, VouchesForSoundRunsOfTheClassicProblems) {
    for (const std::string name :
         {"robertson", "hires", "orego", "vdpol", "pollu", "lotka-volterra"}) {
        const Verification check = Model::load("tests/cases/classic/" + name + ".odw").verify();
        EXPECT_TRUE(check.independent) << name;
        EXPECT_TRUE(check.notes.empty()) << check.report();
        for (const Verification::Column& column : check.columns) {
            EXPECT_GE(column.digits, 5) << name;
        }
    }
}

TEST(Verify, SaysWhatIsUncheckedWhereAtolZeroCannotFinish) {
    // From t = 1 the rate of z is nothing but rounding, of which no digit can be had.
    const Verification check = Model::parse("x' = -x; z' = if t < 1 then 0 else sin(t*x)^2 + "
                                            "cos(t*x)^2 - 1 - 1e3*z; x(0) = 1; z(0) = 0")
                                   .verify({.to = 5, .columns = {"x"}, .atol = 1e-10});
    EXPECT_FALSE(check.independent);
    EXPECT_TRUE(mentions(check.report(), "with atol 0 did not get past t = 1"));
    EXPECT_GE(check.columns[0].digits, 7);
}

} // namespace
} // namespace odewire
