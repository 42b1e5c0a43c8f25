#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "odewire/odewire.hpp"

namespace odewire {
namespace {

double value_at(const std::string& text, double time, Options options = {}) {
    options.at = {time};
    return Model::parse(text).simulate(options).row(0)[1];
}

std::string error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

/// Of x' = -a x(t - tau) from a past of 1, by the method of steps.
double lagged_decay(double a, double tau, double t) {
    double sum = 1;
    for (int k = 1; t > (k - 1) * tau; ++k) {
        sum += std::pow(-a * (t - (k - 1) * tau), k) / std::tgamma(k + 1);
    }
    return sum;
}

TEST(Delays, MatchTheMethodOfStepsByEveryAdaptiveMethod) {
    std::mt19937 random(7); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    std::uniform_real_distribution<double> draw(0, 1);
    const Model model = Model::parse("x' = -a*x(t - tau); x(0) = 1; a = 1; tau = 1");
    for (const Method method : {Method::automatic, Method::tsit5, Method::vern7, Method::vern9,
                                Method::rodas5p, Method::bdf}) {
        for (int trial = 0; trial < 4; ++trial) {
            const double a = 0.2 + draw(random);
            const double tau = std::pow(0.03, draw(random));
            const Result result =
                model.simulate({.set = {{"a", a}, {"tau", tau}}, .at = {4}, .method = method});
            EXPECT_NEAR(result.row(0)[1], lagged_decay(a, tau, 4), 2e-7)
                << to_string(method) << " with the delay " << tau;
        }
    }
}

TEST(Delays, KeepTheOrderOfAFixedStep) {
    const auto error = [](double step) {
        return std::abs(value_at("x' = -x(t - 1); history x = cos(t)", 1,
                                 {.method = Method::rk4, .step = step}) -
                        (1 - std::sin(1.0)));
    };
    EXPECT_NEAR(std::log2(error(0.1) / error(0.05)), 4, 0.1);
}

TEST(Delays, TakeFewStepsWhereTheyAreStiffAndShort) {
    const Result result =
        Model::parse("x' = -1e6*(x(t - 1e-7) - cos(t)); x(0) = 1").simulate({.at = {10}});
    EXPECT_NEAR(result.row(0)[1], std::cos(10 - 9e-7), 1e-7);
    EXPECT_LT(result.stats().steps, 500U);
}

TEST(Delays, MayDependOnTheState) {
    // Neves' equation: y = t until e, and then exp(t/e) until e^2.
    const double y = value_at("y' = y*y(log(y) + 0*t)/t; history y = 1; time 1 to 7", 7);
    EXPECT_NEAR(y, std::exp(7 / std::numbers::e), 1e-6);
}

TEST(Delays, ReachConditionsAndEvents) {
    EXPECT_NEAR(value_at("x' = if x(t - 1) > 0 then -1 else 1; x(0) = 1", 100.5), 0.5, 1e-8);
    EXPECT_NEAR(value_at("x' = 1; x(0) = 0; when x(t - 1) > 0.5: x += 10*x(t - 0.25)", 2), 14.5,
                1e-8);
    EXPECT_NEAR(value_at("x' = -0.5*x(floor(t)); x(0) = 1", 2.5), 0.1875, 1e-10);
    EXPECT_NEAR(value_at("x' = u(t - 2); x(0) = 0; input u = 0; at 1: u = 3", 5), 6, 1e-10);
}

TEST(Delays, FollowTheFormulasOfOutputsAndInputs) {
    const Model model =
        Model::parse("x' = 1; x(0) = 1; y = x^2; z = y(t - 1); input u = sin(t); w = u(t - 2)");
    const Result result = model.simulate({.at = {0, 3}, .columns = {"z", "w"}});
    EXPECT_EQ(result.row(0)[1], 1);
    EXPECT_NEAR(result.row(0)[2], std::sin(-2.0), 1e-15);
    EXPECT_NEAR(result.row(1)[1], 9, 1e-10);
}

TEST(Delays, WorkInAComponentAndWhenItIsShown) {
    Component swing("Swing");
    swing.rate("x'", "-x(t - 2*pi)").history("x", "cos(t)");
    const Model model(swing);
    EXPECT_NEAR(model.simulate({.at = {10}}).row(0)[1], std::cos(10.0), 1e-6);
    EXPECT_NEAR(value_at(model.show(), 10), std::cos(10.0), 1e-6);
    EXPECT_NE(model.show(View::latex).find("x\\!\\left(t - "), std::string::npos);
}

TEST(Delays, MayBeNeutral) {
    // x' = x + x'(t - 1) is exp(t) until 1, and then exp(t) + (t - 1) exp(t - 1).
    const double e = std::numbers::e;
    const double exact = e * e + e;
    for (const char* text : {"unknown v; x' = v; v = x + v(t - 1); history x = 1, v = 0",
                             "y = x(t - 1); x' = x + y'; history x = 1"}) {
        EXPECT_NEAR(value_at(text, 2), exact, 1e-6) << text;
    }
    const Result brief =
        Model::parse("unknown v; x' = v; v = -x + 0.5*v(t - 1e-6); x(0) = 1").simulate({.at = {2}});
    EXPECT_NEAR(brief.row(0)[1], std::exp(-4.0), 1e-6);
    EXPECT_LT(brief.stats().steps, 1000U);
}

TEST(Delays, StandInAlgebraicEquationsOfAnyIndex) {
    // With no history, the past is the start, so y(0) = y(0)/2 + 1.
    EXPECT_NEAR(value_at("unknown y; y = y(t - 1)/2 + 1 + t", 1.5), 3.75, 1e-9);
    EXPECT_NEAR(value_at("x' = -y; unknown y; exp(y) = exp(x(t - 1)); x(0) = 1", 4),
                lagged_decay(1, 1, 4), 1e-7);
    const Model follower =
        Model::parse("unknown u; x' = u; 0 = x - z(t - 1); z' = cos(t); history z = sin(t)");
    EXPECT_NEAR(follower.simulate({.at = {5}, .columns = {"u"}}).row(0)[1], std::cos(4.0), 1e-6);
}

TEST(Delays, CarryWavesBetweenConnectors) {
    // A lossless line. The source's end reflects -1/3 of a wave, and the load's 1/2.
    const Model model = Model::parse(R"(import "std/electrical"
        component Line
          port a, b: Pin
          unknown right, left
          right = a.v + 50*a.i; left = b.v + 50*b.i
          a.v - 50*a.i = left(t - 1); b.v - 50*b.i = right(t - 1)
          history right = 0, left = 0
        end
        s = VoltageSource(V = 1); r = Resistor(R = 25); line = Line(); load = Resistor(R = 150)
        g = Ground()
        connect s.p, r.p; connect r.n, line.a; connect line.b, load.p; connect load.n, s.n, g.p)");
    const Result result = model.simulate({.at = {0.5, 1.5, 3.5, 40}, .columns = {"load.v"}});
    const std::array expected{0.0, 1.0, 5.0 / 6, 6.0 / 7};
    for (std::size_t k = 0; k < expected.size(); ++k) {
        EXPECT_NEAR(result.row(k)[1], expected[k], 1e-9);
    }
}

TEST(Delays, ServeADenseResultAfterTheRun) {
    const Result result = Model::parse("x' = cos(t); x(0) = 0; y = x(t - 1)")
                              .simulate({.to = 300, .columns = {"y"}, .dense = true});
    EXPECT_NEAR(result(2.5).back(), std::sin(1.5), 1e-7);
}

TEST(Delays, HaveTheModesOfTheirCharacteristicEquation) {
    // Hutchinson's equation loses its stability at r = pi/2, with the roots +-i pi/2.
    const Model model = Model::parse("N' = r*N*(1 - N(t - 1)/100); N(0) = 80; r = 1");
    EXPECT_TRUE(model.steady({.set = {{"r", 1.57}}}).stable);
    const SteadyState rest = model.steady({.set = {{"r", 1.58}}});
    EXPECT_FALSE(rest.stable);
    EXPECT_NEAR(rest["N"], 100, 1e-9);
    ASSERT_GE(rest.modes.size(), 6U);
    for (const Mode& mode : rest.modes) {
        EXPECT_NEAR(std::abs(mode.eigenvalue + 1.58 * std::exp(-mode.eigenvalue)), 0, 1e-8);
    }
}

TEST(Delays, LookBackOnTheRestThatARunStartsFrom) {
    const auto from_rest = [](const std::string& text, const Settings& set, double t) {
        const Model rested = Model::parse(text, set).from_steady({.set = {{"k", 3}}});
        return rested.simulate({.at = {t}})["x"][0];
    };
    const std::string lagging = "k = 3; x' = k - x(t - 0.5); x(0) = 0; history x = 7";
    EXPECT_NEAR(from_rest(lagging, {}, 2), 3, 1e-8);
    EXPECT_NEAR(from_rest(lagging, {{"x(0)", 4}}, 0.9), 4 - 0.4, 1e-8);
    // A step in an input arrives after its dead time.
    const std::string late = "input k = 0; x' = k(t - 1) - x; x(0) = 0";
    EXPECT_NEAR(from_rest(late, {}, 1), 3, 1e-7);
    EXPECT_NEAR(from_rest(late, {}, 2), 3 * std::exp(-1), 1e-7);
}

TEST(Delays, AreRefusedByNameWhereTheyCannotWork) {
    const auto steady = [](const char* text) {
        return error_of([&] { Model::parse(text).steady(); });
    };
    EXPECT_NE(steady("a' = b(t - 1) - a; b' = a - b; a(0) = 1; b(0) = 0").find("whole history"),
              std::string::npos);
    EXPECT_NE(steady("x' = -x(t/2); x(0) = 1").find("varies with time"), std::string::npos);
    EXPECT_NE(steady("x' = -sign(x(t - 1)); x(0) = 1").find("a jump"), std::string::npos);
    const Model model = Model::parse("x' = -x(t - 1); history x = 1");
    EXPECT_NE(error_of([&] { model.analyze({.to = 1}); }).find("'x(t - 1)'"), std::string::npos);
    EXPECT_NE(error_of([&] { model.simulate({.from = 2, .to = 1}); }).find("backward"),
              std::string::npos);
    for (const auto& [text, words] :
         {std::pair("x' = -x'(t - 1); x(0) = 1", "highest derivative"),
          std::pair("y = 1 + y(t - 1)", "its own past"),
          std::pair("x' = -x(t - 1); history x = x", "no variable"),
          std::pair("x' = k(t - 1); k = 2; x(0) = 0", "'input' line")}) {
        const char* source = text;
        EXPECT_NE(error_of([&] { value_at(source, 1); }).find(words), std::string::npos) << text;
    }
}

} // namespace
} // namespace odewire
