// The analyses on models with algebraic equations.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis/models.hpp"

namespace odewire {
namespace {

/// Of index 3, so the solver gets invariants.
Model bob(const std::string& more) {
    return Model::parse("g = 4; c = 0; push = 0; unknown pull; x^2 + y^2 = 1\n"
                        "x'' = push - pull*x - c*x'; y'' = -pull*y - g - c*y'; x'(0) = 0\n" +
                        more);
}

/// z stays an algebraic variable. It equals x, so that x' = p - x - x^3.
const char* const lag = "p = 2; unknown z; x' = p - z - z^3; z + exp(z) = x + exp(x); x(0) = 0.5";

const char* const capacitors =
    "unknown a, b, i, j; u = 1; a = b; i = a'; j = 2*b'; i + j = u - a; a(0) = 0";

TEST(Constrained, AnalyzeHasOnlyTheFreeModes) {
    const Analysis swing = bob("x(0) = 0; y(0) ~ -1").analyze();
    ASSERT_EQ(swing.modes.size(), 2U);
    EXPECT_NEAR(std::abs(swing.modes[0].eigenvalue - std::complex(0.0, 2.0)), 0, 1e-9);
    const Analysis decay = Model::parse(lag).analyze();
    EXPECT_EQ(decay.variables, std::vector<std::string>{"x"});
    EXPECT_NEAR(decay.modes.at(0).eigenvalue.real(), -1.75, 1e-9);
    EXPECT_EQ(decay.recommended, Method::rodas5p);
}

TEST(Constrained, SteadyGivesTheVariablesAsWritten) {
    const Model damped = bob("x(0) = 0.6; y(0) ~ -1").with({{"c", 1}, {"push", 3}});
    const SteadyState rest = damped.steady();
    EXPECT_NEAR(rest["x"], 0.6, 1e-12);
    EXPECT_NEAR(rest["y"], -0.8, 1e-12);
    EXPECT_NEAR(rest["pull"], 5, 1e-12);
    EXPECT_TRUE(rest.stable);
    EXPECT_EQ(rest.modes.size(), 2U);
    const Result still = damped.with({{"push", 0}}).from_steady().simulate({.to = 1});
    EXPECT_NEAR(still["x"].back(), 0, 1e-9);
    EXPECT_NEAR(Model::parse(lag).steady()["z"], 1, 1e-12);
    EXPECT_NEAR(Model::parse(capacitors).steady({.sensitivity = {"u"}})["db/du"], 1, 1e-12);
    EXPECT_EQ(Model::parse("unknown a, b; a + b = 3; a - b = 1").steady().values,
              (std::vector{2.0, 1.0}));
}

TEST(Constrained, ATotalMayPassThroughAnAlgebraicEquation) {
    const auto tanks =
        Model::parse("unknown q, r; a' = -q; b' = r; q^3 + q = a - b; r^3 + r = a - b\n"
                     "a(0) = 3; b(0) = 1");
    EXPECT_NEAR(tanks.steady()["a"], 2, 1e-6);
    const auto robertson = Model::parse(
        "unknown c; a' = b - a; b' = a - b + c - b; a + b + c = 3; a(0) = 3; b(0) = 0");
    EXPECT_NEAR(robertson.steady()["c"], 1, 1e-12);
}

TEST(Constrained, AllEquilibriaLieOnTheConstraint) {
    const Equilibria all = bob("x(0) = 0.6; y(0) ~ -1").steady_all({{"x", -2, 2}, {"y", -2, 2}});
    EXPECT_TRUE(all.complete) << all.reason;
    ASSERT_EQ(all.equilibria.size(), 2U);
    EXPECT_EQ(all.equilibria[0].kind(), "centre");
    EXPECT_EQ(all.equilibria[1].kind(), "saddle");
    EXPECT_EQ(all.equilibria[1]["pull"], -4);
}

TEST(Constrained, BifurcationAndCycleTakeAnAlgebraicVariable) {
    const auto model = Model::parse("p = 0.25; unknown s; s + s^3 = r + r^3; r = x^2 + y^2\n"
                                    "x' = (p - s)*x - y; y' = (p - s)*y + x; x(0) = 0.1; y(0) = 0");
    const Cycle cycle = model.cycle();
    EXPECT_NEAR(cycle.period, 2 * std::numbers::pi, 1e-7);
    ASSERT_EQ(cycle.multipliers.size(), 2U);
    EXPECT_NEAR(cycle.multipliers[1].real(), std::exp(-std::numbers::pi), 1e-7);
    const Bifurcation diagram = model.bifurcation({{"p", -0.25, 0.25}});
    ASSERT_EQ(diagram.special.size(), 1U) << diagram.report();
    EXPECT_NEAR(diagram.special[0].point.at, 0, 1e-9);
    EXPECT_EQ(diagram.special[0].supercritical, true);
    EXPECT_NEAR(diagram.branches.back().points.back().greatest[0], 0.5, 1e-6);
}

TEST(Constrained, ABranchAndACycleStayOnTheCircle) {
    const Model model = bob("x(0) = 0.6; y(0) ~ -1");
    const Bifurcation diagram = model.with({{"c", 1}}).bifurcation({{"push", -40, 40}});
    EXPECT_TRUE(diagram.special.empty());
    for (const Bifurcation::Point& point : diagram.branches.at(0).points) {
        EXPECT_NEAR(point.values[0], point.at / std::hypot(point.at, 4), 1e-9);
        EXPECT_TRUE(point.stable);
    }
    EXPECT_NEAR(model.cycle().period, 2 * std::comp_ellint_1(std::sin(std::asin(0.6) / 2)), 1e-6);
}

TEST(Constrained, LinearizeEliminatesThemAndRefusesAnInputsRate) {
    const StateSpace linear = Model::parse(lag).linearize({{"p"}, {"z"}, true});
    EXPECT_NEAR(linear.a.at(0).at(0), -4, 1e-12);
    EXPECT_NEAR(linear.transfers[0].gain, 0.25, 1e-12);
    const StateSpace swing = bob("x(0) = 0; y(0) ~ -1").linearize({{"push"}, {"x"}});
    EXPECT_EQ(swing.poles.size(), 2U);
    EXPECT_NEAR(swing.transfers[0].gain, 0.25, 1e-12);
    const auto divider = Model::parse("u = 1; unknown a, b; a + b = u; a' = b' + b; b(0) = 0");
    EXPECT_TRUE(mentions(refusal([&] { divider.linearize({{"u"}}); }), "rate of u"));
}

TEST(Constrained, ExactAndCompareUseTheVariablesAsWritten) {
    const ClosedForm form = Model::parse(capacitors).exact();
    ASSERT_EQ(form.variables, (std::vector<std::string>{"a", "b", "i", "j"}));
    EXPECT_NEAR(form(3)[1], 1 - std::exp(-1.0), 1e-14);
    EXPECT_NEAR(form(3)[3], 2 * std::exp(-1.0) / 3, 1e-14);
    const Convergence orders =
        Model::parse(capacitors).converge({.to = 3, .method = Method::heun, .step = 0.1}, 1);
    EXPECT_TRUE(orders.closed_form);
    EXPECT_NEAR(orders.rows[1].order, 2, 0.05);

    const Model model = Model::parse(lag);
    EXPECT_TRUE(mentions(refusal([&] { model.exact(); }), "algebraic equation for z"));
    EXPECT_NEAR(model.exact_linearized()(1)[1], 1 - 0.5 * std::exp(-4.0), 1e-12);
    for (const Comparison::Row& row : model.compare({}, {.to = 1}).rows) {
        EXPECT_LT(row.error, 1e-6) << row.failure;
    }
}

} // namespace
} // namespace odewire
