// Runs with noise. Tolerances of statistics are about four standard errors.
#include <algorithm>
#include <cmath>
#include <numbers>

#include <gtest/gtest.h>

#include "odewire/model.hpp"
#include "odewire/runs.hpp"

namespace odewire::solve {
namespace {

/// The mean and the deviation of x at a time, over some runs.
void expect_law(std::string_view text, double t, double mean, double deviation,
                std::size_t runs = 400, double heaviness = 1) {
    const SweepResult found =
        Model::parse(text).sweep({.run = {.at = {t}}, .runs = runs, .summary = true});
    ASSERT_TRUE(found.failures.empty()) << found.failures[0].reason;
    const double error = 4 * deviation / std::sqrt(runs);
    EXPECT_NEAR(found["x_mean"][0], mean, error) << text;
    EXPECT_NEAR(found["x_sd"][0], deviation, heaviness * error / std::numbers::sqrt2) << text;
}

void expect_noise_error(const std::string& text, const Options& options, std::string_view words) {
    try {
        Model::parse("noise w;" + text).simulate(options);
        ADD_FAILURE() << text;
    } catch (const Error& error) {
        EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
    }
}

std::vector<double> ends_of_steps(const std::string& text, double to,
                                  Method method = Method::automatic) {
    return Model::parse("noise v, w;" + text)
        .simulate({.to = to, .each_step = true, .method = method})["t"];
}

const std::array varied_models{
    "noise w; x' = x - x^3 + 0.7*w; x(0) = 1",
    "noise v, w; x' = -x + y*v; y' = -y + sin(x)*w; x(0) = 1; y(0) = 2",
    "noise w; x' = 0.04 - x + 0.7*sqrt(x)*w; x(0) = 0.01",
    "noise v, w; x' = -1e4*(x - y) + v; y' = -y + w; x(0) = 0; y(0) = 1",
    "noise w; x' = 2 + w; x(0) = 0; when x > 0.5: x = 0",
    "noise w; x'' = -9*x + w; x(0) = 0.1; x'(0) = 0; when x < 0: x' = -x'"};

TEST(Noise, RowsDoNotChangeAPath) {
    for (const char* text : varied_models) {
        const Model model = Model::parse(text);
        const Result few = model.simulate({.to = 1, .at = {0.0001, 0.37, 1}});
        const Result many = model.simulate({.at = {1e-5, 0.0001, 0.123456789, 0.37, 0.5, 1}});
        for (std::size_t k = 0; k < 3; ++k) {
            EXPECT_EQ(few["x"][k], many["x"][2 * k + 1]) << text;
        }
    }
}

TEST(Noise, ArraysKernelsLanesAndThreadsGiveTheSameBits) {
    for (const char* text : varied_models) {
        const Options options{.at = {0.37, 1}, .seed = 5, .run_number = 4};
        const Model model = Model::parse(text);
        const std::vector<double> alone = model.simulate(options)["x"];
        SweepOptions how{.run = {.at = options.at, .seed = 5}, .threads = 2, .runs = 6};
        const std::vector<double> packed = model.sweep(how)["x"];
        how.threads = how.lanes = 1;
        EXPECT_EQ(packed, model.sweep(how)["x"]) << text;
        EXPECT_EQ(alone, std::vector(&packed[8], &packed[10])) << text;
        EXPECT_NE(packed[0], packed[2]) << text;
    }
}

TEST(Noise, EveryMethodAndStepFollowsOnePath) {
    const Model model = Model::parse("noise w; W' = w; W(0) = 0; x' = -50*x^3 + w; x(0) = 3");
    const Result usual = model.simulate({.at = {0.3, 0.777, 1}});
    for (Options options : {Options{.method = Method::euler, .step = 1e-3},
                            Options{.method = Method::rodas5p}, Options{.step = 1.0 / 300}}) {
        options.at = {0.3, 0.777, 1};
        const Result other = model.simulate(options);
        for (std::size_t k = 0; k < 3; ++k) {
            EXPECT_NEAR(other["W"][k], usual["W"][k], 1e-12);
            EXPECT_NEAR(other["x"][k], usual["x"][k], 0.03);
        }
    }
}

TEST(Noise, RowsWithinAStepAreAsRoughAsThePath) {
    const std::vector<double> x = Model::parse("noise w; x' = w; x(0) = 0")
                                      .simulate({.to = 1, .points = 2001, .step = 0.5})["x"];
    double variation = 0;
    for (std::size_t k = 1; k < x.size(); ++k) {
        variation += std::pow(x[k] - x[k - 1], 2);
    }
    EXPECT_NEAR(variation, 1, 4 * std::sqrt(2.0 / 2000));
}

TEST(Noise, FollowsAnExactSolutionInAnyUnits) {
    for (const double unit : {1e-9, 1.0, 1e7}) {
        const Result result =
            Model::parse("noise w; x' = x*(0.1/u + 0.5*w/sqrt(u)); x(0) = 1e5*u; W' = w; W(0) = 0;"
                         "exact = x(0)*exp(-0.025*t/u + 0.5*W/sqrt(u))",
                         {{"u", unit}})
                .simulate({.at = {2 * unit}});
        EXPECT_NEAR(result["x"][0] / result["exact"][0], 1, 5e-3);
        EXPECT_LT(result.stats().steps, 100);
    }
}

TEST(Noise, FaintNoiseLeavesTheAccuracyOfAnOrdinaryRun) {
    const Result result =
        Model::parse("noise w; x'' = -x + 1e-9*w; x(0) = 1; x'(0) = 0").simulate({.at = {100}});
    EXPECT_NEAR(result["x"][0], std::cos(100), 1e-6);
}

TEST(Noise, AnEarlyRowHasTheSpreadOfAnIntegral) {
    const SweepResult found =
        Model::parse("noise w; x''' = w; x(0) = 0; x'(0) = 0; x''(0) = 0")
            .sweep({.run = {.to = 1, .at = {1e-6}}, .runs = 200, .summary = true});
    EXPECT_NEAR(found["x_sd"][0] / std::sqrt(1e-30 / 20), 1, 0.2);
}

TEST(Noise, AStiffVariableKeepsItsSpreadInFewSteps) {
    const char* text = "noise w; x' = -1e6*x + w; x(0) = 0";
    expect_law(text, 0.77, 0, std::sqrt(0.5e-6), 60);
    const Stats stats = Model::parse(text).simulate({.at = {1}}).stats();
    EXPECT_LT(stats.steps, 800);
    EXPECT_EQ(stats.methods, (std::vector{Method::tsit5, Method::rodas5p}));
}

TEST(Noise, StiffnessMayComeLater) {
    const Result result =
        Model::parse("noise w; x' = -x + w; y' = (if t > 1 then 1e6 else 1)*(x - y);"
                     "x(0) = 1; y(0) = 0")
            .simulate({.at = {2}});
    EXPECT_NEAR(result["y"][0], result["x"][0], 5e-3);
    EXPECT_LT(result.stats().steps, 1000);
}

TEST(Noise, APathStaysInTheDomainOfARootWithoutRaisingItsMean) {
    const char* text = "noise w; x' = 0.1 - x + sqrt(x)*w; x(0) = 0.1";
    const Result result = Model::parse(text).simulate({.to = 5, .each_step = true});
    EXPECT_EQ(std::ranges::min(result["x"]), 0);
    EXPECT_TRUE(result.warnings().empty());
    expect_law(text, 0.3, 0.1, std::sqrt(0.05 * (1 - std::exp(-0.6))), 200, 2.5);

    const std::vector<double> share =
        Model::parse("noise w; x' = 2*sqrt(x - x^2)*w; x(0) = 0.5").simulate({.to = 20})["x"];
    EXPECT_TRUE(share.back() == 0 || share.back() == 1);
}

TEST(Noise, AnEdgeThatIsOftenMetBiasesTheMeanLittle) {
    // M has mean 0 and all of the randomness of x, whose mean stays 0.5 and deviation is 0.47.
    const SweepResult found =
        Model::parse("noise w; kick = 2*sqrt(x*(1 - x))*w; x' = 0.1*(0.5 - x) + kick; x(0) = 0.5;"
                     "M' = -0.1*M + kick; M(0) = 0; excess = abs(x - M - 0.5)")
            .sweep({.run = {.at = {0.6}}, .runs = 12, .summary = true});
    EXPECT_LT(found["excess_mean"][0], 0.005 * 0.47);
}

TEST(Noise, AnEdgeThatIsPushedAcrossReflectsAndWarns) {
    const Result result =
        Model::parse("noise w; x' = -5 - sqrt(x) + w; x(0) = 0.1").simulate({.to = 0.1});
    EXPECT_GE(std::ranges::min(result["x"]), 0);
    ASSERT_EQ(result.warnings().size(), 1);
    EXPECT_NE(result.warnings()[0].find("reflected"), std::string::npos);
}

TEST(Noise, AFirstPassageHasItsLaw) {
    // The time is inverse Gaussian.
    expect_law("noise w; y' = 2 + w; x' = on; input on = 1; x(0) = 0; y(0) = 0; when y > 1: on = 0",
               9, 0.5, std::sqrt(0.125), 150, 2.5);
    const Result result =
        Model::parse("noise w; x' = 2 + w; x(0) = 0; when x > 1: stop").simulate({.to = 50});
    EXPECT_NEAR(result["x"].back(), 1, 1e-3);
}

TEST(Noise, SchedulesAndSwitchesInTimeFallExactly) {
    const Result result =
        Model::parse("noise w; W' = w; x' = (if sin(t) > 0.5 then 1 else 0)*w; W(0) = 0; x(0) = 0;"
                     "every 0.7 from 0.7: x = x + 1")
            .simulate({.at = {std::numbers::pi / 6, 5 * std::numbers::pi / 6, 3}});
    EXPECT_NEAR(result["x"][2], 4 + result["W"][1] - result["W"][0], 1e-6);
}

TEST(Noise, AJumpInTheDriftConfinesAPath) {
    expect_law("noise w; x' = -sign(x) + w; x(0) = 0", 4, 0, std::sqrt(0.5), 60, 1.6);
}

TEST(Noise, PassesDownAChainThatStartsAtZero) {
    const Result result =
        Model::parse("noise w; u[0] = w; for i in 1..20; u[i]' = u[i-1] - u[i]; u[i](0) = 0; end")
            .simulate({.at = {10}});
    EXPECT_NE(result["u[20]"][0], 0);
    EXPECT_LT(result.stats().steps, 2000);
}

TEST(Noise, MeetsFirings) {
    // The variance of x is the integral of E X^2 = 5t + 25t^2.
    const SweepResult driven =
        Model::parse("noise w; reaction 0 -> X: 5; x' = X*w; x(0) = 0; X(0) = 0")
            .sweep({.run = {.at = {0.6}, .stochastic = true}, .runs = 200, .summary = true});
    EXPECT_NEAR(driven["x_sd"][0], std::sqrt(2.7), 0.5);
    // The mean of X is the integral of 40 E x^2 = 40t.
    const SweepResult driving =
        Model::parse("noise w; reaction 0 -> X: 40*x^2; x' = w; x(0) = 0; X(0) = 0")
            .sweep({.run = {.at = {1}, .stochastic = true}, .runs = 40, .summary = true});
    EXPECT_NEAR(driving["X_mean"][0], 20, 15);
}

TEST(Noise, StepsResolveAFactorHoweverItIsSpelt) {
    // A step reads the factor at its middle, or at more points, which gives the variance exactly.
    const auto expect_variance = [](const std::string& factor, double (*value)(double),
                                    double exact) {
        for (const Method method : {Method::automatic, Method::rodas5p}) {
            const std::vector<double> t =
                ends_of_steps("c' = 1; c(0) = 0; x(0) = 0; x' = w*" + factor, 10, method);
            double variance = 0;
            for (std::size_t k = 1; k < t.size(); ++k) {
                variance += std::pow(value((t[k - 1] + t[k]) / 2), 2) * (t[k] - t[k - 1]);
            }
            EXPECT_NEAR(std::sqrt(variance / exact), 1, 0.005) << factor;
        }
    };
    for (const char* factor : {"t^8", "c^8", "t*c*t*c*t*c*t*c"}) {
        expect_variance(
            factor, [](double t) { return std::pow(t, 8); }, 1e17 / 17);
    }
    expect_variance(
        "(1 + 9*(c/10)^60)", [](double t) { return 1 + 9 * std::pow(t / 10, 60); },
        10 + 180.0 / 61 + 810.0 / 121);
    expect_variance(
        "exp(-((c - 7)/0.01)^2)", [](double t) { return std::exp(-std::pow((t - 7) / 0.01, 2)); },
        0.01 * std::sqrt(std::numbers::pi / 2));
    expect_variance(
        "1/(1 + ((c - 7)/0.01)^2)", [](double t) { return 1 / (1 + std::pow((t - 7) / 0.01, 2)); },
        0.01 * std::numbers::pi / 2);
}

TEST(Noise, StepsResolveABriefFactorBetweenCorners) {
    const auto expect_variance = [](const std::string& factor, double (*shape)(double),
                                    double exact) {
        const std::vector<double> t =
            ends_of_steps("s = (t - 5)/0.003; x(0) = 0; x' = w*(" + factor + ")", 10);
        double variance = 0;
        for (std::size_t k = 1; k < t.size(); ++k) {
            const double s = ((t[k - 1] + t[k]) / 2 - 5) / 0.003;
            variance += s > 0 && s < 1 ? std::pow(shape(s), 2) * (t[k] - t[k - 1]) : 0;
        }
        EXPECT_NEAR(std::sqrt(variance / (0.003 * exact)), 1, 0.005) << factor;
    };
    expect_variance(
        "if 0 < s < 1 then s else 0", [](double s) { return s; }, 1.0 / 3);
    expect_variance(
        "if 0 < s < 1 then 1 - s else 0", [](double s) { return 1 - s; }, 1.0 / 3);
    expect_variance(
        "max(0, 1 - abs(2*s - 1))", [](double s) { return 1 - std::abs(2 * s - 1); }, 1.0 / 3);
    expect_variance(
        "if 0 < s < 1 then s*s*(1 - s)^2 else 0", [](double s) { return std::pow(s * (1 - s), 2); },
        1.0 / 630);
    expect_variance(
        "if 0 < s < 1 then s*s*s*s*(1 - s) else 0",
        [](double s) { return std::pow(s, 4) * (1 - s); }, 1.0 / 495);
}

TEST(Noise, ABranchThatIsNotTakenLeavesTheStepsLong) {
    const std::string burst = "x' = (if 50 < t < 50.1 then sin(20*pi*t) else 0)*w; x(0) = 0";
    EXPECT_LT(ends_of_steps(burst, 100).size(), 2000U);
    expect_law("noise w;" + burst, 100, 0, std::sqrt(0.05));
    // The half-waves must still be found from within the pauses between them.
    expect_law("noise w; x' = max(0, sin(2*pi*t) - 0.5)*(1 + 1e-3*w); x(0) = 0", 30,
               30 * (std::numbers::sqrt3 / (2 * std::numbers::pi) - 1.0 / 6),
               1e-3 * std::sqrt(30 * (0.25 - 3 * std::numbers::sqrt3 / (8 * std::numbers::pi))),
               100);
}

TEST(Noise, StepsFollowAFastVariableThatChangesAFactor) {
    // Steps that span its time scale would take it for a Brownian motion, whose variance is larger.
    const std::string fast = "x' = -1000*x + 45*w; x(0) = 0; y(0) = 0;";
    for (const char* rest : {"y' = x*v", "y' = x*w", "y' = (1 + 0.3*x)*v - y",
                             "z' = 1000*(x - z); z(0) = 0; y' = z*v"}) {
        for (const Method method : {Method::automatic, Method::rodas5p}) {
            EXPECT_GT(ends_of_steps(fast + rest, 0.1, method).size(), 400) << rest;
        }
    }
    EXPECT_LT(ends_of_steps("x' = 1e6*(1 - x) + w; x(0) = 1; y' = x*v; y(0) = 0", 1).size(), 1000);
}

TEST(Noise, AnErrorThatNothingDampsIsSpreadOverTheSpan) {
    // Kubo's oscillator keeps x^2 + y^2. Each explicit step multiplies its mean by a known factor.
    const std::vector<double> t =
        ends_of_steps("x' = -x/2 - y*w; y' = -y/2 + x*w; x(0) = 1; y(0) = 0", 100, Method::tsit5);
    double mean = 1;
    for (std::size_t k = 1; k < t.size(); ++k) {
        const double h = t[k] - t[k - 1], z = -h / 2, drifted = std::exp(z);
        const double kick = (1 + z / 2 + z * z / 6) * ((1 + drifted) / 2 + z * (1 - drifted) / 8);
        mean *= drifted * drifted + kick * kick * (h + h * h / 2);
    }
    EXPECT_NEAR(std::sqrt(mean), 1, 0.005); // The deviations go with the root.
    EXPECT_LT(ends_of_steps("x' = 1 - x + 0.7*x*w; x(0) = 1", 200).size(), 4000);
}

TEST(Noise, TimeWithTooFewDigitsIsAnError) {
    const std::string late = "; x(0) = 0; time 1.7e9 to 1.7e9 + 1";
    for (const Options& options :
         {Options{}, Options{.method = Method::rodas5p}, Options{.step = 0.01}}) {
        expect_noise_error("x' = -1e5*x + w" + late, options, "shift the origin");
    }
    expect_noise_error("x' = -1000*x + w" + late, {}, "shift the origin");
    expect_noise_error("x' = sin(3000*(t - 1.7e9))*w" + late, {}, "shift the origin");
    expect_noise_error("x'' = w; x(0) = 0; x'(0) = 0; time 1e12 to 1e12 + 1", {},
                       "shift the origin");
    EXPECT_NE(Model::parse("noise w; x' = -x + w" + late).simulate({})["x"].back(), 0);
}

TEST(Noise, ATermWithoutAValueIsNamed) {
    for (const std::string factor :
         {"log(x - 1)", "log(x)", "sqrt(x - 1)", "sqrt(2*D)", "sqrt(1 - t)"}) {
        expect_noise_error("D = -1; x(0) = 0; x' = w*" + factor, {.to = 2},
                           "noise in the rate of x");
    }
}

TEST(Noise, ABlowUpIsAnError) {
    EXPECT_THROW(Model::parse("noise w; x' = x^2 + 0.01*w; x(0) = 1").simulate({.to = 2}),
                 SolveError);
}

} // namespace
} // namespace odewire::solve
