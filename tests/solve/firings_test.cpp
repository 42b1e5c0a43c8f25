// Stochastic runs against the laws that they must have, by seeded ensembles.
#include <cmath>
#include <numbers>
#include <numeric>

#include <gtest/gtest.h>

#include "odewire/answers.hpp"
#include "odewire/model.hpp"
#include "odewire/plot.hpp"
#include "odewire/verify.hpp"
#include "solve/firings/sum_tree.hpp"

namespace odewire::solve {
namespace {

Result fired(const std::string& text, Options options) {
    options.stochastic = true;
    return Model::parse(text).simulate(options);
}

/// The column's mean and variance at a time must be within 4.5 of their standard errors.
void expect_law(const std::string& text, const std::string& column, double time, double mean,
                double variance, std::size_t runs = 600) {
    const Model model = Model::parse(text);
    std::vector<double> gaps;
    for (std::size_t run = 0; run < runs; ++run) {
        const Options options{
            .at = {time}, .columns = {column}, .rtol = 1e-6, .stochastic = true, .run_number = run};
        gaps.push_back(model.simulate(options).row(0)[1] - mean);
    }
    const auto moment = [&](int power) {
        const auto add = [&](double sum, double gap) { return sum + std::pow(gap, power); };
        return std::accumulate(gaps.begin(), gaps.end(), 0.0, add) / static_cast<double>(runs);
    };
    const double allowed = 4.5 / std::sqrt(static_cast<double>(runs));
    EXPECT_NEAR(moment(1), 0, allowed * std::sqrt(variance)) << text;
    EXPECT_NEAR(moment(2), variance, allowed * std::sqrt(moment(4) - moment(2) * moment(2)))
        << text;
}

void expect_binomial(const std::string& text, double time, double count, double chance) {
    expect_law(text, "X", time, count * chance, count * chance * (1 - chance));
}

template <class Error>
void expect_no_firing(const std::string& text, Options options, const std::string& words,
                      double time = 0) {
    try {
        fired(text, std::move(options));
        ADD_FAILURE() << text;
    } catch (const Error& error) {
        EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
        if constexpr (std::is_same_v<Error, SolveError>) {
            EXPECT_EQ(error.partial()->time().back(), error.time());
            EXPECT_TRUE(time == 0 || std::abs(error.time() - time) < 1e-4) << error.what();
        }
    }
}

TEST(Firings, CountOrderedPairs) {
    // Two molecules make the rate k*2*1.
    expect_law("reaction 2*A -> X: 0.5; A(0) = 2; X(0) = 0", "X", 1, 1 - std::exp(-1),
               std::exp(-1) - std::exp(-2));
    expect_binomial("component P; reaction a + b -> x: 0.5; end; p = P(a = A, b = A, x = X)\n"
                    "A(0) = 3; X(0) = 0",
                    0.3, 1, 1 - std::exp(-0.9));
}

TEST(Firings, GoBothWays) {
    expect_binomial("reaction A <-> X: 1, 3; A(0) = 20; X(0) = 0", 0.5, 20, (1 - std::exp(-2)) / 4);
}

TEST(Firings, FollowTheDependenciesOfALargeNetwork) {
    expect_binomial("for i in 1..40; reaction Y[i] -> Y[i+1]: 4; Y[i+1](0) = 0; end\n"
                    "Y[1](0) = 10; X = Y[4]",
                    1, 10, std::exp(-4) * 64 / 6);
}

TEST(Firings, FollowRatesOfTime) {
    const auto expect_poisson = [](const std::string& rate, double mean) {
        expect_law("reaction 0 => X: " + rate + "; X(0) = 0", "X", 2, mean, mean);
    };
    expect_poisson("20*sin(t)^2", 20 - 5 * std::sin(4));
    expect_poisson("if t > 1 and t < 1.000001 then 1e7 else 0", 10);
    expect_poisson("1e5*exp(-(1e4*(t - 1))^2)", 10 * std::sqrt(std::numbers::pi));
    expect_poisson("10*sin(t)/t", 16.054129768);
    expect_poisson("10*t - 5*t*t", 20.0 / 3);
    expect_law("reaction 0 => X: 5/sqrt(t); X(0) = 0", "X", 1, 10, 10, 100);
    expect_law("reaction 0 => X: 0.3*(t - 1)^(-0.7); X(0) = 0; time 1 to 2", "X", 2, 1, 1, 100);
    expect_binomial("reaction X -> 0: 2*t; X(0) = 30", 1, 30, std::exp(-1));
}

TEST(Firings, FollowContinuousVariables) {
    expect_binomial("reaction X -> 0: c; c' = -c; c(0) = 2; X(0) = 30", 1, 30,
                    std::exp(-2 * (1 - std::exp(-1))));
    // The heater slides at the threshold, and is on for a quarter of the time.
    expect_law("on = if T < 1 then 1 else 0; T' = 4*on - T; T(0) = 1\n"
               "reaction 0 => X: 40*on; X(0) = 0",
               "X", 1, 10, 10, 200);
}

TEST(Firings, DriveContinuousVariables) {
    // The integral of a Poisson process has the mean k*t^2/2 and the variance k*t^3/3.
    expect_law("reaction 0 -> X: 3; y' = X; X(0) = 0; y(0) = 0", "y", 2, 6, 8, 300);
    // A clock that stops when X goes, which it does at the rate y: y^2/2 is exponential.
    expect_law("reaction X -> 0: y; y' = X; X(0) = 1; y(0) = 0; z = y^2/2", "z", 10, 1, 1, 300);
}

TEST(Firings, EndASlideWhoseThresholdTheyMove) {
    for (const std::string line : {"reaction 0 -> X: 1", "reaction X -> 0: 0.2"}) {
        const Result run =
            fired(line + "; X(0) = 9; y' = 1e6*sign(X - y); y(0) = 0.5", {.to = 10, .points = 11});
        EXPECT_GT(run.stats().firings, 1);
        for (std::size_t k = 1; k < run.rows(); ++k) {
            EXPECT_NEAR(run["y"][k], run["X"][k], 1e-6) << line;
        }
    }
}

TEST(Firings, TakeHeldPortsOfOneNameForOneSpecies) {
    const std::string text = "component R; reaction a + b -> c: 10; end\n"
                             "r = R(a = H, b = H, c = Y); H = 1; Y(0) = 0";
    EXPECT_EQ(fired(text, {.to = 2}).stats().firings, 0);
}

TEST(Firings, LeaveOtherVariablesTheirAccuracy) {
    for (const Method method : {Method::automatic, Method::rodas5p, Method::bdf, Method::adams}) {
        const Result run = fired("reaction X -> 0: 1; y' = X - y; X(0) = 5; y(0) = 0",
                                 {.to = 3, .points = 7, .each_step = true, .method = method});
        double exact = 0;
        for (std::size_t k = 1; k < run.rows(); ++k) {
            const double count = run.row(k - 1)[1];
            exact = count + (exact - count) * std::exp(run.row(k - 1)[0] - run.row(k)[0]);
            EXPECT_NEAR(run.row(k)[2], exact, 1e-6) << to_string(method);
        }
    }
}

TEST(Firings, LetEventsFallExactly) {
    expect_binomial("reaction X -> 0: k; k = 0; X(0) = 5; at 1: X += 15, k = 2", 1.5, 20,
                    std::exp(-1));
    expect_binomial("reaction X -> 0: 1; X(0) = 5; y' = 1; y(0) = 0; when y > 1: X = 20", 2, 20,
                    std::exp(-1));
    // The tenth arrival comes after a gamma law's time.
    for (const std::string condition :
         {"X >= 10", "X == 10", "X > 9.5 and sin(t) < 2", "X > 9 + t/1e3"}) {
        expect_law("reaction 0 -> X: 2; X(0) = 0; T = 0; when " + condition + ": T = t", "T", 20, 5,
                   2.5, 150);
    }
}

TEST(Firings, SetOffAnEventBeforeTheNextRateIsJudged) {
    const Result run = fired("reaction 0 => X: 2.5 - X; X(0) = 0; when X > 2: X = 0", {.to = 50});
    EXPECT_EQ(run.events().size(), run.stats().firings / 3);
    const Result stopped = fired("reaction X -> 0: 1; X(0) = 9; when X == 0: stop", {.to = 100});
    EXPECT_EQ(stopped["X"].back(), 0);
    EXPECT_EQ(stopped.time().back(), stopped.events().at(0).time);
}

TEST(Firings, AreNoPileUpHoweverClose) {
    const Result run = fired("reaction 0 => X: if t > 1 then 1e10 else 0; X(0) = 0; n = 0\n"
                             "when X > 0: X = 0, n += 1; when n == 100: stop",
                             {.to = 2});
    EXPECT_EQ(run["n"].back(), 100);
}

TEST(Firings, TakeOnePathWhateverIsAskedOfIt) {
    for (const std::string rate : {"1", "1 + sin(t)/2"}) {
        const std::string text = "reaction S + I -> 2*I: (" + rate +
                                 ")/50; reaction I -> 0: 0.5; S(0) = 100; I(0) = 10; time 0 to 4";
        const Result few = fired(text, {.points = 3, .seed = 5});
        const Result all = fired(text, {.each_step = true, .dense = true, .seed = 5});
        EXPECT_EQ(all.rows(), all.stats().firings + 2);
        EXPECT_EQ(all.stats().firings, few.stats().firings);
        EXPECT_EQ(all(2), (std::vector{few["S"][1], few["I"][1]}));
        EXPECT_EQ(fired(text, {.points = 1001, .seed = 5})["I"][500], few["I"][1]);
        EXPECT_NE(fired(text, {.each_step = true, .seed = 6}).time()[1], all.time()[1]);
    }
}

TEST(Firings, NeedNoStepsOfTheirOwn) {
    const Stats stats = fired("reaction A <-> B: 1, 1; A(0) = 1000; B(0) = 0", {.to = 10}).stats();
    EXPECT_NEAR(static_cast<double>(stats.firings), 1e4, 500);
    EXPECT_EQ(stats.steps, 1);
}

TEST(Firings, AreDrawnAsSteps) {
    const Result run = fired("reaction X -> 0: 1; X(0) = 5", {.to = 50, .each_step = true});
    const Figure::Curve curve = plot(run).panels.at(0).curves.at(0);
    for (std::size_t k = 1; k < curve.x.size(); ++k) {
        EXPECT_TRUE(curve.x[k] == curve.x[k - 1] || curve.y[k] == curve.y[k - 1]);
    }
}

TEST(Firings, RefuseWhatCannotBeFired) {
    const std::string decay = "reaction X -> 0: 1; X(0) = 3; time 0 to 1\n";
    expect_no_firing<ModelError>("x' = -x; x(0) = 1", {.to = 1}, "no reactions");
    expect_no_firing<ModelError>(decay, {.set = {{"X(0)", 2.5}}}, "fractional count");
    expect_no_firing<ModelError>(decay + "X' += 1", {}, "'X' is a species");
    expect_no_firing<ModelError>(decay, {.to = -1}, "backward");
    expect_no_firing<ModelError>(decay + "y = X(t - 1)", {}, "delays");
    expect_no_firing<ModelError>(decay + "unknown y; y^3 + y = X", {}, "unknowns");
    expect_no_firing<ModelError>(decay, {.sensitivity = {"X(0)"}}, "sensitivities");
    expect_no_firing<ModelError>(decay + "v = X'", {}, "reads X'");
    const Model model = Model::parse(decay);
    EXPECT_THROW(model.steady({.stochastic = true}), ModelError);
    EXPECT_THROW(model.verify({.stochastic = true}), ModelError);
    EXPECT_THROW(model.converge({.stochastic = true}), ModelError);
    EXPECT_EQ(fired(decay, {.set = {{"X(0)", "0.1*30"}}})["X"][0], 3);
}

TEST(Firings, FailWhereTheProcessEnds) {
    const Options far{.to = 100};
    expect_no_firing<SolveError>("reaction X => 0: 5; X(0) = 3", far, "negative count of X");
    expect_no_firing<SolveError>("reaction 0 => X: 2.5 - X; X(0) = 0", far, "negative, -0.5");
    expect_no_firing<SolveError>("reaction 0 => X: 1e-6*sin(t); X(0) = 0", far, "'0 => X'",
                                 std::numbers::pi);
    expect_no_firing<SolveError>("reaction 0 => X: y; y' = -1; y(0) = 2; X(0) = 0", far, "negative",
                                 2);
    expect_no_firing<SolveError>("reaction 0 => X: 1/abs(t - 1); X(0) = 0", far, "'0 => X'", 1);
    expect_no_firing<SolveError>("reaction 0 => X: 1e-6*sqrt(2 - t); X(0) = 0", far, "'0 => X'", 2);
    expect_no_firing<SolveError>("reaction X -> 0: 0; X(0) = 3; at 2: X = X/2", far, "fractional",
                                 2);
    expect_no_firing<SolveError>("reaction X -> 2*X: 1; X(0) = 1",
                                 {.to = 100, .limits = {.firings = 500}}, "limit of 500 firings");
    const std::string eleven = "reaction X -> 0: 1; X(0) = 11; ";
    expect_no_firing<SolveError>(eleven + "at 100: X -= 20", far, "negative count", 100);
    expect_no_firing<SolveError>(eleven + "when X < 5: X = 0.5, stop", far, "fractional");
    expect_no_firing<SolveError>("reaction 2*A -> X: 1; A = 0.5; X(0) = 0", far, "'A' is held");
    const std::string birth = "X(0) = 0; pulse = exp(-((t - 5.0003)*1e5)^2); reaction 0 => X: ";
    expect_no_firing<SolveError>(birth + "1 - 2*pulse", far, "negative", 5.0003);
    expect_no_firing<SolveError>(birth + "sqrt(1 - 2*pulse)", far, "'0 => X'", 5.0003);
    expect_no_firing<SolveError>(birth + "1e-9/(t - 5.1)^2", far, "no finite bound", 5.1);
    expect_no_firing<SolveError>("reaction X -> 0: 1e9; X(0) = 0; at 1e9: X = 1; y' = X; y(0) = 0",
                                 {.to = 2e9}, "rounding of time", 1e9);
    const auto stop = [](double) { return false; };
    EXPECT_THROW(fired("reaction X -> 2*X: 1; X(0) = 1", {.to = 100, .progress = stop}),
                 Interrupted);
}

TEST(Firings, ForgiveARateThatOnlyErrorMakesNegative) {
    EXPECT_EQ(fired("reaction 0 => X: 0.3 - 0.1*X; X(0) = 0", {.at = {1000}})["X"][0], 3);
    EXPECT_NO_THROW(fired("reaction 0 => X: 1 - y; y' = 1 - y; y(0) = 0; X(0) = 0", {.to = 100}));
}

TEST(Firings, ForgiveAnUndefinedRateOfWhatIsGone) {
    for (const std::string line :
         {"reaction S + I -> 2*I: 1/(S + I)", "reaction S => I: (2 + sin(t))*S*I/(S + I)"}) {
        const Result run = fired(
            line + "; reaction S -> 0: 1; reaction I -> 0: 1; S(0) = 10; I(0) = 5", {.at = {100}});
        EXPECT_EQ(run["S"][0] + run["I"][0], 0);
    }
    EXPECT_NO_THROW(fired("reaction 0 => X: sqrt(c); c' = -c; c(0) = 1; X(0) = 0", {.to = 1000}));
}

TEST(SumTree, NeverFindsAWeightOfZero) {
    SumTree tree(5);
    tree.set(1, 0.1);
    tree.set(2, 0.2);
    tree.set(3, 1e30);
    tree.set(3, 0);
    EXPECT_EQ(tree.total(), 0.1 + 0.2);
    EXPECT_EQ(tree.find(0), 1);
    EXPECT_EQ(tree.find(0.34), 2);
    EXPECT_EQ(tree.find(1), 2);
}

} // namespace
} // namespace odewire::solve
