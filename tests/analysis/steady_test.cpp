#include <cmath>

#include "analysis/models.hpp"

namespace odewire {
namespace {

using State = std::vector<double>;

SteadyState rest_of(std::string_view text, const Options& options = {}) {
    return Model::parse(text).steady(options);
}

TEST(Steady, FindsTheSaddleThatNoRunReaches) {
    const SteadyState rest = example("two-lines").steady();
    EXPECT_EQ(rest.values, (State{1.4, 0.8}));
    EXPECT_FALSE(rest.stable);
    EXPECT_TRUE(mentions(rest.verdict, "saddle"));
    EXPECT_TRUE(rest.settles_at.empty());
    EXPECT_TRUE(mentions(rest.json(), R"({"x": 1.4, "y": 0.8}, "outputs": {})"));
}

TEST(Steady, StartsTheXenonExercise) {
    const Model xenon = example("xenon", {{"I(0)", 0}, {"Xe(0)", 0}});
    const SteadyState rest = xenon.steady({.set = {{"phi", 1e14}}});
    EXPECT_TRUE(rest.stable);
    EXPECT_NEAR(rest["I"] / (0.0064e14 / 2.1e-5), 1, 1e-14);
    EXPECT_NEAR(rest["Xe"] / (0.007e14 / (2.95e-5 + 3.5e-4)), 1, 1e-14);
    const Result after = xenon.with(rest.initial_values()).simulate({.at = {86400}});
    EXPECT_NEAR(after["Xe"].at(0) / 3195334058258722.0, 1, 1e-6);
}

TEST(Steady, KeepsConservedTotals) {
    const SteadyState rest = example("kinetics").steady();
    EXPECT_EQ(rest.values, (State{0, 2, 0}));
    EXPECT_TRUE(rest.stable);

    // c = (1 - c)*(2 - c)
    const SteadyState bound =
        rest_of("a' = c - a*b; b' = c - a*b; c' = a*b - c; a(0) = 1; b(0) = 2; c(0) = 0");
    EXPECT_NEAR(bound["c"], 2 - std::sqrt(2.0), 1e-14);
    EXPECT_EQ(bound.conserved.size(), 2U);
    EXPECT_TRUE(mentions(refusal([] { rest_of("x' = y - x; y' = x - y; x(0) = 1"); }), "y(0)"));
}

TEST(Steady, FallsBackOnIntegration) {
    const SteadyState flat_start = rest_of("x' = 1 - x^2; x(0) = 0");
    EXPECT_EQ(flat_start.values, State{1});
    EXPECT_TRUE(flat_start.integrated);

    // Of the whole line of equilibria, the epidemic ends where log(S/S0) = -3*(1 - S).
    const SteadyState over =
        rest_of("S' = -3*S*I; I' = 3*S*I - I; R' = I; S(0) = 0.99; I(0) = 0.01; R(0) = 0");
    EXPECT_NEAR(std::log(over["S"] / 0.99), -3 * (1 - over["S"]), 1e-6);
    EXPECT_EQ(over["I"], 0);

    const SteadyState robertson =
        rest_of("a' = -0.04*a + 1e4*b*c; b' = 0.04*a - 1e4*b*c - 3e7*b^2; c' = 3e7*b^2;"
                "a(0) = 1; b(0) = 0; c(0) = 0");
    EXPECT_EQ(robertson.values, (State{0, 0, 1}));
}

TEST(Steady, TellsWhereARunSettlesInstead) {
    const SteadyState rest = rest_of("x' = x*(x - 3)*(1 - x/12); x(0) = 3.5");
    EXPECT_EQ(rest.values, State{3});
    EXPECT_FALSE(rest.stable);
    EXPECT_EQ(rest.settles_at, State{12});
    EXPECT_EQ(rest.initial_values().at("x(0)"), Value(12));
}

TEST(Steady, PrefersCoexistenceToAnExtinctionThatCannotLast) {
    EXPECT_EQ(rest_of("x' = x*(1 - x/12); x(0) = 1").values, State{12});
    EXPECT_EQ(rest_of("x' = x*(1 - x/12); x(0) = 0").values, State{0});
    EXPECT_EQ(example("food-chain").steady().values, (State{4.8, 1, 1.44}));
    EXPECT_EQ(rest_of("x' = 1.5*x - x*y; y' = x*y - 3*y; x(0) = 0.5; y(0) = 0.2").values,
              (State{3, 1.5}));
}

TEST(Steady, DoesNotCallAMarginalStateStable) {
    for (const char* text :
         {"x' = -x^2; x(0) = 1", "x' = (x - 1)^2; x(0) = 0", "x'' = -sin(x); x(0) = 0.5; x'(0) = 0",
          "x' = 1.1*x - 0.3*x*y; y' = 0.7*x*y - 0.9*y; x(0) = 1; y(0) = 4"}) {
        const SteadyState rest = rest_of(text);
        EXPECT_FALSE(rest.stable) << text;
        EXPECT_TRUE(mentions(rest.verdict, "marginal")) << text;
    }
}

TEST(Steady, FindsARestOnAThreshold) {
    // The heater holds the room at 20, and the wall lies between that and the 5 outside.
    const char* const house =
        "T' = (if T < 20 then 9 else 0) - (T - W)/2; W' = (T - W)/2 - (W - 5)/3;"
        "T(0) = 5; W(0) = 5";
    const SteadyState held = rest_of(house);
    EXPECT_EQ(held.values, (State{20, 14}));
    EXPECT_TRUE(held.stable && held.modes.empty());
    EXPECT_TRUE(mentions(refusal([&] { Model::parse(house).exact_linearized(); }), "not smooth"));
    EXPECT_THROW(rest_of(std::string(house) + "; fuel' = T < 20; fuel(0) = 0"), SolveError);

    const SteadyState slow =
        rest_of("x' = (if x < 1 then 2 else 0) - x; y' = 1e-13*(x - y); x(0) = 0; y(0) = 0.5");
    EXPECT_NEAR(slow["y"], 1, 1e-7);
    EXPECT_TRUE(slow.stable);

    // Each swing loses 0.6, until the spring is too weak for the friction.
    const SteadyState stuck = rest_of("x'' = -x - 0.3*sign(x'); x(0) = 2; x'(0) = 0");
    EXPECT_NEAR(stuck["x"], -0.2, 1e-7);
    EXPECT_EQ(stuck["x'"], 0);
    EXPECT_TRUE(mentions(stuck.verdict, "marginal"));
}

TEST(Steady, JudgesARestWithNoLinearPartFromAllSides) {
    for (const auto& [text, verdict] : std::vector<std::pair<const char*, const char*>>{
             {"x' = -sign(x); x(0) = 1", "stable"},
             {"x' = sign(x); x(0) = 0", "unstable"},
             {"x' = -abs(x); x(0) = 1", "unstable"},
             {"x' = max(0, 1 - x); x(0) = 0", "marginal"},
             {"a' = -sqrt(a); b' = sqrt(a) - sqrt(b); a(0) = 1; b(0) = 0", "stable"},
             {"a' = -sign(a - 1); b' = sign(a - 1); a(0) = 3; b(0) = 0", "stable"}}) {
        const SteadyState rest = rest_of(text);
        EXPECT_TRUE(rest.verdict.starts_with(verdict)) << text << ": " << rest.verdict;
        EXPECT_TRUE(rest.modes.empty()) << text;
    }
    EXPECT_EQ(rest_of("x' = -x - x*abs(x); x(0) = 1").modes.at(0).eigenvalue, -1.0);
    EXPECT_EQ(rest_of("x' = min(1, 3 - x); x(0) = 0").modes.at(0).eigenvalue, -1.0);
}

TEST(Steady, ResolvesAScarceMemberOfAConservedTotal) {
    // Along a chain of exchanges, each member holds a millionth of the one before, in either order.
    for (const std::string order : {"a' = -u; b' = u - v; c' = v", "c' = v; b' = u - v; a' = -u"}) {
        const SteadyState rest =
            rest_of(order + "; u = a/3e6 - b/3; v = b/7e6 - c/7; a(0) = 0; b(0) = 0; c(0) = 1");
        EXPECT_NEAR(rest["c"] / 1e-12, 1 / (1 + 1e-6 + 1e-12), 1e-13);
        EXPECT_FALSE(rest.integrated);
    }
}

TEST(Steady, FindsTheLawsOfANetworkWhoseConstantsAreFarApart) {
    const SteadyState rest =
        rest_of("p = 0.0185652*e - 0.0825996*a*a; q = 43.1355*e - 21228.7*b; r = 0.0178021*c - "
                "9.01431e-8*e;"
                "s = 3.44315*d*d - 6.78407e8*c; u = 0.562651*c*a - 4.27625e-8*e*d;"
                "a' = 2*p - u; b' = q; c' = s - r - u; d' = u - 2*s; e' = r + u - p - q;"
                "a(0) = 4; b(0) = 1; c(0) = 2; d(0) = 3; e(0) = 3");
    EXPECT_EQ(rest.conserved.at(0).formula, "a + 2*b + 2*c + d + 2*e");
}

TEST(Steady, FindsTheCentreOfALargeOscillation) {
    // Brusselators in a row, all alike at the rest (A, B/A).
    const SteadyState rest = rest_of(R"(N = 20
        for i in 1..N
          u[i]' = 1 + u[i]^2*v[i] - 10*u[i] + sum(u[j] - u[i] for j in 1..N if abs(j - i) == 1)
          v[i]' = 9*u[i] - u[i]^2*v[i]
          u[i](0) = 0; v[i](0) = i
        end)");
    EXPECT_NEAR(rest["u[7]"], 1, 1e-12);
    EXPECT_NEAR(rest["v[20]"], 9, 1e-12);
    EXPECT_FALSE(rest.stable);
}

TEST(Steady, SaysWhenThereIsNone) {
    for (const char* rate :
         {"1", "1 + x^2", "exp(-x)", "1/x", "2 + sin(x)", "1e-30 + x^2", "1e-30"}) {
        EXPECT_TRUE(
            mentions(refusal<SolveError>([&] { rest_of(std::string("x(0) = 1; x' = ") + rate); }),
                     "no equilibrium"))
            << rate;
    }
    EXPECT_THROW(rest_of("x' = y - x + 1; y' = x - y"), SolveError);
    EXPECT_THROW(rest_of("x' = 1 - 0.1*x + 0.3*y; y' = 0.7*x - 2.1*y"), SolveError);
}

TEST(Steady, NeedsNoSpanOrStartButAFixedTime) {
    EXPECT_EQ(rest_of("x' = 8 - x^3").values, State{2});
    EXPECT_TRUE(mentions(refusal([] { rest_of("x' = t - x"); }), ".at = {T}"));
    EXPECT_EQ(rest_of("x' = t - x", {.at = {3}}).values, State{3});
    EXPECT_EQ(rest_of("x' = t - x^2; x(0) = 0", {.at = {4}}).values, State{2});
}

TEST(Steady, SolvesALargeSparseModel) {
    const SteadyState rod = rest_of(
        "N = 2999; u[0] = 0; u[N+1] = 1\nfor i in 1..N\n u[i]' = u[i-1] - 2*u[i] + u[i+1]\nend");
    EXPECT_NEAR(rod["u[1000]"], 1.0 / 3, 1e-9);
    EXPECT_TRUE(rod.stable && rod.estimated);
}

} // namespace
} // namespace odewire
