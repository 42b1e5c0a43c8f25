#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include <gtest/gtest.h>

#include "odewire/model.hpp"
#include "solve/methods/bdf.hpp"
#include "solve/methods/bdf_history.hpp"

namespace odewire::solve {
namespace {

constexpr const char* bdf_robertson = R"(
    A' = -0.04*A + 1e4*B*C; B' = 0.04*A - 1e4*B*C - 3e7*B^2; C' = 3e7*B^2
    A(0) = 1; B(0) = 0; C(0) = 0)";

Result run_bdf(const std::string& text, Options options) {
    options.method = Method::bdf;
    return Model::parse(text).simulate(options);
}

template <class Exact> double worst_bdf_error(const Result& result, const char* name, Exact exact) {
    const std::vector<double> values = result[name];
    double worst = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        worst = std::max(worst, std::abs(values[i] - exact(result.row(i)[0])));
    }
    return worst;
}

TEST(BdfHistory, EachOrderIsExactForItsPolynomialsOnAnyGrid) {
    std::mt19937 random(1);
    for (std::size_t degree = 1; degree <= BdfHistory::highest_order; ++degree) {
        const auto power = static_cast<double>(degree);
        const auto exact = [&](double t) { return std::pow(t - 3, power); };
        BdfHistory history(1);
        const double arbitrary_rate = 7;
        history.start(&arbitrary_rate, 0.1);
        double t = 0;
        for (std::size_t k = 1; k < 20; ++k) {
            const double step = 0.05 + static_cast<double>(random() % 100) / 250;
            const double y = exact(t);
            double prediction = 0;
            double slope = 0;
            history.predict(std::min(k, degree), step, &y, &prediction, &slope);
            const double correction = exact(t + step) - prediction;
            history.advance(&correction);
            if (k > degree + 1) {
                EXPECT_NEAR(correction, 0, 1e-9);
                EXPECT_NEAR(slope, power * std::pow(t + step - 3, power - 1), 1e-8);
                Polynomial polynomial;
                history.interpolate(&y, polynomial);
                double within = 0;
                polynomial.evaluate(0.3, &within);
                EXPECT_NEAR(within, exact(t + 0.3 * step), 1e-9);
            }
            t += step;
        }
    }
}

TEST(Bdf, StepsGrowAsTheSixthRootOfTheAccuracy) {
    const char* text = "x' = v; v' = -x; x(0) = 1; v(0) = 0";
    const auto steps_at = [&](double tolerance) {
        const Result result = run_bdf(text, {.to = 30, .rtol = tolerance, .atol = tolerance});
        const auto steps = static_cast<double>(result.stats().steps);
        EXPECT_LT(worst_bdf_error(result, "x", [](double t) { return std::cos(t); }),
                  2 * steps * tolerance); // Each step may add atol + rtol*|x|.
        return steps;
    };
    EXPECT_NEAR(steps_at(1e-12) / steps_at(1e-6), 10, 2);
}

TEST(Bdf, RowsBetweenLongStiffStepsAreAccurate) {
    const Result result = run_bdf("y' = -1e7*(y - 2 - sin(t)) + cos(t); y(0) = 2",
                                  {.to = 20, .points = 3000, .rtol = 1e-7});
    EXPECT_LT(worst_bdf_error(result, "y", [](double t) { return 2 + std::sin(t); }), 1e-6);
    EXPECT_LT(result.stats().steps, 400U);
}

// The problem and the bounds of SciPy's test_integration_const_jac, with tolerances about its own.
// One row is close to a zero of y, where hardly any error is allowed.
TEST(Bdf, RowsOfAnOscillationAreAccurateAtLooseTolerances) {
    for (const double rtol : {7e-4, 8.5e-4, 1e-3, 1.2e-3, 1.5e-3}) {
        const double atol = rtol / 1000;
        const Result result = run_bdf("x' = -x - 5*y; y' = x + y; x(0) = 0; y(0) = 2",
                                      {.to = 2, .points = 50, .rtol = rtol, .atol = atol});
        const auto miss = [&](double value, double exact) {
            return (value - exact) / (atol + rtol * std::abs(exact));
        };
        for (std::size_t i = 0; i < 50; ++i) {
            const auto row = result.row(i);
            const double angle = 2 * row[0];
            const double size = std::hypot(miss(row[1], -5 * std::sin(angle)),
                                           miss(row[2], 2 * std::cos(angle) + std::sin(angle)));
            EXPECT_LT(size / std::numbers::sqrt2, 15) << rtol;
        }
        EXPECT_LT(result.stats().rate_evaluations, 100U);
        EXPECT_LT(result.stats().factorizations, 15U);
    }
}

TEST(Bdf, RunsBackward) {
    const Result result = run_bdf("y' = 1e5*(y - cos(t)) - sin(t); y(0) = 1", {.to = -5});
    EXPECT_LT(worst_bdf_error(result, "y", [](double t) { return std::cos(t); }), 1e-7);
    EXPECT_LT(result.stats().steps, 300U);
}

// The values are those of the Test Set for IVP Solvers (Bari/CWI).
TEST(Bdf, SolvesRobertsonOnFewJacobians) {
    const Result result = run_bdf(bdf_robertson, {.to = 1e11, .rtol = 1e-7, .atol = 1e-18});
    EXPECT_NEAR(result["A"].back() / 2.083340149701255e-8, 1, 1e-5);
    EXPECT_NEAR(result["B"].back() / 8.333360770334713e-14, 1, 1e-5);
    EXPECT_NEAR(result["A"].back() + result["B"].back() + result["C"].back(), 1, 1e-12);
    const Stats& stats = result.stats();
    EXPECT_LT(stats.steps, 1800U);
    EXPECT_LT(stats.rate_evaluations, 2 * stats.steps + 100);
    EXPECT_LT(stats.jacobians, stats.steps / 8);
    EXPECT_LT(stats.rejected, stats.steps / 20);
}

TEST(Bdf, DoesNotStallAtItsStabilityLimit) {
    // Problem B5 of Enright, Hull and Lindberg (BIT 15, 1975). Order 5 would take 2,500 steps.
    const Result result = run_bdf("a' = -10*a + 100*b; b' = -100*a - 10*b; c' = -0.1*c\n"
                                  "a(0) = 1; b(0) = 1; c(0) = 1",
                                  {.to = 20, .rtol = 1e-6, .atol = 1e-6});
    EXPECT_NEAR(result["c"].back(), std::exp(-2), 1e-5);
    EXPECT_LT(result.stats().steps, 800U);
}

TEST(Bdf, NoticesWhenStiffnessVanishes) {
    // The pull on `a` fades as 2e7 exp(-400 (t - 5)), so `a` keeps the value of sin at a time with
    // a Gumbel distribution.
    const double mean = 5 + (std::log(2e7 / 400) + std::numbers::egamma) / 400;
    const double variance = std::pow(std::numbers::pi / 400, 2) / 6;
    for (const double tolerance : {1e-5, 1e-6, 1e-7, 1e-8}) {
        const Result result = run_bdf("a' = -1e7*(1 - tanh(200*(t - 5)))*(a - sin(t))\n"
                                      "b' = cos(3*t); a(0) = 0; b(0) = 0",
                                      {.to = 10, .rtol = tolerance, .atol = tolerance});
        EXPECT_NEAR(result["a"].back(), std::sin(mean) * (1 - variance / 2), 100 * tolerance);
    }
}

TEST(Bdf, StartsAfreshAfterEvents) {
    const Result result = run_bdf("y' = -y; z' = 1e6*(y - z); y(0) = 1; z(0) = 1\n"
                                  "when y < 0.5: y = 1",
                                  {.to = 5});
    ASSERT_EQ(result.events().size(), 7U);
    EXPECT_NEAR(result.events().back().time, 7 * std::numbers::ln2, 1e-5);
}

TEST(Bdf, MissesNoBounceHoweverSmall) {
    try {
        run_bdf("h' = v; v' = -9.81; h(0) = 2; v(0) = 0; when h < 0: v = -0.8*v", {.to = 8});
        FAIL() << "the ball fell through the floor";
    } catch (const SolveError& error) {
        EXPECT_NEAR(error.time(), 9 * std::sqrt(4 / 9.81), 1e-6);
    }
}

TEST(Bdf, IsAutosChoiceForAMeshButNotForASmallSystem) {
    const auto stiff_choice = [](const Result& result) { return result.stats().methods.back(); };
    EXPECT_EQ(stiff_choice(Model::parse(bdf_robertson).simulate({.to = 1e5})), Method::rodas5p);
    const Result plate = Model::parse(R"(
        N = 24
        for i in 1..N
          u[i,0] = 0; u[i,N+1] = 0; u[0,i] = 0; u[N+1,i] = 0
          for j in 1..N
            u[i,j]' = 1e4*(u[i-1,j] + u[i+1,j] + u[i,j-1] + u[i,j+1] - 4*u[i,j]) + 1
            u[i,j](0) = 0
          end
        end)")
                             .simulate({.to = 10, .points = 2});
    EXPECT_EQ(stiff_choice(plate), Method::bdf);
}

TEST(Bdf, IsNotTheChoiceForWaves) {
    const auto choice_for_string = [](double damping) {
        constexpr std::size_t masses = 300;
        Workshop workshop;
        graph::Graph& g = workshop.graph;
        std::vector<Id> rates;
        for (std::size_t i = 0; i < 2 * masses; i += 2) {
            const Id sides = g.add(g.state((i + 2) % (2 * masses)),
                                   g.state((i + 2 * masses - 2) % (2 * masses)));
            const Id pull = g.fma(g.constant(-2), g.state(i), sides);
            rates.push_back(g.state(i + 1));
            rates.push_back(g.fma(g.constant(-damping), g.state(i + 1), pull));
        }
        const Dynamics dynamics(workshop, rates, {});
        Workspace workspace(dynamics, {}, 1e-8);
        return stiff_method(workspace);
    };
    EXPECT_EQ(choice_for_string(0), Method::rodas5p);
    EXPECT_EQ(choice_for_string(0.1), Method::rodas5p);
    EXPECT_EQ(choice_for_string(100), Method::bdf);
}

} // namespace
} // namespace odewire::solve
