#include <cmath>
#include <numbers>

#include "analysis/models.hpp"

namespace odewire {
namespace {

using std::numbers::pi;

Cycle cycle_of(const std::string& text) {
    return Model::parse(text).cycle();
}

TEST(Cycle, VanDerPolHasItsPublishedPeriodAndAmplitude) {
    const Cycle cycle = cycle_of("x'' = (1 - x^2)*x' - x; x(0) = 0.1; x'(0) = 0");
    EXPECT_NEAR(cycle.period, 6.6632868593, 1e-9);
    EXPECT_NEAR(cycle.greatest[0], 2.0086198609, 1e-8);
    EXPECT_TRUE(cycle.stable);
}

TEST(Cycle, GivesEachMultiplierOfACircle) {
    const Cycle cycle =
        cycle_of("s = 0.1*(1 - x^2 - y^2); x' = s*x - 2*y; y' = s*y + 2*x; z' = x - z\n"
                 "x(0) = 3; y(0) = 0; z(0) = 0");
    EXPECT_NEAR(cycle.period, pi, 1e-9);
    ASSERT_EQ(cycle.multipliers.size(), 3U);
    EXPECT_EQ(cycle.multipliers[0], 1.0);
    EXPECT_NEAR(cycle.multipliers[1].real(), std::exp(-0.2 * pi), 1e-8);
    EXPECT_NEAR(cycle.multipliers[2].real(), std::exp(-pi), 1e-8);
    EXPECT_NEAR(std::hypot(cycle.values[0], cycle.values[1]), 1, 1e-9);
}

TEST(Cycle, OfAConservativeModelIsTheOneThroughItsStart) {
    const Cycle cycle = cycle_of("x'' = -sin(x); x(0) = 2; x'(0) = 0");
    EXPECT_NEAR(cycle.period, 4 * std::comp_ellint_1(std::sin(1.0)), 1e-6);
    EXPECT_FALSE(cycle.stable);
    EXPECT_TRUE(mentions(cycle.verdict, "marginal"));
}

TEST(Cycle, ReadsThePeriodOfItsForcing) {
    const Cycle sine = cycle_of("w = 3; x' = sin(w*t) - x; x(0) = 5");
    EXPECT_NEAR(sine.period, 2 * pi / 3, 1e-14);
    EXPECT_NEAR(sine.values[0], -0.3, 1e-9);
    ASSERT_EQ(sine.multipliers.size(), 1U);
    EXPECT_NEAR(sine.multipliers[0].real(), std::exp(-2 * pi / 3), 1e-9);
    EXPECT_NEAR(cycle_of("x' = sin(2*t) + cos(3*t) - x; x(0) = 0").period, 2 * pi, 1e-14);
    EXPECT_NEAR(cycle_of("x' = sin(t)^2 - x; x(0) = 0").period, pi, 1e-14);
    EXPECT_NEAR(cycle_of("x' = (mod(t, 2) < 1) - x; x(0) = 0").values[0], 1 / (1 + std::numbers::e),
                1e-9);
}

TEST(Cycle, AShortPulseKeepsItsPeriod) {
    const auto pulsed = Model::parse("x' = 100*(mod(t, 24) < 0.02) - 0.1*x; x(0) = 0");
    EXPECT_EQ(pulsed.cycle().forcing_period, 24);
    EXPECT_TRUE(mentions(refusal([&] { pulsed.cycle({}, 10); }), "repeats after 24"));
    EXPECT_EQ(cycle_of("x' = exp(-1e7*sin(t/2)^2) + abs(sin(t)) - x; x(0) = 0").forcing_period,
              2 * pi);
}

TEST(Cycle, NotesAForcingThatMayChangeLater) {
    const auto is_noted = [](const std::string& forcing) {
        return static_cast<bool>(
            mentions(cycle_of("x(0) = 0; x' = -x + " + forcing).report(), "may not repeat"));
    };
    EXPECT_TRUE(is_noted("sin(2*pi*t) + (t > 100)"));
    EXPECT_FALSE(is_noted("sin(2*pi*t)*(t > -1)"));
    EXPECT_FALSE(is_noted("t - 3*floor(t/3)"));
    EXPECT_FALSE(is_noted("max(0, cos(t + sin(t)))"));
}

TEST(Cycle, PassesThroughEvents) {
    const Cycle doses = cycle_of("A' = -0.1*A; A(0) = 0\nevery 12: A += 100");
    EXPECT_NEAR(doses.greatest[0], 100 / (1 - std::exp(-1.2)), 1e-6);
    EXPECT_NEAR(doses.multipliers[0].real(), std::exp(-1.2), 1e-6);
    EXPECT_NEAR(cycle_of("v' = 2 - v; v(0) = 0\nwhen v > 1: v = 0").period, std::numbers::ln2,
                1e-8);
    const Cycle thermostat = cycle_of("on = 1; T' = (10 - T)/5 + 4*on; T(0) = 15\n"
                                      "when T > 21: on = 0\nwhen T < 19: on = 1");
    EXPECT_NEAR(thermostat.period, 10 * std::log(11.0 / 9), 1e-8);
}

TEST(Cycle, CountsAJumpOfTheRatesInItsMultipliers) {
    const Cycle cycle = cycle_of("x'' = sign(x') - 0.2*x' - 1.01*x; x(0) = 1; x'(0) = 0");
    const double decay = std::exp(-0.1 * pi); // Of the distance from the centre, in half a turn.
    EXPECT_NEAR(cycle.period, 2 * pi, 1e-8);
    EXPECT_NEAR(cycle.greatest[0], (1 + decay) / (1 - decay) / 1.01, 1e-7);
    EXPECT_NEAR(cycle.multipliers[1].real(), decay * decay, 1e-6);
}

TEST(Cycle, SaysWhatTheRunDoesInstead) {
    const auto why = [](const char* text) { return refusal<SolveError>([&] { cycle_of(text); }); };
    EXPECT_TRUE(mentions(why("x'' = -x - x'; x(0) = 1; x'(0) = 0"), "no cycle found"));
    EXPECT_TRUE(mentions(refusal([] { cycle_of("x' = t*sin(t) - x; x(0) = 0"); }), "no period"));
    const auto forced = Model::parse("x' = sin(t) - x; x(0) = 0");
    EXPECT_TRUE(mentions(refusal([&] { forced.cycle({}, 6); }), "does not repeat after 6"));
}

} // namespace
} // namespace odewire
