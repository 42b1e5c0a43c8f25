#include <numeric>
#include <thread>

#include "running.hpp"
#include "solve/formulas/tableaus.hpp"

namespace odewire::solve {
namespace {

// Nonlinear, coupled and driven by time, with the solution x = exp(sin(t)), y = 1/(2 + cos(t)).
constexpr const char* smooth_model =
    "x' = x*cos(t) + (1/y - 2 - cos(t)); y' = y^2*log(x); x(0) = 1; y(0) = 1/3";

double smooth_error(double t, double x, double y) {
    return std::hypot(x - std::exp(std::sin(t)), y - 1 / (2 + std::cos(t)));
}

constexpr const char* robertson = "a' = -0.04*a + 1e4*b*c; b' = 0.04*a - 1e4*b*c - 3e7*b^2\n"
                                  "c' = 3e7*b^2; a(0) = 1; b(0) = 0; c(0) = 0";

struct Orders {
    Method method;
    double step;
    double order;
    double dense_order;
};
constexpr std::array<Orders, 9> all_orders{{{Method::euler, 0.01, 1, 1},
                                            {Method::backward_euler, 0.01, 1, 1},
                                            {Method::heun, 0.01, 2, 2},
                                            {Method::midpoint, 0.01, 2, 2},
                                            {Method::rk4, 0.02, 4, 3},
                                            {Method::tsit5, 0.05, 5, 4},
                                            {Method::vern7, 0.2, 7, 6},
                                            {Method::vern9, 0.5, 9, 8},
                                            {Method::rodas5p, 0.05, 5, 4}}};

TEST(Tableaus, RowsSumToTheirNodes) {
    const auto total = [](const Weights& row) {
        return std::accumulate(row.begin(), row.end(), 0.);
    };
    for (const Method method : {Method::euler, Method::heun, Method::midpoint, Method::rk4,
                                Method::tsit5, Method::vern7, Method::vern9}) {
        const Tableau& tableau = tableau_of(method);
        for (std::size_t i = 0; i < tableau.c.size(); ++i) {
            EXPECT_NEAR(total(tableau.a[i]), tableau.c[i], 1e-13);
        }
        EXPECT_NEAR(total(tableau.b), 1, 1e-15);
        EXPECT_NEAR(total(tableau.e), 0, 1e-15);
    }
}

TEST(Methods, ReachTheirOrder) {
    const Model model = Model::parse(smooth_model);
    for (const Orders& each : all_orders) {
        const auto error = [&](double step) {
            const Result result = model.simulate({.at = {2}, .method = each.method, .step = step});
            return smooth_error(2, result["x"][0], result["y"][0]);
        };
        EXPECT_GT(std::log2(error(each.step) / error(each.step / 2)), each.order - 0.3)
            << to_string(each.method);
    }
}

TEST(Methods, TakeTheTextbookStep) {
    const Model model = Model::parse("x' = t^4; x(0) = 0");
    const auto step = [&](Method method) {
        return model.simulate({.at = {1}, .method = method, .step = 1})["x"][0];
    };
    EXPECT_EQ(step(Method::heun), 0.5);
    EXPECT_EQ(step(Method::midpoint), 1.0 / 16);
    EXPECT_DOUBLE_EQ(step(Method::rk4), 5.0 / 24);
    EXPECT_THROW(model.simulate({.to = 1, .method = Method::rk4}), ModelError);
}

TEST(Methods, InterpolateToTheirOrder) {
    const Model model = Model::parse(smooth_model);
    for (const Orders& each : all_orders) {
        const auto local_error = [&](double step) {
            const Result result =
                model.simulate({.to = step, .dense = true, .method = each.method, .step = step});
            return smooth_error(0.3 * step, result(0.3 * step)[0], result(0.3 * step)[1]);
        };
        EXPECT_GT(std::log2(local_error(each.step) / local_error(each.step / 2)),
                  each.dense_order + 0.6)
            << to_string(each.method);
    }
}

TEST(Methods, GiveTheSameBitsOnArraysAndFusedAndInThreads) {
    for (const Method method :
         {Method::automatic, Method::tsit5, Method::vern7, Method::vern9, Method::rodas5p}) {
        const Model model = Model::parse(smooth_model);
        const auto run = [&] { return model.simulate({.to = 3, .method = method, .rtol = 1e-5}); };
        const Result cold = run();
        ASSERT_LT(cold.stats().steps, 100U);
        const auto repeat = [&] {
            for (int k = 0; k < 50; ++k) {
                const Result again = run();
                EXPECT_EQ(again["x"], cold["x"]);
                EXPECT_EQ(again.stats().rate_evaluations, cold.stats().rate_evaluations);
            }
        };
        std::thread other(repeat);
        repeat();
        other.join();
    }
}

// A model's first run is on arrays and meets the driver at every step. Later ones cruise.
TEST(Methods, CruiseToTheSameBitsAndCounts) {
    const std::vector<std::pair<std::string, Options>> cases{
        {"x' = 1.5*x - x*y; y' = x*y - 3*y; x(0) = 10; y(0) = 5", {.at = {0.1, 4, 4.001, 9}}},
        {"x'' = 3*(1 - x^2)*x' - x; x(0) = 2; x'(0) = 0", {.at = {7}, .atol = 1e-5}},
        {"x'' = -sin(x); x(0) = 3; x'(0) = 0", {.from = 1.7e9, .at = {1.7e9 - 30}}},
        {"x'' = -x; x(0) = 1; x'(0) = 0; every 6: x = x + 1", {.at = {6, 20}}},
        {"x' = 1 - 3*x/(0.01 + x); x(0) = 5", {.at = {3}}},
        {"x' = -sqrt(x); x(0) = 4", {.at = {5}}},
        {robertson, {.at = {1, 1e5}}}};
    for (auto [text, options] : cases) {
        for (const Method method : {Method::automatic, Method::vern7, Method::rodas5p}) {
            if (text == robertson && method == Method::vern7) {
                continue;
            }
            options.method = method;
            options.rtol = 1e-5;
            const Model model = Model::parse(text);
            const Result cold = model.simulate(options);
            for (std::size_t steps = 0; steps < 1000; steps += cold.stats().steps) {
                const Result again = model.simulate(options);
                ASSERT_TRUE(std::ranges::equal(again.values(), cold.values())) << text;
                ASSERT_EQ(again.stats().steps, cold.stats().steps) << text;
                ASSERT_EQ(again.stats().rejected, cold.stats().rejected) << text;
                ASSERT_EQ(again.stats().rate_evaluations, cold.stats().rate_evaluations) << text;
            }
        }
    }
}

TEST(Methods, InterpolateToTheLastDigitsAtTheNinthOrder) {
    const Result result = Model::parse("x'' = -x; x(0) = 0; x'(0) = 1")
                              .simulate({.to = 3, .method = Method::vern9, .rtol = 1e-15});
    for (std::size_t k = 0; k < result.rows(); ++k) {
        EXPECT_NEAR(result.row(k)[1], std::sin(result.row(k)[0]), 1e-14);
    }
}

TEST(Methods, InterpolateFusedFixedSteps) {
    const Model model = Model::parse("x' = -x; x(0) = 1");
    for (const Method method : {Method::tsit5, Method::vern7, Method::vern9, Method::rodas5p}) {
        const Result result = model.simulate({.at = {0.9305, 1}, .method = method, .step = 0.001});
        EXPECT_NEAR(result["x"][0], std::exp(-0.9305), 1e-13);
    }
}

TEST(Methods, BackwardEulerEmptiesATank) {
    const Result result = Model::parse("x' = -sqrt(x); x(0) = 1")
                              .simulate({.to = 5, .method = Method::backward_euler, .step = 0.1});
    double expected = 1;
    for (const double level : result["x"]) {
        EXPECT_NEAR(level, expected, 1e-9);
        expected = std::pow(std::sqrt(0.0025 + expected) - 0.05, 2); // The step's own root.
    }
}

TEST(Methods, PivotWhereTheDiagonalVanishes) {
    // With this step the first diagonal entry of I/(gamma*h) - J is zero.
    const double step = 1 / (20 * tableau_of(Method::rodas5p).gamma);
    const Model model = Model::parse("x' = 20*x - 21*y; y' = 21*x - 22*y; x(0) = 1; y(0) = 1");
    for (int run = 0; run < 30; ++run) { // Enough for the fused kernel to take over.
        const Result result =
            model.simulate({.at = {10 * step}, .method = Method::rodas5p, .step = step});
        EXPECT_NEAR(result["x"][0], std::exp(-10 * step), 1e-7);
    }
}

TEST(Auto, StaysExplicitWhereNothingIsStiff) {
    const Stats stats = Model::parse(smooth_model).simulate({.at = {3}}).stats();
    EXPECT_EQ(stats.jacobians, 0U);
    EXPECT_LT(stats.rate_evaluations, 300U);
}

TEST(Auto, TakesTheNinthOrderOnlyWhereStepsCanBeLong) {
    const auto chosen = [](const std::string& extra) {
        return Model::parse("x'' = -x; x(0) = 1; x'(0) = 0;" + extra)
            .simulate({.to = 9})
            .stats()
            .methods;
    };
    EXPECT_EQ(chosen(""), std::vector{Method::vern9});
    EXPECT_EQ(chosen("every 1: x = x"), std::vector{Method::vern7});
    EXPECT_EQ(chosen("every 0.01: x = x"), (std::vector{Method::vern7, Method::tsit5}));
}

TEST(Auto, TurnsStiffEarly) {
    const Result result =
        Model::parse(robertson).simulate({.at = {1e11}, .rtol = 1e-6, .atol = 1e-10});
    EXPECT_NEAR(result["a"][0], 2.083340149701255e-08, 1e-10); // Test Set for IVP Solvers.
    EXPECT_LT(result.stats().steps, 260U);
    EXPECT_LT(result.stats().steps - result.stats().jacobians + result.stats().rejected, 40U);
}

TEST(Auto, SwitchesBackWhenStiffnessEnds) {
    const Model model = Model::parse("x' = -1e6*exp(-t^2)*(x - cos(t)) - sin(t); x(0) = 1");
    const Result result = model.simulate({.at = {1000}});
    EXPECT_NEAR(result["x"][0], std::cos(1000), 1e-6);
    EXPECT_GE(result.stats().method_switches, 2U);
    // The stiffness is over by t = 4, and so should the Jacobians be.
    EXPECT_LT(result.stats().jacobians, model.simulate({.at = {4}}).stats().jacobians + 40);
}

TEST(Auto, FollowsFromZeroALongChain) {
    const Result result =
        Model::parse("u[0] = 1\nfor i in 1..50\nu[i]' = u[i-1] - u[i]; u[i](0) = 0\nend")
            .simulate({.at = {50}});
    double poisson_term = std::exp(-50);
    double fewer = 0;
    for (int k = 0; k < 50; poisson_term *= 50.0 / ++k) {
        fewer += poisson_term;
    }
    EXPECT_NEAR(result["u[50]"][0], 1 - fewer, 1e-8);
    EXPECT_LT(result.stats().steps, 200U);
}

class Scale : public UnderEachMethod {};
INSTANTIATE_TEST_SUITE_P(, Scale, adaptive_methods(), method_name);

TEST_P(Scale, UnitsNeverMatter) {
    const Model model = Model::parse("a' = -a/T; b' = (s*a - 3*b)/T; c' = (b - 2*c)/T\n"
                                     "b(0) = 0; c(0) = 0; time 0 to 2*T");
    const double c = std::exp(-2) / 2 - std::exp(-4) + std::exp(-6) / 2;
    for (const double time : {1e-14, 1.0, 1e17}) {
        for (const double amount : {1e-15, 1e19}) {
            for (const double share : {1e-34, 1.0, 1e20}) {
                const Result result = model.simulate(
                    {.set = {{"T", time}, {"a(0)", amount}, {"s", share}}, .method = GetParam()});
                EXPECT_NEAR(result["c"].back() / amount / share, c, 1e-6 * c);
                EXPECT_LT(result.stats().steps, 900U);
            }
        }
    }
}

TEST_P(Scale, StartsAtAUnixTimeAndRunsBackward) {
    const char* decay = "x' = -x; x(0) = 1";
    EXPECT_NEAR(run(decay, {.from = 1.7e9, .at = {1.7e9 + 2}})["x"][0], std::exp(-2), 1e-7);
    EXPECT_NEAR(run(decay, {.at = {-1, -2}})["x"][0], std::exp(1), 1e-6);
}

TEST_P(Scale, StartsFromZeroOnAHugeSpan) {
    const Result result = run("x' = 4 - x^2; x(0) = 0; when t > 2: stop", {.at = {1, 3e26}});
    EXPECT_NEAR(result["x"][0], 2 * std::tanh(2), 1e-6);
}

TEST_P(Scale, KeepsTheDigitsOfWhatRegrows) {
    EXPECT_NEAR(last("x' = (t - 15)*x; x(0) = 1", "x", 30), 1, 1e-3); // By way of 1e-49.
}

TEST_P(Scale, KeepsTheDigitsOfWhatOnlyFalls) {
    EXPECT_NEAR(last("x' = -x; y = log(x); x(0) = 1", "y", 100), -100, 1e-3);
    EXPECT_NEAR(last("x' = -6e7*x^2; x(0) = 1", "x", 1e11) * 6e18, 1, 1e-4);
    EXPECT_NEAR(last("x' = 1e-30 - x; at 1: x = x*1e-12; x(0) = 1", "x", 11) * 1e12, std::exp(-11),
                1e-9);
}

TEST_P(Scale, LetsAVariableLeapFromZeroByRounding) {
    EXPECT_NEAR(last("x' = acos(cos(t)); x(0) = 0", "x", 1), 0.5, 1e-6);
    EXPECT_NEAR(last("x' = 0.5*(1 + tanh(100*(t - 100))) - x; x(0) = 0", "x", 200), 1, 1e-6);
    EXPECT_NEAR(run("x' = t - 1.7e9; x(0) = 0", {.from = 1.7e9, .at = {1.7e9 + 2}})["x"][0], 2,
                1e-5);
}

TEST_P(Scale, PutsUpWithARateThatIsAllRounding) {
    for (const char* model : {"x' = sin(t)^2 + cos(t)^2 - 1; x(0) = 0",
                              "x' = y*0.1*3 - y*0.3; y' = -y; x(0) = 0; y(0) = 1"}) {
        const Result result = run(model, {.at = {9}});
        EXPECT_NEAR(result["x"][0], 0, 1e-12);
        EXPECT_LT(result.stats().steps, 3000U);
    }
}

TEST(Methods, StiffRowsAreAsAccurateAsTheSteps) {
    const Model model = Model::parse("y' = -1e8*(y - 2 - sin(3*t)) + 3*cos(3*t); y(0) = 2");
    for (const Method method : {Method::automatic, Method::rodas5p, Method::bdf}) {
        const Result result = model.simulate({.to = 20, .method = method});
        for (std::size_t k = 0; k < result.rows(); ++k) {
            EXPECT_NEAR(result.row(k)[1], 2 + std::sin(3 * result.row(k)[0]), 2e-7);
        }
    }
}

} // namespace
} // namespace odewire::solve
