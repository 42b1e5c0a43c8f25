#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include <fmt/format.h>

#include "analysis/models.hpp"
#include "analysis/reactor.hpp"

namespace odewire {
namespace {

using Special = Bifurcation::Kind;

Bifurcation diagram_of(const std::string& text, double low, double high, bool cycles = true) {
    return Model::parse(text).bifurcation({.vary = {"p", low, high}, .cycles = cycles});
}

void expect_special(const Bifurcation& diagram,
                    const std::vector<std::pair<Bifurcation::Kind, double>>& expected,
                    double error = 1e-8) {
    ASSERT_EQ(diagram.special.size(), expected.size()) << diagram.report();
    for (std::size_t k = 0; k < expected.size(); ++k) {
        EXPECT_EQ(diagram.special[k].kind, expected[k].first) << diagram.report();
        EXPECT_NEAR(diagram.special[k].point.at, expected[k].second, error);
    }
}

constexpr auto selkov = "x' = 0.124*y + x^2*y - x; y' = p - 0.124*y - x^2*y; x(0) = 1; y(0) = 1; ";

double selkov_hopf(double side) {
    return std::sqrt((1 - 2 * 0.124 + side * std::sqrt(1 - 8 * 0.124)) / 2);
}

TEST(Bifurcation, TheReactorHasTwoFoldsAndAHopfPointWhoseCyclesEndInAHomoclinicOrbit) {
    using namespace reactor;
    const Bifurcation diagram = example("reactor").bifurcation({{"Tc", 290, 315}});
    const double hopf = root(trace, 370, 400);
    expect_special(diagram, {{Special::fold, coolant(root(determinant, 350, 370))},
                             {Special::fold, coolant(root(determinant, 320, 350))},
                             {Special::hopf, coolant(hopf)}});
    EXPECT_NEAR(diagram.special[2].point.period,
                2 * std::numbers::pi / std::sqrt(determinant(hopf)), 1e-8);
    ASSERT_EQ(diagram.branches.size(), 2U);
    for (const Bifurcation::Point& point : diagram.branches[0].points) {
        const double t = point.values[1];
        EXPECT_NEAR(point.at, coolant(t), 1e-7);
        EXPECT_EQ(point.stable, determinant(t) > 1e-6 && trace(t) < -1e-6);
    }
    EXPECT_EQ(diagram.branches[1].last_end, "a homoclinic orbit");
    EXPECT_LT(diagram.branches[0].points.size() + diagram.branches[1].points.size(), 400U);
    EXPECT_TRUE(mentions(diagram.figure().svg(), ">Hopf<"));
    EXPECT_TRUE(mentions(diagram.figure().terminal(), "fold"));
}

TEST(Bifurcation, LorenzHasAPitchforkAndTwoSubcriticalHopfPoints) {
    const Bifurcation diagram =
        diagram_of("p = 0.5; x' = 10*(y - x); y' = p*x - y - x*z; z' = x*y - 8/3*z", 0, 30, false);
    expect_special(
        diagram, {{Special::branch, 1}, {Special::hopf, 470.0 / 19}, {Special::hopf, 470.0 / 19}});
    EXPECT_EQ(diagram.special[1].supercritical, false);
    EXPECT_NEAR(diagram.special[1].point.values[0], -diagram.special[2].point.values[0], 1e-8);
}

TEST(Bifurcation, TheBrusselatorsHopfPointIsTheSameInAnyUnits) {
    std::mt19937 random(16);
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (int trial = 0; trial < 3; ++trial) {
        const double a = 1.2 + 0.5 * uniform(random);
        const double unit = std::pow(10.0, 8 * uniform(random));
        const double pace = std::pow(10.0, 6 * uniform(random));
        const double hopf = 1 + a * a;
        const Bifurcation diagram = diagram_of(
            fmt::format(
                "p = 1; y = v/{1}; x' = {2}*({0} - (p + 1)*x + x^2*y); v' = {1}*{2}*(p*x - x^2*y)\n"
                "x(0) = 1; v(0) = {1}",
                a, unit, pace),
            1, hopf + 0.2);
        expect_special(diagram, {{Special::hopf, hopf}});
        EXPECT_EQ(diagram.special[0].supercritical, true);
        EXPECT_NEAR(diagram.special[0].point.period * a * pace, 2 * std::numbers::pi, 1e-8);
        EXPECT_EQ(diagram.branches.back().last_end, "the end of the range");
    }
}

TEST(Bifurcation, FollowsUnstableCyclesRoundTheirFold) {
    const Bifurcation diagram =
        diagram_of("p = -1; s = x^2 + y^2; g = p + s - s^2; x' = g*x - y; y' = g*y + x\n"
                   "x(0) = 0; y(0) = 0",
                   -1, 0.2);
    expect_special(diagram, {{Special::hopf, 0}, {Special::cycle_fold, -0.25}}, 1e-7);
    for (const Bifurcation::Point& point : diagram.branches.back().points) {
        const double square = point.greatest[0] * point.greatest[0];
        EXPECT_NEAR(point.at, square * square - square, 1e-6);
        EXPECT_NEAR(point.least[1], -point.greatest[0], 1e-6);
        EXPECT_EQ(point.stable, square > 0.5001);
    }
}

// A unit circle of period 2*pi carries a plane that makes half a turn, or turns at another rate.
TEST(Bifurcation, FindsWhereMultipliersLeaveThroughMinusOneOrAsAPair) {
    const std::string circle =
        "p = -0.3; s = 1 - x^2 - y^2; x' = s*x - y; y' = s*y + x; w = u^2 + v^2\n"
        "x(0) = 1; y(0) = 0; u(0) = 0.1; v(0) = 0\n";
    const Bifurcation twisted = diagram_of(circle + "u' = (p - 0.5 - w)*u + (x*u + y*v - v)/2\n"
                                                    "v' = (p - 0.5 - w)*v + (y*u - x*v + u)/2",
                                           -0.3, 0.05);
    expect_special(twisted, {{Special::period_doubling, 0}}, 1e-7);
    EXPECT_NEAR(twisted.branches.back().points.back().period, 4 * std::numbers::pi, 1e-6);
    EXPECT_NEAR(twisted.branches.back().points.back().greatest[2], std::sqrt(0.05), 1e-6);
    const Bifurcation turning = diagram_of(circle + "u' = (p + x^2 - 0.4 - w)*u - 0.3*v\n"
                                                    "v' = (p + x^2 - 0.4 - w)*v + 0.3*u",
                                           -0.3, 0.05);
    expect_special(turning, {{Special::torus, -0.1}}, 1e-7);
}

TEST(Bifurcation, SaysWhyEachBranchEnds) {
    const Bifurcation ring = diagram_of("p = 0; x' = 1 - p^2 - x^2", -2, 2);
    expect_special(ring, {{Special::fold, -1}, {Special::fold, 1}});
    EXPECT_EQ(ring.branches[0].last_end, "a closed loop");
    const Bifurcation pole = diagram_of("p = 1; x' = p*x - 1", -1, 2);
    EXPECT_EQ(pole.branches[0].first_end, "infinity");
    EXPECT_EQ(pole.branches[0].last_end, "the end of the range");
    const Bifurcation bubble =
        diagram_of("p = 2; g = 1 - p^2 - x^2 - y^2; x' = g*x - y; y' = g*y + x", -2, 2);
    ASSERT_EQ(bubble.branches.size(), 2U);
    EXPECT_EQ(bubble.branches[1].first_end, "a Hopf point");
    EXPECT_EQ(bubble.branches[1].last_end, "a Hopf point");
}

TEST(Bifurcation, StartsBesideASpecialPointOrWhereverThereIsAnEquilibrium) {
    const double fold = -0.25;
    expect_special(diagram_of("p = 0; x' = p*x + x^3 - x^5; x(0) = 0", -1, 1),
                   {{Special::fold, fold}, {Special::fold, fold}, {Special::branch, 0}});
    expect_special(diagram_of("p = -1; x' = p - x^2", -1, 1), {{Special::fold, 0}});
    expect_special(diagram_of("x' = p - x^2", -1, 1), {{Special::fold, 0}});
}

TEST(Bifurcation, SeparatesHopfPointsThatAreCloserThanAStep) {
    expect_special(diagram_of("p = -5; g = 1e-4 - (p - 0.3)^2; x' = g*x - y - x^3; y' = g*y + x",
                              -5, 5, false),
                   {{Special::hopf, 0.29}, {Special::hopf, 0.31}});
}

TEST(Bifurcation, ASlowVariableHidesNoHopfPoint) {
    const std::string slow = "; z' = -1e-4*z; z(0) = 1";
    expect_special(diagram_of(std::string(selkov) + "p = 3" + slow, 0, 10, false),
                   {{Special::hopf, selkov_hopf(-1)}, {Special::hopf, selkov_hopf(1)}});
    expect_special(diagram_of("p = 0; m = (p - 0.3)*(0.31 - p); x' = m*x - y; y' = x + m*y" + slow,
                              0, 1, false),
                   {{Special::hopf, 0.3}, {Special::hopf, 0.31}});
}

TEST(Bifurcation, CyclesJoinTwoCloseHopfPointsOnce) {
    const Bifurcation diagram = diagram_of(std::string(selkov) + "p = 0.1", 0, 10);
    ASSERT_EQ(diagram.branches.size(), 2U) << diagram.report();
    EXPECT_NEAR(diagram.branches[1].points.front().at, selkov_hopf(-1), 1e-8);
    EXPECT_NEAR(diagram.branches[1].points.back().at, selkov_hopf(1), 1e-8);
}

// Each fold is an extreme of p as a function of x, which is found here by thirds.
TEST(Bifurcation, FindsTheFoldsOfAVariableThatSpansDecades) {
    const auto fold = [](auto input, double low, double high, double sign) {
        for (int step = 0; step < 100; ++step) {
            const double a = std::lerp(low, high, 1.0 / 3);
            const double b = std::lerp(low, high, 2.0 / 3);
            (sign * input(a) < sign * input(b) ? low = a : high = b);
        }
        return std::pair(Special::fold, input(low));
    };
    for (const double capacity : {10.0, 1e3, 1e4}) {
        const auto rate = [&](double x) { return x / (1 + x * x) / (1 - x / capacity); };
        expect_special(
            diagram_of(
                fmt::format("p = 0.3; x' = p*x*(1 - x/{}) - x^2/(1 + x^2); x(0) = 1e4", capacity),
                1e-5, capacity == 10 ? 10 : 1),
            {fold(rate, 2, capacity, -1), fold(rate, 0, 2, 1)});
    }
    const auto supply = [](double x) { return 1e4 * x / (1 + x + x * x) + 0.01 * x; };
    expect_special(diagram_of("p = 9000; x' = p - 1e4*x/(1 + x + x^2) - 0.01*x; x(0) = 1", 0, 1e4),
                   {fold(supply, 2, 1e4, -1), fold(supply, 0, 2, 1)}, 1e-5);
}

TEST(Bifurcation, TheTipOfAPitchforkIsNoFoldWhereverTheStepsFall) {
    for (int trial = 0; trial < 40; ++trial) {
        const Bifurcation diagram =
            diagram_of("p = 3; x' = p/(1 + y^2) - x; y' = p/(1 + x^2) - y; x(0) = 2; y(0) = 0", 0,
                       4 + 0.2 * trial, false);
        expect_special(diagram, {{Special::branch, 2}});
        EXPECT_EQ(diagram.branches.size(), 2U);
    }
}

TEST(Bifurcation, ABranchPointOnTheEdgeOfTheRangeLeadsOn) {
    const Bifurcation diagram =
        diagram_of("p = 0.3; x' = p*x*(1 - x/1e4) - x^2/(1 + x^2); x(0) = 1e4", 0, 1);
    for (const Bifurcation::Branch& branch : diagram.branches) {
        EXPECT_EQ(std::max(branch.points.front().at, branch.points.back().at), 1);
    }
}

// Bratu's problem folds at 3.5138307, and its mesh moves that by less than 1e-4.
TEST(Bifurcation, AFoldOfALargeModelIsNoHopfPoint) {
    expect_special(diagram_of("p = 0; u[0] = 0; u[151] = 0\nfor i in 1..150\n u[i](0) = 0\n"
                              " u[i]' = 151^2*(u[i-1] - 2*u[i] + u[i+1]) + p*exp(u[i])\nend",
                              0, 4),
                   {{Special::fold, 3.5138307}}, 1e-4);
}

TEST(Bifurcation, AnAlgebraicEquationMayFold) {
    const Bifurcation diagram =
        diagram_of("p = 0.1; x' = y - x; y*exp(-y) = p; unknown y = 0; x(0) = 0", 0.05, 0.5);
    expect_special(diagram, {{Special::fold, std::exp(-1.0)}});
    EXPECT_EQ(diagram.branches.size(), 1U);
    const Bifurcation pitchfork =
        diagram_of("p = 1; x' = y - x; y*(y^2 - p) = 0; unknown y = 1; x(0) = 1", -1, 1);
    expect_special(pitchfork, {{Special::branch, 0}});
    EXPECT_EQ(pitchfork.branches.back().first_end, "the end of the range");
    EXPECT_EQ(pitchfork.branches.back().last_end, "the end of the range");
    // It has no solution in half of the range.
    expect_special(diagram_of("p = 1; x' = y - x; y^2 = p; unknown y = 1; x(0) = 0", -1, 1),
                   {{Special::fold, 0}});
}

TEST(Bifurcation, ABranchThatGrowsFromNothingIsNotInfinite) {
    const Bifurcation diagram =
        diagram_of("p = -1; x' = p*x + x*x; y' = p*y - y^3; x(0) = 0; y(0) = 0", -1, 1);
    for (const Bifurcation::Branch& branch : diagram.branches) {
        EXPECT_NE(branch.first_end, "infinity");
        EXPECT_NE(branch.last_end, "infinity");
    }
}

TEST(Bifurcation, GoesRoundAKink) {
    expect_special(diagram_of("p = 0.5; x' = p - abs(1 - x)*x; x(0) = 1.4", -0.2, 1),
                   {{Special::fold, 0}, {Special::fold, 0.25}}, 1e-7);
}

TEST(Bifurcation, ATotalAndAComputedDefaultFollowTheInput) {
    const Bifurcation diagram = diagram_of(
        "p = 10; N = 2*p; S' = 0.01*R - 0.01*S*I; I' = 0.01*S*I - 0.2*I; R' = 0.2*I - 0.01*R\n"
        "S(0) = N - 1; I(0) = 1; R(0) = 0",
        2, 40);
    expect_special(diagram, {{Special::branch, 10}});
    for (const Bifurcation::Branch& branch : diagram.branches) {
        EXPECT_EQ(std::abs(branch.points.front().at - branch.points.back().at), 38);
        for (const Bifurcation::Point& point : branch.points) {
            EXPECT_NEAR(point.values[0] + point.values[1] + point.values[2], 2 * point.at, 1e-9);
        }
    }
}

TEST(Bifurcation, ABoxGivesBranchesThatDoNotMeet) {
    const auto model = Model::parse("p = 0; x' = (x^2 + p^2 - 1)*(x - 3); x(0) = 3.1");
    EXPECT_EQ(model.bifurcation({{"p", -2, 2}}).branches.size(), 1U);
    EXPECT_EQ(model.bifurcation({{"p", -2, 2}, {{"x", -5, 5}}}).branches.size(), 2U);
}

TEST(Bifurcation, ALinearCentreIsADegenerateHopfPoint) {
    const Bifurcation diagram =
        diagram_of("p = -0.5; x'' = p*x' - x; x(0) = 0; x'(0) = 0", -0.5, 0.5);
    expect_special(diagram, {{Special::hopf, 0}});
    EXPECT_FALSE(diagram.special[0].supercritical.has_value());
    EXPECT_EQ(diagram.branches.size(), 1U);
}

TEST(Bifurcation, VanDerPolsCyclesBranchFromTheCircleOfRadiusTwo) {
    const Bifurcation diagram = diagram_of("p = 0.5; x'' = p*(1 - x^2)*x' - x", -0.3, 0.7);
    expect_special(diagram, {{Special::hopf, 0}, {Special::cycle_branch, 0}}, 1e-7);
    EXPECT_NEAR(diagram.special.back().point.greatest[0], 2, 1e-5);
}

TEST(Bifurcation, TheSizeOfCyclesOwesNothingToTheInitialValues) {
    for (const char* start : {"1e-9", "1e4"}) {
        const Bifurcation diagram =
            diagram_of(fmt::format("p = -1; g = p - x^2 - y^2; x' = g*x - 300*y; y' = g*y + 300*x; "
                                   "x(0) = {0}; y(0) = {0}",
                                   start),
                       -1, 1);
        expect_special(diagram, {{Special::hopf, 0}});
        EXPECT_EQ(diagram.special[0].supercritical, true);
        ASSERT_EQ(diagram.branches.size(), 2U);
        EXPECT_EQ(diagram.branches[1].first_end, "a Hopf point");
        EXPECT_NEAR(diagram.branches[1].points.back().greatest[0], 1, 1e-6);
    }
}

TEST(Bifurcation, RefusesWhatCannotBeVaried) {
    const auto why = [](const char* text, const char* name) {
        return refusal([&] { Model::parse(text).bifurcation({{name, 1, 3}}); });
    };
    EXPECT_TRUE(mentions(why("rate = 1; x' = rate - x", "rat"), "did you mean 'rate'"));
    EXPECT_TRUE(mentions(why("k = 1; x' = k - x", "x"), "variable"));
    EXPECT_TRUE(mentions(why("k = 1; x' = k*sin(t) - x", "k"), "depends on t"));
    EXPECT_TRUE(
        mentions(why("N = 2\nfor i in 1..N\n u[i]' = -u[i]\nend", "N"), "shapes the model"));
}

} // namespace
} // namespace odewire
