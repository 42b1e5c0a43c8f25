// Sensitivities through the public API, against closed forms.
#include <cmath>
#include <numbers>

#include <gtest/gtest.h>

#include "odewire/odewire.hpp"

namespace odewire {
namespace {

using Names = std::vector<std::string>;
using Expected = std::map<std::string, double>;

constexpr double accuracy = 1e-6;

Result run_to(const std::string& text, const Names& names, double end, Options options = {}) {
    options.at = {end};
    options.sensitivity = names;
    return Model::parse(text).simulate(options);
}

void expect_last(const Result& result, const Expected& expected, double share = accuracy) {
    for (const auto& [name, value] : expected) {
        EXPECT_NEAR(result[name].back(), value, value == 0 ? share / 100 : share * std::abs(value))
            << name;
    }
}

void expect_at(const std::string& text, const Names& names, double end, const Expected& expected) {
    SCOPED_TRACE(text);
    const Result result = run_to(text, names, end);
    expect_last(result, expected);
    EXPECT_EQ(result.warnings(), Names());
}

template <class Action> std::string message_of(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

bool warns_of(const Result& result, std::string_view words) {
    return std::ranges::any_of(result.warnings(), [&](const std::string& text) {
        return text.find(words) != std::string::npos;
    });
}

const std::string decay = "x' = -k*x; k = 0.7; x(0) = 3";

TEST(Sensitivity, ColumnsComeNameByName) {
    EXPECT_EQ(run_to(decay + "; y = 2*x", {"k", "x(0)"}, 1).names(),
              (Names{"t", "x", "y", "dx/dk", "dy/dk", "dx/dx(0)", "dy/dx(0)"}));
}

TEST(Sensitivity, EveryMethodGivesItAtEveryRow) {
    for (const Method method : {Method::automatic, Method::tsit5, Method::vern7, Method::vern9,
                                Method::rodas5p, Method::bdf, Method::adams}) {
        const Result result =
            Model::parse(decay).simulate({.to = 5, .sensitivity = {"k"}, .method = method});
        for (std::size_t row = 0; row < result.rows(); ++row) {
            const double t = result.row(row)[0];
            EXPECT_NEAR(result.row(row)[2], -3 * t * std::exp(-0.7 * t), accuracy)
                << to_string(method);
        }
    }
}

TEST(Sensitivity, SeesALateBumpWhoseHeightIsZero) {
    const std::string bump = "exp(-((t - 200)/0.3)^2)";
    const double area = 0.3 * std::sqrt(std::numbers::pi);
    for (const auto& [rate, slope] : Expected{{"a*" + bump, area},
                                              {"-" + bump + "*a/2*x", -area / 2},
                                              {"sin(a*t)*" + bump, 200 * area},
                                              {"if t > 9 then a*" + bump + " else 0", area},
                                              {"a/cosh((t - 200)/0.3)^2", 0.6}}) {
        expect_at("x' = " + rate + "; x(0) = 1; a = 0", {"a"}, 365, {{"dx/da", slope}});
    }
}

TEST(Sensitivity, OfEulersMethodIsThatOfItsFormula) {
    expect_last(run_to(decay, {"k"}, 2, {.method = Method::euler, .step = 0.5}),
                {{"dx/dk", -3 * 4 * 0.5 * std::pow(1 - 0.35, 3)}}, 1e-13);
}

TEST(Sensitivity, HoldsInABackwardRun) {
    expect_last(run_to(decay + "; at -a: x += 1; a = 1", {"k", "a"}, -2, {.to = -2}),
                {{"dx/dk", 6 * std::exp(1.4) + std::exp(0.7)}, {"dx/da", -0.7 * std::exp(0.7)}});
}

TEST(Sensitivity, SetsTheStepsWhereTheStateHasNoNeedToMove) {
    expect_at("z' = b*cos(40*t); b = 0; z(0) = 0", {"b"}, 10, {{"dz/db", std::sin(400.0) / 40}});
    expect_at("x' = x; x(0) = 0", {"x(0)"}, 30, {{"dx/dx(0)", std::exp(30.0)}});
    expect_at("z' = b*exp(-100*(t - 70)^2); b = 0; z(0) = 0", {"b"}, 100,
              {{"dz/db", std::sqrt(std::numbers::pi) / 10}});
}

TEST(Sensitivity, FindsStiffnessThatARestHides) {
    const Result result = run_to("x' = -1e9*(x - a); a = 1; x(0) = 1", {"a"}, 1000);
    expect_last(result, {{"dx/da", 1}});
    EXPECT_LT(result.stats().steps, 100);
}

TEST(Sensitivity, ThatIsAllRoundingCostsFewSteps) {
    const Result result =
        run_to("x' = k*(0.3*y - 0.1*x); y' = k*(0.1*x - 0.3*y); k = 7; x(0) = 0.9; y(0) = 0.3",
               {"k"}, 100);
    expect_last(result, {{"dx/dk", 0}});
    EXPECT_LT(result.stats().steps, 300);
    const Result cancelled =
        run_to("x' = K*(sin(t) - 0.7*x)/(K + dose); K = 1.3; dose = 0; x(0) = 1;"
               "y' = 50*x - y; y(0) = 1",
               {"K"}, 10);
    expect_last(cancelled, {{"dx/dK", 0}});
    EXPECT_LT(cancelled.stats().steps, 300);
}

TEST(Sensitivity, DoesNotDependOnUnits) {
    for (const double unit : {1e-15, 1.0, 1e15}) {
        const Result result = run_to("x' = -k/u*x; w' = b*u*cos(5*t); input u; k = 0.7*u; b = 0;"
                                     "x(0) = 3/u; w(0) = 0",
                                     {"b"}, 4, {.set = {{"u", unit}}});
        expect_last(result, {{"dw/db", unit * std::sin(20.0) / 5}});
    }
}

TEST(Sensitivity, KeepsTheTermsBesideOneThatOverflows) {
    expect_at("x' = -k*(x + bump); bump = 1/exp((x + 100)^2); k = 1; x(0) = 1", {"k", "x(0)"}, 1,
              {{"dx/dk", -std::exp(-1.0)}, {"dx/dx(0)", std::exp(-1.0)}, {"dbump/dk", 0}});
    expect_at("x' = -x; y' = -K*y + 1/(1 + (K/x)^2); K = 1; x(0) = 0; y(0) = 1", {"K"}, 1,
              {{"dy/dK", -std::exp(-1.0)}});
}

TEST(Sensitivity, PassesThroughDefaultsUnlessTheyAreSet) {
    const std::string text = "x' = -k*x; input k = a*b; a = 2; b = 0.25; x(0) = a^2";
    const double fall = std::exp(-0.5);
    expect_at(text, {"a", "k"}, 1, {{"dx/da", 4 * fall - fall}, {"dx/dk", -4 * fall}});
    expect_last(run_to(text, {"a"}, 1, {.set = {{"k", 0.5}, {"x(0)", 4}}}), {{"dx/da", 0}});
}

TEST(Sensitivity, PassesThroughTheStartOfTheSpan) {
    expect_at("x' = -x; x(0) = 1; s = 1; time s to 5", {"s"}, 3, {{"dx/ds", std::exp(-2.0)}});
}

TEST(Sensitivity, NeedsNoVariables) {
    expect_at("y = a*sin(t); a = 2", {"a"}, 1, {{"dy/da", std::sin(1.0)}});
}

TEST(Sensitivity, TakesWholeArraysAndSharedSums) {
    // The mean decays at the rate m, whatever the coupling does within the array.
    const std::string text =
        "for i in 1..40; u[i]' = 1e4*(mean - u[i]) - m*u[i] + f[i]; end\n"
        "for i in 1..40; u[i](0) = i; end\n for i in 1..40; input f[i] = 0; end\n"
        "mean = sum(u[i] for i in 1..40)/40; m = 0.5";
    expect_last(run_to(text, {"f[*]", "m", "u(0)"}, 2, {.columns = {"mean"}}),
                {{"dmean/df[7]", (1 - std::exp(-1.0)) / 20},
                 {"dmean/dm", -41 * std::exp(-1.0)},
                 {"dmean/du[40](0)", std::exp(-1.0) / 40}});
}

TEST(SensitivityAtJumps, FollowsThePeriodAndTheFirstTime) {
    double by_period = 0;
    double by_first = 0;
    for (int k = 0; k < 4; ++k) {
        by_first += std::exp(-(7 - 0.5 - 2 * k));
        by_period += k * std::exp(-(7 - 0.5 - 2 * k));
    }
    expect_at("x' = -x; x(0) = 0; every p from a: x += 1; p = 2; a = 0.5", {"p", "a"}, 7,
              {{"dx/dp", by_period}, {"dx/da", by_first}});
}

TEST(SensitivityAtJumps, DoesNotDependOnHowATimeIsSpelt) {
    for (const char* rate : {"if t < a then 2 else 0", "if a - t > 0 then 2 else 0",
                             "1 - sign(t - a)", "2 - 2*floor(t/a)", "if c < a then 2 else 0",
                             "if mod(t, 10) < a then 2 else 0", "if t^2 < a^2 then 2 else 0"}) {
        expect_at(std::string("x(0) = 0; c' = 1; c(0) = 0; a = 2; x' = -x + (") + rate + ")", {"a"},
                  3, {{"dx/da", 2 * std::exp(-1.0)}});
    }
    for (const char* trigger : {"at a", "when t >= a", "when t - a > 0", "when c > a"}) {
        expect_at(std::string("x' = -x; x(0) = 0; c' = 1; c(0) = 0; a = 2;") + trigger + ": x += t",
                  {"a"}, 3, {{"dx/da", 3 * std::exp(-1.0)}});
    }
}

TEST(SensitivityAtJumps, KeepsCausesApartThatCoincide) {
    const double fall = std::exp(-1.0);
    expect_at("x' = -x + (if t > b then 5 else 0); x(0) = 0; at a: x += 1; at 2: x += 10; a = 2; "
              "b = 2",
              {"a", "b"}, 3, {{"dx/da", fall}, {"dx/db", -5 * fall}});
    expect_at("x' = a; y' = b; when x > 1: x = 0; when y > 1: y = 0; a = 1; b = 1; x(0) = 0; "
              "y(0) = 0",
              {"a", "b"}, 2.5, {{"dx/da", 2.5}, {"dx/db", 0}, {"dy/da", 0}, {"dy/db", 2.5}});
}

TEST(SensitivityAtJumps, WarnsWhereTheOrderOfCoincidingCausesMatters) {
    for (const char* text : {"x' = -x; at a: x = 2*x; at 2: x += 1; a = 2; x(0) = 1",
                             "x' = if t > a and t > 2 then 1 else 0; a = 2; x(0) = 1"}) {
        EXPECT_TRUE(warns_of(run_to(text, {"a"}, 3), "one-sided")) << text;
    }
}

TEST(SensitivityAtJumps, WarnsOfARestOnAThreshold) {
    EXPECT_TRUE(
        warns_of(run_to("x' = 0; y' = max(x, 0); x(0) = 0; y(0) = 0", {"x(0)"}, 1), "one-sided"));
    expect_at("x' = 0; y' = k + max(x, 0); x(0) = 0; y(0) = 0; k = 1", {"k"}, 1, {{"dy/dk", 1}});
}

TEST(SensitivityAtJumps, AtTheStartIsThatOfALaterJumpHoweverItIsWritten) {
    for (const auto& [rate, slope] : Expected{{"if t >= L then 1 else 0", -1},
                                              {"if t > L then 1 else 0", -1},
                                              {"if t < L then 1 else 0", 1},
                                              {"if t <= L then 1 else 0", 1},
                                              {"if t >= L and t < L + 1 then 1 else 0", 0},
                                              {"if 2*(t - L) >= 0 then 1 else 0", -1},
                                              {"if L - t < 0 then 1 else 0", -1},
                                              {"sign(t - L)", -2},
                                              {"floor((t - L)/5)", -1},
                                              {"ceil((t - L)/5)", -1},
                                              {"if mod(t - L, 5) < 1 then 1 else 0", 0}}) {
        SCOPED_TRACE(rate);
        const Result result = run_to("x' = " + rate + "; x(0) = 0; L = 0", {"L"}, 2);
        expect_last(result, {{"dx/dL", slope}});
        EXPECT_TRUE(warns_of(result, "one-sided"));
    }
    expect_at("x' = if t >= L then k else 0; x(0) = 0; L = 0; k = 1", {"k"}, 2, {{"dx/dk", 2}});
    EXPECT_TRUE(
        warns_of(run_to("x' = if x >= L then 2 else 1; x(0) = 0; L = 0", {"L"}, 2), "one-sided"));
}

TEST(SensitivityAtJumps, WarnsOfAGraze) {
    EXPECT_TRUE(
        warns_of(run_to("x'' = -x; x(0) = 0; x'(0) = 1; when x > a: x' = -x'/2; a = 1", {"a"}, 3),
                 "sensitivities"));
}

TEST(SensitivityAtJumps, PassesFromOneEventToThoseThatItSetsOff) {
    expect_at("x' = 0; y' = -y; at a: x = 1; when x > 0.5: y += 1; a = 1; x(0) = 0; y(0) = 0",
              {"a"}, 2, {{"dy/da", std::exp(-1.0)}});
}

TEST(SensitivityAtJumps, IsByTheStartingValueOfAnAssignedInput) {
    expect_at("x' = r; r = 1; x(0) = 0; when x > 2: r = 3*r", {"r"}, 3,
              {{"x", 5}, {"dx/dr", 9}}); // x = 2 + 3 r (t - 2/r).
}

TEST(SensitivityAtJumps, MovesWithAStop) {
    // The range of a throw is 2 u v / g.
    expect_last(Model::parse("x' = u; y'' = -g; when y < 0: stop; u = 3; v = 4; g = 10; x(0) = 0;"
                             "y(0) = 0; y'(0) = v; flight = t")
                    .simulate({.to = 5, .sensitivity = {"u", "v"}}),
                {{"dx/du", 0.8}, {"dx/dv", 0.6}, {"dy/dv", 0}, {"dflight/dv", 0.2}});
}

TEST(SensitivityAtJumps, AtTheJumpItselfIsThatJustAfterIt) {
    expect_at("x' = -x; x(0) = 0; at a: x += 2; a = 1", {"a"}, 1, {{"x", 2}, {"dx/da", 2}});
}

TEST(SensitivityAtJumps, FollowsASlideInAndOut) {
    // T is held at s until the heater, with u = 3 - t/4, is too weak: at t = 12 - 4 s.
    const std::string text = "T' = -T + (if T < s then 3 - t/4 else 0); s = 1; T(0) = 0";
    expect_at(text, {"s", "T(0)"}, 5, {{"dT/ds", 1}, {"dT/dT(0)", 0}});
    expect_at(text, {"s", "T(0)"}, 10, {{"dT/ds", std::exp(-2.0)}, {"dT/dT(0)", 0}});
    expect_last(run_to(text, {"s", "T(0)"}, 5, {.set = {{"T(0)", 1}}}),
                {{"dT/ds", 1}, {"dT/dT(0)", 0}});
}

TEST(SensitivityAtJumps, FollowsFrictionToRest) {
    // It slides for v0^2 / (2 mu).
    expect_at("x' = v; v' = -mu*sign(v); mu = 2; x(0) = 0; v(0) = 3", {"mu", "v(0)"}, 5,
              {{"dx/dmu", -9. / 8}, {"dx/dv(0)", 1.5}, {"dv/dmu", 0}});
}

TEST(SensitivityAtJumps, FollowsATankUntilItIsEmpty) {
    const std::string text = "h' = -k*sqrt(h); out' = k*sqrt(h); k = 1; h(0) = 4; out(0) = 0";
    expect_at(text, {"k"}, 2, {{"dh/dk", -2}});
    expect_at(text, {"k", "h(0)"}, 6, {{"dh/dk", 0}, {"dout/dk", 0}, {"dout/dh(0)", 1}});
}

TEST(SensitivityWithEquations, FollowsAnAlgebraicVariable) {
    // z = cbrt(a x) whatever x does, and x^(2/3) falls at the rate 2/3 cbrt(a).
    const std::string text = "unknown z ~ 1; z^3 = a*x; x' = -z; a = 8; x(0) = 27";
    const double root = std::sqrt(9 - 4. / 3 * 2); // cbrt(x) at t = 2.
    const double by_a = -2. / 3 / 12 * 2 / (2 * root);
    expect_at(text, {"a", "x(0)"}, 0, {{"dz/da", 0.25}, {"dz/dx(0)", 2. / 27}});
    expect_at(text, {"a"}, 2, {{"dx/da", 3 * root * root * by_a}, {"dz/da", root / 12 + 2 * by_a}});
}

/// Against central differences of runs, which use none of the code for derivatives.
void expect_as_differences(const std::string& text, const Expected& values, double end) {
    SCOPED_TRACE(text);
    const Model model = Model::parse(text);
    for (const auto& [name, value] : values) {
        const std::string key = name;
        const auto run_at = [&](double moved, const Names& names) {
            return model.simulate(
                {.set = {{key, moved}}, .at = {end}, .sensitivity = names, .rtol = 1e-11});
        };
        const double nudge = 1e-5 * value;
        const Result found = run_at(value, {name});
        const Result ahead = run_at(value + nudge, {});
        const Result behind = run_at(value - nudge, {});
        for (std::size_t k = 1; k < ahead.names().size(); ++k) {
            const double slope = (ahead.row(0)[k] - behind.row(0)[k]) / (2 * nudge);
            const std::string column = "d" + ahead.names()[k] + "/d" + name;
            EXPECT_NEAR(found[column][0], slope, 2e-5 * (1 + std::abs(slope))) << column;
        }
    }
}

TEST(SensitivityWithEquations, HoldsAcrossEventsAndThresholds) {
    expect_as_differences("unknown z ~ 1; z + exp(z) = x + (if t > s then 2 else 0); x' = -z\n"
                          "when z < c: x += z + 2; s = 1.2; c = 0.3; x(0) = 2",
                          {{"s", 1.2}, {"c", 0.3}, {"x(0)", 2}}, 4);
}

TEST(SensitivityWithEquations, HoldsAtAHigherIndex) {
    expect_as_differences("unknown F; x'' = -F*x; y'' = -F*y - g; x^2 + y^2 = L^2; g = 9.8; L = 1\n"
                          "x(0) = 0.6; y(0) ~ -1; x'(0) = 0",
                          {{"g", 9.8}, {"L", 1}, {"x(0)", 0.6}}, 1);
}

TEST(SensitivityFaults, NameWhatIsWrongWithAName) {
    const std::string text = "n = 3; for i in 1..n; u[i]' = -rate*u[i]; end\n"
                             "for i in 1..n; u[i](0) = 1; end\n rate = 2; total = u[1] + u[2]";
    for (const auto& [name, words] : std::map<std::string, std::string>{{"n", "shapes the model"},
                                                                        {"rat", "rate"},
                                                                        {"u[1]", "u[1](0)"},
                                                                        {"total", "computed"}}) {
        const Names names{name};
        EXPECT_NE(message_of([&] { run_to(text, names, 1); }).find(words), std::string::npos)
            << name;
    }
    EXPECT_THROW(run_to(text, {"rate", "rate"}, 1), ModelError);
    EXPECT_THROW(run_to("x' = -k*x(t - 1); x(0) = 1; k = 1", {"k"}, 1), ModelError);
}

TEST(SensitivityFaults, AnInfiniteOneIsNoNumber) {
    EXPECT_THROW(run_to("x' = sqrt(k); k = 0; x(0) = 0", {"k"}, 1), SolveError);
    EXPECT_TRUE(warns_of(run_to("x' = cbrt(x); x(0) = 0", {"x(0)"}, 1), "one-sided"));
    EXPECT_TRUE(warns_of(run_to("x' = sqrt(k*x); k = 0; x(0) = 1", {"k"}, 1), "one-sided"));
    EXPECT_TRUE(warns_of(run_to("y = sqrt(k); k = 0", {"k"}, 1, {.columns = {"y"}}), "dy/dk"));
}

TEST(SensitivityFaults, OneThatOverflowsEndsTheRun) {
    const std::string message =
        message_of([] { run_to("x' = 2 + k*x; k = 0.1; x(0) = 1", {"k"}, 1e4); });
    EXPECT_NE(message.find("no finite value"), std::string::npos) << message;
}

TEST(SensitivityElsewhere, SweepsAndVerificationHaveIt) {
    const Model model = Model::parse(decay);
    const SweepResult swept =
        model.sweep({.vary = {Vary::list("k", {1, 2})}, .run = {.to = 2, .sensitivity = {"k"}}});
    EXPECT_NEAR(swept["dx/dk"][1], -6 * std::exp(-4.0), 1e-7);
    const Verification verified = model.verify({.to = 2, .sensitivity = {"k"}});
    EXPECT_THROW(model.compare({}, {.to = 2, .sensitivity = {"k"}}), ModelError);
    ASSERT_EQ(verified.columns.size(), 2);
    EXPECT_GE(verified.columns[1].digits, 7);
}

void expect_at_rest(const std::string& text, const Names& names, const Expected& expected) {
    const SteadyState state = Model::parse(text).steady({.sensitivity = names});
    for (const auto& [name, value] : expected) {
        EXPECT_NEAR(state[name], value, 1e-7) << name << " in " << text;
    }
}

TEST(SensitivityAtRest, HoldsWhereverTheStateIsIsolated) {
    expect_at_rest("x' = a - k*x^2; a = 8; k = 2; x(0) = 1; flux = k*x", {"a", "k", "x(0)"},
                   {{"dx/da", 0.125}, {"dx/dk", -0.5}, {"dx/dx(0)", 0}, {"dflux/dk", 1}});
    expect_at_rest("x' = x - a; a = 2; x(0) = 1", {"a"}, {{"dx/da", 1}}); // It is unstable.
}

TEST(SensitivityAtRest, KeepsConservationLaws) {
    // A = total b/(a + b).
    expect_at_rest("A' = b*B - a*A; B' = a*A - b*B; a = 1; b = 3; A(0) = 8; B(0) = 0",
                   {"a", "B(0)"}, {{"dA/da", -1.5}, {"dB/da", 1.5}, {"dA/dB(0)", 0.75}});
    // Both end at V/(V + W), and the law's weights are the volumes.
    expect_at_rest("x' = (y - x)/V; y' = (x - y)/W; V = 1; W = 3; x(0) = 1; y(0) = 0", {"V", "W"},
                   {{"dx/dV", 3. / 16}, {"dy/dW", -1. / 16}});
}

TEST(SensitivityAtRest, FollowsTheWayToALineOfEquilibria) {
    expect_at_rest("A' = -(a + b)*A; B' = a*A; C' = b*A^2; a = 1; b = 3; A(0) = 1; B(0) = 0; "
                   "C(0) = 0",
                   {"a"}, {{"dB/da", 3. / 16}, {"dC/da", -3. / 32}});
}

TEST(SensitivityAtRest, IsRefusedAtABifurcation) {
    for (const std::string text : {"x' = x*(1 - x/4) - h; h = 1", "x' = x*(h - x); h = 0"}) {
        const Model model = Model::parse(text + "; x(0) = 3");
        const std::string message = message_of([&] { model.steady({.sensitivity = {"h"}}); });
        EXPECT_NE(message.find("no sensitivity to h"), std::string::npos) << message;
    }
    // An eigenvalue of zero is no bar in itself.
    expect_at_rest("A' = -2*k*A^2; B' = k*A^2; k = 1; A(0) = 1; B(0) = 0", {"k", "A(0)"},
                   {{"dB/dk", 0}, {"dB/dA(0)", 0.5}});
}

TEST(SensitivityAtRest, IsRefusedIfItWouldBreakALaw) {
    const Model model =
        Model::parse("A' = B - A - loss*A; B' = A - B; loss = 0; A(0) = 1; B(0) = 0");
    EXPECT_THROW(model.steady({.sensitivity = {"loss"}}), SolveError);
}

TEST(SensitivityAtRest, CarriesOverToARunThatStartsThere) {
    // x starts at 4/k, and then follows u/k.
    const Model model = Model::parse("x' = u - k*x; u = 0; k = 2").from_steady({.set = {{"u", 4}}});
    const double fall = std::exp(-2.0);
    expect_last(model.simulate({.to = 1, .sensitivity = {"k", "u", "x(0)"}}),
                {{"dx/dk", -fall - 2 * fall}, {"dx/du", (1 - fall) / 2}, {"dx/dx(0)", fall}});
    expect_last(model.with({{"x(0)", 2}}).simulate({.to = 1, .sensitivity = {"k"}}),
                {{"dx/dk", -2 * fall}});
}

} // namespace
} // namespace odewire
