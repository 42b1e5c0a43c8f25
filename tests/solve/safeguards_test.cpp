// Each safeguard, on the models that need it. The expected values are closed forms.
#include <fmt/format.h>

#include "running.hpp"
#include "solve/safeguards/regrowth.hpp"

namespace odewire::solve {
namespace {

double end_of(std::string_view model, std::string_view column, double to) {
    const Result result =
        Model::parse(model).simulate({.at = {to}, .columns = {std::string(column)}});
    EXPECT_EQ(result.warnings(), std::vector<std::string>()) << model;
    return result[column][0];
}

std::size_t steps_of(std::string_view model, double to) {
    return Model::parse(model).simulate({.at = {to}}).stats().steps;
}

std::string warning_of(std::string_view model, const Options& options) {
    const Result result = Model::parse(model).simulate(options);
    return result.warnings().empty() ? "" : result.warnings()[0];
}

/// Variables that read x, and that nothing reads.
std::string padded(const std::string& model, int count) {
    return model + fmt::format("\nfor i in 1..{}\npad[i]' = 1e-30*x; pad[i](0) = 1\nend", count);
}

class Norm : public UnderEachMethod {};
INSTANTIATE_TEST_SUITE_P(, Norm, adaptive_methods(), method_name);

TEST_P(Norm, IsNotDilutedByOtherVariables) {
    const std::string spring = "x' = v; v' = -x; x(0) = 1; v(0) = 0";
    const auto error = [&](const std::string& model) {
        const Result result = run(model, {.at = {30}, .columns = {"x", "v"}, .rtol = 1e-6});
        return std::hypot(result["x"][0] - std::cos(30), result["v"][0] + std::sin(30));
    };
    EXPECT_LT(error(padded(spring, 3000)), 3 * error(spring));
}

class Faces : public UnderEachMethod {};
INSTANTIATE_TEST_SUITE_P(, Faces, adaptive_methods(), method_name);

TEST_P(Faces, TakeNoSignOnTrust) {
    EXPECT_NEAR(last(padded("x' = -x*y; y' = -1; x(0) = 1; y(0) = 10", 30), "x", 20), 1, 1e-4);
    EXPECT_NEAR(last(padded("x' = -k*x; k = 1; at 60: k = -1; x(0) = 1", 30), "x", 120), 1, 1e-4);
}

TEST_P(Faces, FollowWhatIsMagnified) {
    // The ring makes the block too large for digits to be kept as a courtesy.
    const std::string decay = "x' = -x; x(0) = 1; r[0] = r[12]\n"
                              "for i in 1..12\nr[i]' = r[i-1] - r[i] + x; r[i](0) = 1\nend\n";
    EXPECT_NEAR(last(decay + "p' = x/(1e-20 + x); p(0) = 0", "p", 90), std::log(1e20), 1e-4);
    EXPECT_NEAR(last(decay + "p' = 0; p(0) = 0; when x < 1e-30: p = t", "p", 90), std::log(1e30),
                1e-4);
    EXPECT_NEAR(last(decay + "p = log(x)", "p", 90), -90, 1e-4);
    EXPECT_NEAR(last(decay + "at 69: x = x*1e30", "x", 69), 1e30 * std::exp(-69), 1e-4);
}

TEST_P(Faces, FollowEitherSign) {
    EXPECT_NEAR(last("x' = k*x; k = -1; x(0) = -1; at 80: k = 1", "x", 160), -1, 1e-3);
    EXPECT_NEAR(last("x' = -x; x(0) = -1; y = x*exp(t)", "y", 50), -1, 1e-4);
    EXPECT_NEAR(last("x' = -x - y; y' = x - y; x(0) = 1; y(0) = 0; p = atan2(y, x)", "p", 70),
                70 - 22 * pi, 1e-4);
}

TEST_P(Faces, FollowWhatWillSeedAnother) {
    const char* ring = "u[0] = u[12]; y' = if t > 60 then y + u[1] else 0; y(0) = 0\n"
                       "for i in 1..12\nu[i]' = u[i-1] - 2*u[i]; u[i](0) = 1\nend";
    EXPECT_NEAR(last(ring, "y", 120), 0.5, 1e-3);
}

TEST(DyingFaces, AreLetGo) {
    const std::string sink = "\nfor i in 1..12\nw[i]' = a - w[i] + w[1]*0.1; w[i](0) = 1\nend";
    for (const std::string dying :
         {"a' = -a; a(0) = 1", "a' = v; v' = -a - v; a(0) = 1; v(0) = 0",
          "a' = c - a*b - a; b' = c - a*b - b; c' = a*b - 2*c; a(0) = 1; b(0) = 1; c(0) = 1"}) {
        EXPECT_LT(steps_of(dying + sink, 1e5), 700U) << dying; // Following them takes thousands.
    }
}

class Leaps : public UnderEachMethod {};
INSTANTIATE_TEST_SUITE_P(, Leaps, adaptive_methods(), method_name);

TEST_P(Leaps, SeeAWallHoweverItIsSpelt) {
    for (const std::string wall : {"2*x/exp(x^2)", "2*x*e^(-x*x); e = exp(1)", "40*x/(1 + x^2)^21",
                                   "40*x*(1 + x^2)^-n; n = 21", "8*sinh(x)/(exp(x) + exp(-x))^2"}) {
        EXPECT_NEAR(last("x(0) = -300; x'(0) = 1; x'' = " + wall, "x'", 600), -1, 1e-4) << wall;
    }
}

TEST_P(Leaps, SeeAWindowBetweenTwoFronts) {
    const char* window =
        "x' = 1 + x/1e3; y' = x'*(atan(1e3*(x - 50)) - atan(1e3*(x - 50.1))); x(0) = 0; y(0) = 0";
    EXPECT_NEAR(last(window, "y", 200), 0.1 * pi, 1e-4);
}

TEST_P(Leaps, SeeEveryTurnOfACam) {
    const char* cam =
        "p'' = 0.02*pi; p(0) = 0; p'(0) = 0; q(0) = 0; q' = p'/(1 + exp(-1000*(sin(p) - 0.9)))";
    EXPECT_NEAR(last(cam, "q", 100), 100 * std::acos(0.9), 1e-2);
}

TEST_P(Leaps, PassABaseThatTouchesZero) {
    EXPECT_NEAR(last("p' = 1; p(0) = 0; s' = sqrt(2 + 2*cos(p)); s(0) = 0", "s", 2 * pi), 8, 1e-5);
    EXPECT_NEAR(last("p' = 1; p(0) = 0; s' = ((1 + cos(p))/2)^6; s(0) = 0", "s", 2 * pi),
                2 * pi * 924 / 4096, 1e-5);
    EXPECT_NEAR(last("x'' = -x; x(0) = 1; x'(0) = 0; q' = sqrt(1 - x^2); q(0) = 0", "q", 3),
                1 - std::cos(3), 1e-4);
}

TEST(Limits, HoldWhereOnlyTheInputsMakeThem) {
    for (const std::string one :
         {"(a*V + b)/(1 - exp(-(V - Vh)/k)); a = 0.1; b = 4; Vh = -40; k = 10",
          "(A + B*V)/(C + exp((V + D)/F)); A = -4; B = -0.1; C = -1; D = 40; F = -10",
          "0.1*(V + 40)/(1 - exp(-4)*exp(-V/10))", "((x + 2)^n - 1)/n/log(x + 2); n = 0",
          "(1 - r)/(1 - r^(K + 1)); r = 0; K = 4", "5*(1 - r)/(1 - r^(K + 1)); r = 1; K = 4",
          "1 + (a - b)/log(a/b); a = 10; b = 0"}) {
        for (const char* voltage : {"V = -40", "V = if t < 0 then 0 else -40"}) {
            EXPECT_NEAR(end_of(fmt::format("{}; x(0) = 0; x' = {}", voltage, one), "x", 1), 1, 1e-7)
                << one;
        }
    }
    EXPECT_NEAR(end_of("X' = 3*(1 - X)*(-log(1 - X))^(2/3); X(0) = 1e-9", "X", 10), 1, 1e-7);
}

TEST(Barriers, OfAnyWidthStopAVariable) {
    for (const std::string rate :
         {"-S^2/(K^2 + S^2)", "-S^n/(K^n + S^n); n = 3", "-S/(K + S)", "-tanh(S/K)"}) {
        for (const char* width : {"1e-6", "1e-14", "1e-20"}) {
            EXPECT_NEAR(end_of(fmt::format("S(0) = 1; K = {}; S' = {}", width, rate), "S", 5), 0,
                        1e-6)
                << rate << width;
        }
    }
}

TEST(Forcing, IsNotHeldUpByTermsThatCancel) {
    EXPECT_LT(steps_of("x' = 10*(1 - t^8/(12^8 + t^8)) - 0.1*x; x(0) = 1", 100), 150U);
    EXPECT_LT(steps_of("x' = (1 - t^8/(12^8 + t^8))*(2 - t^4/(1 + t^4)) - 0.1*x; x(0) = 1", 100),
              400U);
}

class Births : public UnderEachMethod {};
INSTANTIATE_TEST_SUITE_P(, Births, adaptive_methods(), method_name);

TEST_P(Births, LetAFractionalPowerLeaveZero) {
    const Result result =
        run("a' = t; b' = a; c' = (6*b)^0.02; a(0) = 0; b(0) = 0; c(0) = 0", {.at = {2}});
    EXPECT_NEAR(result["c"][0], std::pow(2, 1.06) / 1.06, 1e-5);
    EXPECT_LT(result.stats().steps, 3000U);
}

class SingularStart : public UnderEachMethod {};
INSTANTIATE_TEST_SUITE_P(, SingularStart, adaptive_methods(), method_name);

TEST_P(SingularStart, FindsTheSolutionThatLeavesIt) {
    EXPECT_NEAR(last("y'' = -y'/t - y; y(0) = 1; y'(0) = 0", "y", 5), std::cyl_bessel_j(0, 5),
                1e-6);
    EXPECT_NEAR(last("y'' = -y'/t - (1 - 1/t^2)*y; y(0) = 0; y'(0) = 0.5", "y", 5),
                std::cyl_bessel_j(1, 5), 1e-5);
    EXPECT_NEAR(last("y'' = -2*y'/t - y^5; y(0) = 1; y'(0) = 0", "y", 3), 0.5, 1e-6);
    EXPECT_NEAR(last("y' = t^-0.9; y(0) = 0", "y", 1), 10, 1e-5);
    EXPECT_NEAR(last("y' = 1/(pi*y^2); y(0) = 0", "y", 9 * pi), 3, 1e-6);
    EXPECT_NEAR(last("y' = if t >= 12 then 0.5/sqrt(t - 12) else 0; y(0) = 0", "y", 13), 1, 1e-5);
}

TEST_P(SingularStart, MayComeLate) {
    EXPECT_NEAR(last("x' = if t > 24 then -0.3*(t - 24)^-0.7*x else 0; x(0) = 1", "x", 26),
                std::exp(-std::pow(2, 0.3)), 1e-5);
    EXPECT_NEAR(last("h' = if t > 2 then 1/(pi*h^2) else 0; h(0) = 0", "h", 2 + 9 * pi), 3, 1e-5);
    expect_failure("x' = if t > 2 then 1/(t - 2) else 0; x(0) = 0", 6, 2, {"rate of x"});
}

TEST_P(SingularStart, GivesAColumnItsLimit) {
    const Result tank =
        run("V' = 1; m' = 6 - c; c = m/V; V(0) = 0; m(0) = 0", {.at = {0, 5}, .columns = {"c"}});
    EXPECT_NEAR(tank["c"][0], 3, 1e-6);
    EXPECT_NEAR(tank["c"][1], 3, 1e-6);
}

TEST_P(SingularStart, FailsWhereNoneOrManyDo) {
    for (const std::string model : {"x' = 1/t; x(0) = 0", "x' = -x/t; x(0) = 1",
                                    "x' = x/t + 1; x(0) = 0", "x' = 2*x/t + 1; x(0) = 0"}) {
        expect_failure(model, 1, 0, {"rate of x", "division"});
    }
}

TEST(Cones, HoldABodyUntilItBreaksAway) {
    const std::string puck = "s = sqrt(u^2 + v^2); x' = u; x(0) = 0; v' = -2*v/s; ";
    EXPECT_NEAR(end_of(puck + "u' = -2*u/s; u(0) = 4; v(0) = 3", "x", 500), 5, 1e-6);
    EXPECT_NEAR(end_of(puck + "u' = t - 2*u/s; u(0) = 0; v(0) = 0", "u", 4), 2, 1e-6);
    EXPECT_NEAR(end_of(puck + "u' = max(t - 5, 0) - 2*u/s; u(0) = 0; v(0) = 1", "u", 9), 2, 1e-6);
    EXPECT_NEAR(
        end_of(puck + "u' = -2*u/s; u(0) = 4; v(0) = 3; n' = 0; n(0) = 0; when s <= 0: n = t", "n",
               5),
        2.5, 1e-6);
}

TEST(Cones, AreAtRestForConditionsAndColumns) {
    const std::string puck =
        "s = sqrt(u^2 + v^2); u(0) = 1; v(0) = 0; v' = -mu*v/s; f = mu*u/s; u' = push - f\n";
    EXPECT_NEAR(end_of(puck + "push = t/2; mu = if s > 0 then 2 else 4", "u", 7), 0, 1e-7);
    EXPECT_NEAR(end_of(puck + "push = 1; mu = 2", "f", 9), 1, 1e-6);
    EXPECT_NEAR(end_of(puck + "push = 1; mu = 2; n' = s > 0; n(0) = 0", "n", 9), 1, 1e-6);
}

TEST(Cones, LeaveACollisionAnError) {
    const Model fall = Model::parse("r = sqrt(x^2 + y^2); x'' = -x/r/r^2; y'' = -y/r/r^2\n"
                                    "x(0) = 1; y(0) = 1; x'(0) = 0; y'(0) = 0");
    EXPECT_THROW(fall.simulate({.to = 5}), SolveError);
}

TEST(Edges, HoldATankExactlyOnAnyEdge) {
    EXPECT_EQ(end_of("h' = -sqrt(h - 1); h(0) = 2", "h", 5), 1);
    EXPECT_EQ(end_of("h' = sqrt(3 - 2*h); h(0) = 0", "h", 5), 1.5);
}

TEST(Edges, TakeNoRoundingForAPush) {
    const std::string model = "a' = 0; b' = 0; x' = a - b; y' = x^1.03; x(0) = 0; y(0) = 0\n";
    EXPECT_EQ(end_of(model + "a(0) = 0.3; b(0) = 0.1 + 0.2", "y", 5), 0);
    EXPECT_THROW(end_of(model + "a(0) = 0.3; b(0) = 0.3 + 1e-12", "y", 5), SolveError);
}

TEST(Accumulation, EndsInASlideAtABangBangGoal) {
    for (const std::string force : {"-sign(x - 3 + x'*abs(x')/2)", "-2*sign(x - 3) - sign(x')",
                                    "0.2 + (if x - 3 + x'*abs(x')/2 > 0 then -1 else 1)"}) {
        EXPECT_NEAR(end_of("x(0) = 1; x'(0) = 0; x'' = " + force, "x", 30), 3, 1e-6) << force;
    }
}

TEST(Slides, MayBeRedundant) {
    const char* discs =
        "for i in 1..5\nx[i]' = -sum(sign(x[i] - x[j]) for j in 1..5); x[i](0) = i^2\nend";
    EXPECT_NEAR(end_of(discs, "x[3]", 20), 11, 1e-7);
    // The three turn as one until t = 6, when the drive beats the friction on a.
    const char* driven = "a' = -sign(a - b) - sign(a - c) + t/2; b' = -sign(b - a) - sign(b - c)\n"
                         "c' = -sign(c - a) - sign(c - b); a(0) = 0; b(0) = 0; c(0) = 0";
    EXPECT_NEAR(end_of(driven, "b", 8), 5, 1e-6);
}

TEST(Slides, OfSeparateBlocksAreTriedTogether) {
    const auto rooms = [](int count) {
        return Model::parse(fmt::format("for i in 1..{0}\nT[i]' = (10 - T[i])/5 + 4*(T[i] < 20); "
                                        "T[i](0) = 10 + 5*i/{0}\nend",
                                        count))
            .simulate({.at = {30}});
    };
    const Result many = rooms(100);
    EXPECT_NEAR(many["T[37]"][0], 20, 1e-9);
    EXPECT_LT(many.stats().rate_evaluations, 12 * rooms(10).stats().rate_evaluations);
}

TEST(Slides, AverageEveryConditionWithTheirThreshold) {
    const std::string room =
        "T' = (10 - T)/5 + 2*(T < a) + 2*(T^2 < b); a = 20; b = 400; T(0) = 10\n";
    EXPECT_NEAR(end_of(room + "h' = log(T) < log(20); h(0) = 0", "h", 30), 15 + 2.5 * std::log(2),
                1e-6);
    EXPECT_NEAR(end_of(room + "on = 2*a - 2*T > 0", "on", 30), 0.5, 1e-9);
}

TEST(Thresholds, OfAModHoldAtEveryTurn) {
    for (const std::string test :
         {"0 == mod(t, 0.7)", "2*mod(t, 0.7) == 0", "mod(t, 0.7) <= 0", "mod(-t, 0.7) == 0",
          "floor(t/0.7) == t/0.7", "mod(x, 0.7) == 0", "mod(-x, 0.7) == 0"}) {
        EXPECT_EQ(end_of("x' = 1; x(0) = 0; n' = 0; n(0) = 0; when " + test + ": n += 1", "n", 10),
                  14)
            << test;
    }
}

TEST(Regrowth, IsReportedWhereNoToleranceCanFollowIt) {
    const auto names_x = [](const std::string& text) {
        return text.find(" x is within its tolerance") != std::string::npos;
    };
    EXPECT_TRUE(names_x(warning_of("x' = (t - 20)*(x - 1); x(0) = 2", {.to = 40})));
    EXPECT_TRUE(
        names_x(warning_of("x' = k*(x - 1); k = if t < 40 then -1 else 4; x(0) = 2", {.to = 50})));
    EXPECT_TRUE(names_x(warning_of("x' = (t - 50)*x; x(0) = 1", {.to = 100})));
    EXPECT_TRUE(names_x(warning_of("x' = (t - 15)*x; x(0) = 1", {.to = 30, .atol = 1e-9})));
    EXPECT_TRUE(names_x(warning_of("x' = x*(1 - x); x(0) = 1e-12", {.to = 60, .atol = 1e-6})));
    EXPECT_TRUE(names_x(warning_of(
        "mu = t/100 - 1; x' = mu*(x - 1) - (y - 2); y' = x - 1 + mu*(y - 2); x(0) = 0; y(0) = 0",
        {.to = 202})));
}

TEST(Regrowth, IsNotReportedOfAStableOrExactRest) {
    EXPECT_EQ(warning_of("x' = (t - 20)*(x - 1); x(0) = 2", {.to = 21}), "");
    EXPECT_EQ(warning_of("x' = x*(1 - x); x(0) = 0", {.to = 60}), "");
    EXPECT_EQ(
        warning_of("x' = 1 - 2.8*x + x^2*y; y' = 1.8*x - x^2*y; x(0) = 2; y(0) = 1", {.to = 1000}),
        "");
}

TEST(Regrowth, FindsTheFastestModeOfAStiffMatrix) {
    // A ring of three with gain g has eigenvalues -1 + g*(1/2 +- 0.87i) and -1 - g.
    const auto ring = [](double g) {
        return std::vector<double>{-1, 0, -g, 0, -g, -1, 0, 0, 0, -g, -1, 0, 0, 0, 0, -1e9};
    };
    EXPECT_TRUE(grows_faster(ring(2.4), 4, 0.19));
    EXPECT_FALSE(grows_faster(ring(2.4), 4, 0.21));
    EXPECT_FALSE(grows_faster(ring(1.9), 4, 1e-3));
}

TEST(Graze, IsReportedByItsEvent) {
    const auto warning = [](const std::string& level) {
        return warning_of("x'' = -x; x(0) = 0; x'(0) = 1; when x > " + level + ": stop", {.to = 3});
    };
    EXPECT_NE(warning("1 - 1e-10").find("'when x > 1 - 1e-10'"), std::string::npos);
    EXPECT_NE(warning("1 + 1e-10"), "");
    EXPECT_NE(warning_of("T' = 20 - T; T(0) = 90; when T - 20 < 1e-9: stop", {.to = 60}), "");
    EXPECT_EQ(warning("1 - 1e-6"), "");
    EXPECT_EQ(warning("1 + 1e-6"), "");
}

TEST(RoundingFloor, ReportsARateThatHasLostItsDigits) {
    const std::string text =
        warning_of("u' = -u; x' = (1/tanh(u) - 1/u)/u; u(0) = 1; x(0) = 0", {.to = 100});
    EXPECT_NE(text.find("rate of x has been mostly rounding"), std::string::npos);
}

// The variable trails exp(-t) by 1/(2k), and is so stiff that its rate is mostly rounding.
TEST(RoundingFloor, DoesNotOutliveTheSizeThatCausedIt) {
    const Model model = Model::parse("x' = -k*(x^2 - exp(-2*t)); k = 1e20; x(0) = 1");
    const double expected = std::exp(-30) + 0.5e-20;
    for (const double rtol : {1e-8, 3e-9, 1e-9, 5e-10, 1e-10}) {
        const Result result = model.simulate({.at = {30}, .method = Method::bdf, .rtol = rtol});
        EXPECT_NEAR(result["x"][0], expected, 10 * rtol * expected) << rtol;
    }
}

TEST(Undefined, AlwaysNamesAnOperation) {
    const auto message = [](std::string_view model) -> std::string {
        try {
            Model::parse(model).simulate({.to = 1});
        } catch (const Error& error) {
            return error.what();
        }
        return {};
    };
    EXPECT_NE(message("x' = k*x; k = 1/a; a = 0; x(0) = 0").find("division of 1 by zero"),
              std::string::npos);
    EXPECT_NE(message("x' = sqrt(-1)*x; x(0) = 1").find("operation on plain numbers"),
              std::string::npos);
}

// An explicit method's interpolant takes evaluations of its own, so their count shows every search.
TEST(IdleCondition, IsNeverSearched) {
    const std::string spring = "x'' = -x; x(0) = 1; x'(0) = 0";
    const auto evaluations = [](const std::string& model) {
        return Model::parse(model)
            .simulate({.at = {100}, .method = Method::vern7})
            .stats()
            .rate_evaluations;
    };
    for (const char* idle :
         {"; when x > 3: stop", "; when x^2 + exp(x') > 50: stop", "; when t > 200: stop"}) {
        EXPECT_LE(evaluations(spring + idle), evaluations(spring) + 10) << idle;
    }
}

TEST(Gates, TakeOneStopEach) {
    const char* windows = "x' = sum(if i < t < i + 0.1 then 1 else 0 for i in 1..300); x(0) = 0";
    const Result result = Model::parse(windows).simulate({.at = {301}});
    EXPECT_NEAR(result["x"][0], 30, 1e-9);
    EXPECT_LT(result.stats().steps, 650U);
    EXPECT_NEAR(Model::parse(windows).simulate({.from = 301, .at = {0.5}})["x"][0], -30, 1e-9);
}

TEST(Timers, FireAsCrossingsWould) {
    const Model model = Model::parse(
        "n' = 0; n(0) = 0; when t > 1: n += 1; when t >= 1: n += 10; when t < -1: n += 100\n"
        "when t >= 0: n += 1000; when 0 < t: n += 10000");
    EXPECT_EQ(model.simulate({.at = {0, 1}})["n"], (std::vector<double>{0, 10010}));
    EXPECT_EQ(model.simulate({.at = {2}})["n"][0], 10011);
    EXPECT_EQ(model.simulate({.at = {-2}})["n"][0], 100);
    EXPECT_EQ(end_of("n' = 0; n(0) = 0; next = 1; when t >= next: n += 1, next += 1", "n", 5.5), 5);
}

} // namespace
} // namespace odewire::solve
