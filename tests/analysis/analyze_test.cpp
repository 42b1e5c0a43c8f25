#include <algorithm>
#include <cmath>

#include "analysis/models.hpp"

namespace odewire {
namespace {

using Kind = Mode::Kind;
using Formulas = std::vector<std::string>;

Analysis analysis_of(std::string_view text, const Options& options = {}) {
    return Model::parse(text).analyze(options);
}

Formulas laws_in(std::string_view text) {
    Formulas formulas;
    for (const ConservationLaw& law : analysis_of(text).conserved) {
        formulas.push_back(law.formula);
    }
    std::sort(formulas.begin(), formulas.end());
    return formulas;
}

TEST(Analyze, GivesTheTextbookFigures) {
    const Analysis stiff = example("stiff-linear").analyze();
    EXPECT_EQ(stiff.modes.at(0).eigenvalue, -1000.0);
    EXPECT_EQ(stiff.modes.at(1).eigenvalue, -1.0);
    EXPECT_EQ(stiff.modes[0].time_constant, 0.001);
    EXPECT_EQ(stiff.stiffness_ratio, 1000);
    EXPECT_TRUE(stiff.stiff);
    EXPECT_EQ(stiff.recommended, Method::rodas5p);
    EXPECT_TRUE(mentions(stiff.json(), "[[998, 1998], [-999, -1999]]"));

    const Analysis rates = example("two-rates").analyze();
    EXPECT_EQ(rates.euler_step_limit, 0.2);
    EXPECT_EQ(rates.fastest.at(0).variable, "x");
    EXPECT_EQ(rates.slowest.at(0).variable, "y");

    const Analysis spring = example("spring-mass").analyze();
    EXPECT_EQ(spring.euler_step_limit, 1);
    EXPECT_NEAR(spring.modes.at(0).eigenvalue.imag(), std::sqrt(0.75), 1e-15);
    EXPECT_NEAR(spring.fastest.at(0).value, 0.5, 1e-6);
    EXPECT_FALSE(spring.stiff);
    EXPECT_TRUE(mentions(spring.report(), "-k/m"));
}

TEST(Analyze, LeavesTheConservedModeOfKineticsOutOfTheRatio) {
    const Analysis at_end = example("kinetics").analyze({.at = {50}});
    EXPECT_EQ(at_end.conserved.at(0).formula, "y1 + y2 + y3");
    EXPECT_NEAR(at_end.conserved[0].total, 2, 1e-9);
    EXPECT_NEAR(at_end.modes.at(0).eigenvalue.real(), -4103.5, 0.05);
    EXPECT_NEAR(at_end.modes.at(1).eigenvalue.real(), -0.0087996, 5e-8);
    EXPECT_EQ(at_end.modes.at(2).kind, Kind::conserved);
    EXPECT_NEAR(at_end.stiffness_ratio, 4103.5 / 0.0087996, 10);
    EXPECT_EQ(at_end.fastest.at(0).variable, "y3");

    const Analysis along = example("kinetics").analyze_along();
    EXPECT_EQ(along.along.size(), 201U);
    EXPECT_NEAR(along.along.back().stiffness_ratio, at_end.stiffness_ratio, 1);
    EXPECT_EQ(along.time, 50);
    EXPECT_EQ(along.figure().panels.size(), 2U);
}

TEST(Analyze, NamesGrowingUndampedAndNeutralModes) {
    const Analysis swing = example("pendulum").analyze();
    EXPECT_EQ(swing.modes.at(0).kind, Kind::undamped);
    EXPECT_EQ(swing.euler_step_limit, 0);
    EXPECT_TRUE(std::isnan(swing.stiffness_ratio));

    const Analysis growth = analysis_of("x' = 2*x");
    EXPECT_EQ(growth.modes.at(0).kind, Kind::growing);
    EXPECT_TRUE(std::isinf(growth.euler_step_limit));

    // Nilpotent and irreducible: rounding alone would split the zeros by 1e-5.
    for (const Mode& mode :
         analysis_of(
             "x' = 5*x - 3*y + 2*z + 1; y' = 15*x - 9*y + 6*z + t; z' = 10*x - 6*y + 4*z + t^2")
             .modes) {
        EXPECT_EQ(mode.kind, Kind::neutral);
    }
    for (const Mode& mode : analysis_of("x''' = -3*x'' - 3*x' - x").modes) {
        EXPECT_EQ(mode.eigenvalue, -1.0);
    }
}

TEST(Analyze, IsIndifferentToUnits) {
    const Analysis xenon = example("xenon").analyze();
    EXPECT_DOUBLE_EQ(xenon.modes.at(0).eigenvalue.real(), -6.45e-5);
    EXPECT_DOUBLE_EQ(xenon.modes.at(1).eigenvalue.real(), -2.1e-5);
    EXPECT_NEAR(analysis_of("u' = 998*u + 1998e30*v; v' = -999e-30*u - 1999*v").stiffness_ratio,
                1000, 1e-6);
    // The roots of s^2 + 1e7*s + 1.
    EXPECT_NEAR(analysis_of("x'' = -1e7*x' - x").stiffness_ratio / 1e14, 1, 1e-9);
}

TEST(Analyze, CallsAModelStiffByItsSpanToo) {
    EXPECT_TRUE(analysis_of("y' = -1e6*(y - cos(t)); time 0 to 10").stiff);
    EXPECT_FALSE(example("stiff-linear").analyze({.to = 0.002}).stiff);
    EXPECT_FALSE(analysis_of("x'' = -x - 0.001*x'; time 0 to 1e4").stiff);
}

TEST(Conservation, IsFoundHoweverTheTermsAreWritten) {
    EXPECT_EQ(laws_in("a' = -2*k*a*a + 2*b; b' = a^2*k - b; k = 3; a(0) = 1; b(0) = 0"),
              Formulas{"a + 2*b"});
    EXPECT_EQ(laws_in("x' = x*(y - 1)/3; y' = x/3 - y*x/3; x(0) = 1; y(0) = 1"), Formulas{"x + y"});
    EXPECT_EQ(laws_in("a' = -q*(a - b)/V; b' = q*(a - b)/W; q = 0.7; V = 2; W = 5"),
              Formulas{"a + 2.5*b"});
    EXPECT_EQ(laws_in("x' = if t < 1 then -x else 0; y' = if t < 1 then x else 0"),
              Formulas{"x + y"});
    EXPECT_EQ(laws_in("S' = -S*E + 2*C; E' = -S*E + 5*C; C' = S*E - 5*C; P' = 3*C;"
                      "S(0) = 1; E(0) = 1; C(0) = 0; P(0) = 0"),
              (Formulas{"E + C", "S + C + P"}));
}

TEST(Conservation, IsNotAnAccidentOfOnePoint) {
    EXPECT_EQ(laws_in("x' = -x*y; y' = x*y - y^3; x(0) = 1; y(0) = 0"), Formulas{});
    EXPECT_EQ(laws_in("x' = y - x + 1; y' = x - y"), Formulas{});
    EXPECT_EQ(laws_in("x' = 1e6*(y - x); y' = 1e6*(x - y) - 1e-7*y"), Formulas{});
}

TEST(Analyze, FollowsInputsThatEventsChange) {
    const Model model = Model::parse("x' = -k*x; k = 1; x(0) = 1; at 2: k = 7; when t > 5: stop");
    EXPECT_EQ(model.analyze({.at = {3}}).modes.at(0).eigenvalue, -7.0);
    EXPECT_TRUE(mentions(refusal([&] { model.analyze({.at = {6}}); }), "stops the run"));
}

TEST(Analyze, SaysWhatItLacks) {
    EXPECT_TRUE(mentions(refusal([] { analysis_of("x' = -x^2"); }), "x(0)"));
    EXPECT_TRUE(mentions(refusal([] { analysis_of("h' = 1 - sqrt(h); h(0) = 0"); }), "infinite"));
}

TEST(Analyze, EstimatesTheExtremesOfALargeModel) {
    const double n = 2500;
    const auto eigenvalue = [&](double k) {
        return -0.04 * std::pow((n + 1) * std::sin(k * M_PI / (2 * n + 2)), 2);
    };
    const Analysis rod = example("heat-rod", {{"N", n}}).analyze();
    EXPECT_TRUE(rod.estimated);
    EXPECT_TRUE(mentions(rod.report(), "estimated"));
    EXPECT_NEAR(rod.modes.front().eigenvalue.real() / eigenvalue(n), 1, 1e-5);
    EXPECT_NEAR(rod.modes.back().eigenvalue.real() / eigenvalue(1), 1, 1e-6);
    EXPECT_EQ(rod.recommended, Method::bdf);

    const Analysis ring = analysis_of(
        "N = 2100\nfor i in 1..N\n u[i]' = u[mod(i, N) + 1] - 2*u[i] + u[mod(i - 2, N) + 1]\nend");
    EXPECT_EQ(ring.conserved.size(), 1U);
    EXPECT_NEAR(ring.stiffness_ratio * std::pow(std::sin(M_PI / 2100), 2), 1, 1e-4);
}

TEST(Analyze, FindsAGrowingModeOfALargeModelInAnyUnits) {
    // One node that heats itself has a mode of its own, which falls off geometrically around it.
    const Model rod =
        Model::parse("k = 1; u[0] = 0; u[2101] = 0\nfor i in 1..2100\n"
                     " u[i]' = k*(u[i-1] - (if i == 900 then 1 else 2)*u[i] + u[i+1])\nend");
    for (const double k : {1e-25, 1.0, 1e25}) {
        const std::vector<Mode> modes = rod.analyze({.set = {{"k", k}}}).modes;
        const auto growing = std::ranges::find(modes, Mode::Kind::growing, &Mode::kind);
        ASSERT_NE(growing, modes.end());
        EXPECT_NEAR(growing->eigenvalue.real() / k, std::sqrt(5) - 2, 1e-9);
    }
}

TEST(Analyze, EstimatesALargeModelWithOnlyThreeDistinctEigenvalues) {
    const Analysis star = analysis_of("for i in 1..2100\n u[i]' = hub - u[i]\nend\n"
                                      "hub' = sum(u[i] - hub for i in 1..2100)");
    EXPECT_TRUE(star.estimated);
    EXPECT_NEAR(star.stiffness_ratio / 2101, 1, 1e-6);
}

TEST(Analyze, KeepsDriftFromSpoilingTheEigenvalues) {
    const Analysis drift = analysis_of(
        "u[0] = 0; u[61] = 0\nfor i in 1..60\n u[i]' = 100*u[i-1] - 101*u[i] + u[i+1]\nend");
    EXPECT_NEAR(drift.modes.front().eigenvalue.real(), -101 - 20 * std::cos(M_PI / 61), 1e-9);
    EXPECT_EQ(drift.modes.front().eigenvalue.imag(), 0);
}

} // namespace
} // namespace odewire
