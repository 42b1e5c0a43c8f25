#include <random>

#include "running.hpp"

namespace odewire::solve {
namespace {

class Firing : public UnderEachMethod {};
INSTANTIATE_TEST_SUITE_P(, Firing, adaptive_methods(), method_name);

std::vector<double> event_times(const Result& result) {
    std::vector<double> times;
    for (const EventRecord& event : result.events()) {
        times.push_back(event.time);
    }
    return times;
}

TEST_P(Firing, IsLocatedToRounding) {
    const Result result =
        run("n' = 0; n(0) = 0; when t^2 > 2: n = 1; when t >= 0.3: n = 2", {.to = 3});
    ASSERT_EQ(result.events().size(), 2U);
    EXPECT_EQ(result.events()[0].time, 0.3);
    EXPECT_NEAR(result.events()[1].time, std::sqrt(2), 5e-16);
    EXPECT_EQ(result.events()[1].name, "when t^2 > 2");
}

TEST_P(Firing, HappensOnceAtEitherEnd) {
    const Result result = run("n' = 0; n(0) = 0; every 0.1: n = n + 1; when t >= 0.7: n = n + 100\n"
                              "when t >= 0: n = -1000",
                              {.to = 0.7, .every = 0.1});
    EXPECT_EQ(result["n"], (std::vector<double>{1, 2, 3, 4, 5, 6, 7, 108}));
    EXPECT_EQ(result.time()[3], 0.3);
}

TEST_P(Firing, FindsEveryBriefWindow) {
    std::mt19937 random(3);
    const Model model = Model::parse("x' = 1; n' = 0; x(0) = 0; n(0) = 0\n"
                                     "when sin(w*x) + cos(w*x) > level: n = n + 1");
    for (int trial = 0; trial < 10; ++trial) {
        const double w = std::uniform_real_distribution(1.0, 50.0)(random);
        const double level = std::sqrt(2) - std::pow(10, -1 - trial % 7);
        const Result result = model.simulate(
            {.set = {{"w", w}, {"level", level}}, .at = {40 * pi / w}, .method = GetParam()});
        EXPECT_EQ(result["n"][0], 20) << w << ' ' << level;
    }
}

TEST_P(Firing, OnEqualityHappensInPassing) {
    EXPECT_EQ(last("n' = 0; n(0) = 0; when sin(t) == 0.5: n = n + 1", "n", 10), 4);
}

TEST_P(Firing, ForgivesRoundingInMod) {
    EXPECT_EQ(last("n' = 0; n(0) = 0; when mod(t, 0.7) == 0: n = n + 1", "n", 10), 14);
}

TEST_P(Firing, IsTheSameForStrictAndLooseComparisons) {
    const char* model =
        "x' = 1; n' = 0; x(0) = 0; n(0) = 0; when x >= 1: x = 0; when x > 1: n = n + 1";
    EXPECT_EQ(last(model, "n", 5.5), 5);
}

TEST_P(Firing, NeverHappensAtAnAsymptote) {
    for (const std::string model : {"v' = 1 - v; v(0) = 0; when v >= 1",
                                    "u' = -u; v' = u - 2*v; u(0) = 1; v(0) = 1; when v < 0",
                                    "v' = v*(20 - v)/7; v(0) = 1; when v > 20"}) {
        EXPECT_TRUE(run(model + ": stop", {.at = {1000}}).events().empty()) << model;
    }
    // A root does get there.
    EXPECT_NEAR(run("h' = -sqrt(max(h, 0)); h(0) = 1; when h <= 0: stop", {.to = 9}).time().back(),
                2, 1e-3);
}

TEST_P(Firing, SeesASlideReachItsThresholdButNotPassIt) {
    const char* model = "T' = (10 - T)/5 + 4*(T < 20); T(0) = 10; n' = 0; n(0) = 0\n"
                        "when T >= 20: n = n + 1; when T > 20: n = n + 10";
    EXPECT_EQ(last(model, "n", 30), 1);
    // The block turns at -1.4 and 0.8, and sticks at -0.2.
    const char* block = "x'' = -x - 0.3*sign(x'); x(0) = 2; x'(0) = 0; when x' == 0: x = x";
    EXPECT_EQ(run(block, {.at = {30}}).events().size(), 3U);
}

TEST_P(Firing, FollowsAnAngleRoundItsCut) {
    const char* model = "x' = -y; y' = x; x(0) = 1; y(0) = 0; when atan2(y, x) > 3.1: x = x";
    EXPECT_EQ(run(model, {.at = {100}}).events().size(), 16U);
}

TEST_P(Firing, CatchesASpikeTooFastForTime) {
    // From 0, v gets to any great height in one unit of time.
    const Result spikes = run("v' = exp(v); v(0) = 0; when v > 80: v = 0", {.at = {5.5}});
    EXPECT_EQ(spikes.events().size(), 5U);
    EXPECT_NEAR(spikes["v"][0], std::log(2), 1e-5);
}

TEST_P(Firing, StopsAtASingularity) {
    const Result cone = run("h' = -sqrt(h)/h^2; h(0) = 1; when h <= 0: stop", {.to = 1});
    EXPECT_NEAR(cone.time().back(), 0.4, 1e-6);
    EXPECT_NEAR(last("r' = if r > 0 then -1/r else 0; r(0) = 1", "r", 1), 0, 1e-9);
    EXPECT_NEAR(last("salt' = 1 - 3*salt/(10 - t); salt(0) = 0", "salt", 10), 0, 1e-6);
    expect_failure("x' = 1/(1 - t); x(0) = 0", 1, 1, {"x "});
}

TEST_P(Firing, CannotHoldAStockByResettingIt) {
    expect_failure("x' = -1; x(0) = 1; when x < 0: x = 0", 5, 1, {"when x < 0"});
}

TEST_P(Firing, GoesInFileOrderAndCascades) {
    const char* model = "x' = 0; x(0) = 1; when x > 50: x = -x\n"
                        "when t >= 1: x = x + 1; at 1: x = x*30";
    EXPECT_EQ(last(model, "x", 1), -60);
    expect_failure("x' = 1; x(0) = 0; when x > 1: x = -1; when x < 0: x = 2", 5, 1, {"each other"});
}

TEST_P(Firing, ChangesInputsAndStops) {
    const Result result = run("x' = k; k = 1; x(0) = 0; at 1: k = 3; when x > 4: stop", {.to = 10});
    EXPECT_NEAR(result.time().back(), 2, 1e-12);
    EXPECT_NEAR(result["x"].back(), 4, 1e-12);
    EXPECT_NEAR(run("x' = x^2; x(0) = 1; when x > 1e9: stop", {.to = 2}).time().back(), 1, 1e-5);
}

TEST_P(Firing, RunsBackward) {
    const Result result =
        run("n' = 0; n(0) = 0; every 1 from -5 to -2: n = 1; when t <= -2.5: n = 2", {.to = -3.5});
    EXPECT_EQ(event_times(result), (std::vector<double>{-2, -2.5, -3}));
}

TEST_P(Firing, PilesUpRatherThanFallThrough) {
    for (const std::string condition : {"h < 0", "h <= 0", "h + 1 < 1"}) {
        for (const double kept : {0.05, 0.5, 0.9}) {
            expect_failure("h'' = -2; h(0) = 1; h'(0) = 0; when " + condition + ": h' = -" +
                               std::to_string(kept) + "*h'",
                           50, (1 + kept) / (1 - kept), {condition.c_str(), "piles up"});
        }
    }
    expect_failure("h'' = -2; h(0) = 1001; h'(0) = 0; when h < 1000: h' = -0.8*h'", 50, 9,
                   {"piles up"});
}

class Switching : public UnderEachMethod {};
INSTANTIATE_TEST_SUITE_P(, Switching, adaptive_methods(), method_name);

TEST_P(Switching, IntegratesEveryKindOfJump) {
    const std::vector<std::pair<std::string, double>> integrals{
        {"if 7 < t < 7.000001 then 1e6 else 0", 1},
        {"max(0, 1 - 1e4*abs(t - 7.7))*1e4", 1},
        {"min(t, 2, 12 - t)", 18},
        {"floor(t)", 45},
        {"ceil(t/4)", 18},
        {"mod(t, 0.25)", 1.25},
        {"sign(t - 3)", 4},
        {"if mod(t, 1) < 1e-5 then 1e5 else 0", 10},
        {"if t == 0 then 1 else sin(t)/t", 1.658347594218874}, // Si(10).
        {"if t < 10 then (10 - t)/(10 - t) else 0", 10},
        {"if t > 6 then sqrt(t - 6) else 0", 16.0 / 3},
        {"if t < 1 then -(1 - t)*log(1 - t) else 0", 0.25},
        {"if t > 1 then floor(1/t) + (log(t - 1) > 0) else 0", 8}};
    for (const auto& [rate, integral] : integrals) {
        EXPECT_NEAR(last("x(0) = 0; x' = " + rate, "x", 10), integral, 1e-6 * integral) << rate;
    }
}

TEST_P(Switching, SlidesAndReportsTheAverage) {
    const Result result = run("T' = (10 - T)/5 + heat; heat = if T < 20 then 4 else 0; T(0) = 10\n"
                              "U' = T - 5 - U + (if 18 > U then 9 else 0); U(0) = 0",
                              {.at = {30}});
    EXPECT_NEAR(result["T"][0], 20, 1e-9);
    EXPECT_NEAR(result["U"][0], 18, 1e-9);
    EXPECT_NEAR(result["heat"][0], 2, 1e-9);
    EXPECT_LT(result.stats().steps, 400U);
    EXPECT_NEAR(last("x' = 0.5 - floor(x); x(0) = 3.3", "x", 30), 1, 1e-9);
}

TEST_P(Switching, SticksAndSlips) {
    // Each half swing loses 0.6, until the spring's 0.2 cannot beat the friction's 0.3.
    EXPECT_NEAR(last("x'' = -x - 0.3*sign(x'); x(0) = 2; x'(0) = 0", "x", 30), -0.2, 1e-5);
    EXPECT_NEAR(last("v' = -3*v/abs(v); v(0) = 6", "v", 5), 0, 1e-9);
    EXPECT_NEAR(last("v' = -sign(v)*(1 + sqrt(abs(v))); v(0) = 1", "v", 5), 0, 1e-9);
    EXPECT_NEAR(last("v' = t - 2*sign(v); v(0) = 0", "v", 5), 4.5, 1e-6);
    EXPECT_NEAR(last("x' = -3*sign(x - sin(t)); x(0) = 1", "x", 9), std::sin(9), 1e-5);
}

TEST_P(Switching, StaysStuckForAges) {
    EXPECT_NEAR(last("x'' = -x - 0.3*sign(x'); x(0) = 2; x'(0) = 0", "x", 1e12), -0.2, 1e-5);
    EXPECT_NEAR(last("T' = (10 - T)/7 + (if T < 20 then 4.1 else 0); T(0) = 3", "T", 1e15), 20,
                1e-9);
}

TEST_P(Switching, SeesACrossingAgainAfterAPole) {
    // Once just before each (k + 1/2)*pi.
    EXPECT_EQ(last("n' = 0; n(0) = 0; when tan(t) > 1000: n = n + 1", "n", 100), 32);
    EXPECT_EQ(last("n' = 0; n(0) = 0; x'' = -x; x(0) = 1; x'(0) = 0\n"
                   "when 1/x > 50: n = n + 1",
                   "n", 100),
              32);
    EXPECT_NEAR(last("n' = if 1/x > 2 then 1 else 0; n(0) = 0; x'' = -x; x(0) = 1; x'(0) = 0", "n",
                     20 * pi),
                20 * pi / 6, 1e-4);
}

TEST_P(Switching, LeavesASlide) {
    EXPECT_NEAR(last("y' = -sign(y) - sqrt(max(0, t - 2)); y(0) = -1", "y", 6), -5.0 / 3, 1e-5);
    // It follows sin(t) until sin(t) + cos(t) is 0, and then decays.
    EXPECT_NEAR(last("x' = -x - floor(x - sin(t)); x(0) = 0", "x", 3),
                std::sqrt(0.5) * std::exp(0.75 * pi - 3), 1e-5);
}

TEST_P(Switching, WatchesBothBranchesOfASlide) {
    for (const std::string heat :
         {"if T < 20 and t < 24 then 4 else 0", "if t < 24 and T < 20 then 4 else 0",
          "if T > 20 then 0 else if t < 24 then 4 else 0",
          "max(0, (T < 20)*(t < 24)*(T - 6) - 10)"}) {
        for (const double start : {19, 30}) {
            const Result result =
                run("T' = (10 - T)/5 + (" + heat + ")", {.set = {{"T(0)", start}}, .at = {20, 29}});
            EXPECT_NEAR(result["T"][0], 20, 1e-6) << heat;
            EXPECT_NEAR(result["T"][1], 10 + 10 * std::exp(-1), 1e-6) << heat;
        }
    }
}

TEST_P(Switching, SlidesOnTheColderOfTwoRooms) {
    const char* model =
        "A' = (10 - A)/5 + heat; B' = (10 - B)/4 + heat; heat = 4*(A < 20 or B < 20)\n"
        "A(0) = 10; B(0) = 12";
    EXPECT_NEAR(last(model, "A", 150), 22.5, 1e-6);
}

TEST_P(Switching, ReturnsToASlideWithoutDrift) {
    EXPECT_NEAR(last("T' = sin(t) - 0.5 + 3*(T < 20); T(0) = 20", "T", 160 * pi + 5), 20, 1e-9);
}

TEST(Relay, ThatActsThroughALagIsAveraged) {
    // The heater holds 20 degrees until the cold outruns it, and then both settle.
    const Model room = Model::parse("T' = (outside - T)/5 + H; H' = (4*(T < 20) - H)/2; T(0) = 20\n"
                                    "outside = if t < 200 then 10 else -5");
    for (const double heat : {2.0, 3.0}) {
        const Result result = room.simulate({.set = {{"H(0)", heat}}, .at = {199, 400}});
        EXPECT_NEAR(result["T"][0], 20, 1e-6);
        EXPECT_NEAR(result["H"][0], 2, 1e-6);
        EXPECT_NEAR(result["T"][1], 15, 1e-6);
        EXPECT_LT(result.stats().steps, 50'000U);
    }
}

TEST_P(Switching, HoldsByStaticFriction) {
    // It turns at -1.55, 0.95 and -0.35, where the spring beats sliding friction but not static.
    const char* model = "x' = v; v' = if v == 0 and abs(x) < 0.4 then 0 else -x - 0.3*sign(v)\n"
                        "x(0) = 2.15; v(0) = 0";
    EXPECT_NEAR(last(model, "x", 30), -0.35, 1e-5);
}

TEST_P(Switching, LeavesAThresholdThatJumps) {
    const char* model = "T' = if T < goal then 1 else -1; goal = if t < 5 then 2 else 4; T(0) = 0";
    const Result result = run(model, {.at = {4, 6, 9}});
    for (std::size_t k = 0; k < 3; ++k) {
        EXPECT_NEAR(result["T"][k], 2.0 + static_cast<double>(k), 1e-9);
    }
}

TEST_P(Switching, RestsOnAThreshold) {
    EXPECT_EQ(last("x' = sign(x); x(0) = 0", "x", 5), 0);
    EXPECT_NEAR(last("x' = x < 5; y' = (x == 5) + 9*(x > 5); x(0) = 0; y(0) = 0", "y", 8), 3, 1e-9);
    EXPECT_NEAR(last("v' = if abs(v) > 0 then -sign(v) else 0; v(0) = 1", "v", 4), 0, 1e-12);
    const Result twins = run("x' = abs(x - y) - x; y' = -y; x(0) = 1; y(0) = 1", {.at = {5}});
    EXPECT_NEAR(twins["x"][0], std::exp(-5), 1e-7);
}

class Watching : public UnderEachMethod {};
INSTANTIATE_TEST_SUITE_P(, Watching, adaptive_methods(), method_name);

TEST_P(Watching, SeesSmoothForcing) {
    const std::vector<std::pair<std::string, double>> integrals{
        {"exp(-((t - 700)/0.01)^2)", 0.01 * std::sqrt(pi)},
        {"exp(-((clock - 333)/0.1)^2); clock' = 1; clock(0) = 0", 0.1 * std::sqrt(pi)},
        {"exp(-(t - peak)^2); peak' = 0; peak(0) = 700", std::sqrt(pi)},
        {"tanh((t - 700)/0.01) - tanh((t - 701)/0.01)", 2},
        {"1/(1 + exp(4330 - 10*t))/(1 + exp(10*t - 4370))", 4},
        {"t/1e6 + 1/cosh(100*(t - 421))^2", 0.52},
        {"sin(pi*t/10)^20", 1000 * 184756.0 / 1048576}};
    for (const auto& [rate, integral] : integrals) {
        EXPECT_NEAR(last("x(0) = 1; x' = " + rate, "x", 1000), 1 + integral, 1e-5 * (1 + integral))
            << rate;
    }
}

TEST_P(Watching, SeesANarrowFeatureInTheState) {
    for (const std::string wall : {"2*x*exp(-x^2)", "2*tanh(x)/cosh(x)^2"}) {
        EXPECT_NEAR(last("x(0) = -300; x'(0) = 1; x'' = " + wall, "x'", 600), -1, 1e-5) << wall;
    }
    const char* melting = "T' = 1/(1 + 10*exp(-((T - 50)/0.1)^2)); T(0) = 0";
    EXPECT_NEAR(last(melting, "T", 300), 300 - std::sqrt(pi), 1e-3);
    const char* window =
        "x'' = 1; y' = x'*(1/(1 + exp(5000 - 100*x)) - 1/(1 + exp(5100 - 100*x)))\n"
        "x(0) = 45; x'(0) = 0; y(0) = 0";
    EXPECT_NEAR(last(window, "y", 100), 1, 1e-5);
}

TEST_P(Watching, FollowsAGroupThroughItsTrough) {
    // The eigenvalues are -1 +- sqrt(births), and the start is the slow mode.
    const char* stages = "young' = births*adult - young; adult' = young - adult\n"
                         "births = if t < 100 then 0.25 else 2.25; young(0) = 0.5; adult(0) = 1";
    EXPECT_NEAR(last(stages, "adult", 200), 2.0 / 3, 1e-4);
    const char* spiral = "x' = (t - 12)*x - y; y' = x + (t - 12)*y; x(0) = 1; y(0) = 0";
    EXPECT_NEAR(last(spiral, "x", 24), std::cos(24), 1e-4);
    EXPECT_NEAR(last("x' = sign(t - 100)*sin(x); x(0) = 1", "x", 200), 1, 1e-4);
}

TEST_P(Watching, TouchesTheEdgeOfAnArc) {
    EXPECT_NEAR(last("x'' = -x; z' = acos(x); x(0) = 1; x'(0) = 0; z(0) = 0", "z", 4 * pi),
                2 * pi * pi, 1e-3);
    expect_failure("x' = 0.5; z' = asin(x); x(0) = 0; z(0) = 0", 5, 2, {"rate of z", "asin"});
}

TEST_P(Watching, ForgetsAWaveThatHasDied) {
    const Result result = run("x' = exp(-t)*sin(10*t); x(0) = 1", {.at = {1e9}});
    EXPECT_NEAR(result["x"][0], 1 + 10.0 / 101, 1e-6);
    EXPECT_LT(result.stats().steps, 3000U);
}

TEST_P(Watching, LetsATankStayEmpty) {
    for (const std::string rate : {"-sqrt(x)", "-x^0.3", "-cbrt(x)", "-sign(x)*sqrt(abs(x))",
                                   "-0.3*sqrt(2*9.81*x)", "-x^n; n = 0.5"}) {
        const Result result = run("x(0) = 1; root = sqrt(7*x); x' = " + rate, {.to = 5});
        EXPECT_NEAR(result["x"].back(), 0, 1e-9) << rate;
        EXPECT_LT(result.stats().steps, 5000U) << rate;
    }
    EXPECT_NEAR(last("a' = -sqrt(a - b); b' = sqrt(a - b); a(0) = 2; b(0) = 0", "a", 5), 1, 1e-6);
    EXPECT_NEAR(last("x' = sqrt(1 - x^2); x(0) = 0", "x", 5), 1, 1e-6);
}

TEST_P(Watching, LetsTanksLevelOut) {
    const Result result = run(
        "a' = -q; b' = q; q = sign(a - b)*sqrt(abs(a - b)); a(0) = 2; b(0) = 0", {.at = {2000}});
    EXPECT_NEAR(result["a"][0], 1, 1e-7);
    EXPECT_LT(result.stats().steps, 3000U);
}

TEST(Rectifier, ChargesThroughASmallResistance) {
    // It conducts until the source falls faster than the load drains, and then decays.
    const double off = (pi - std::atan(31.4)) / 314;
    const double expected = 5 * std::sin(314 * off) * std::exp(-(0.02 - off) / 0.1);
    const Model model = Model::parse("v' = (max(0, 5*sin(314*t) - v)/R - v/1e3)/1e-4; v(0) = 0");
    for (const double resistance : {1e-2, 1e-3, 1e-4, 1e-5}) {
        const double period = 2 * pi / 314;
        EXPECT_NEAR(model.simulate({.set = {{"R", resistance}}, .at = {0.02 + 4 * period}})["v"][0],
                    expected, 1e-4);
    }
}

TEST(Logistic, CostsLittleFarDownItsTail) {
    const Result result = Model::parse("y' = 1/(1 + exp(5000 - 10*t)); y(0) = 0")
                              .simulate({.at = {1000}, .method = Method::rodas5p});
    EXPECT_NEAR(result["y"][0], 500, 1e-5);
    EXPECT_LT(result.stats().steps, 20000U);
}

TEST(Poles, AreNeverLeapt) {
    // Once x is down to its Michaelis constant the system is far too stiff for an explicit method.
    const Model uptake = Model::parse("x' = supply - x/(1e-7 + x); x(0) = 100");
    for (const Method method : {Method::automatic, Method::rodas5p, Method::bdf}) {
        for (const double supply : {0.0, 0.5}) {
            const Result result =
                uptake.simulate({.set = {{"supply", supply}}, .at = {500}, .method = method});
            EXPECT_NEAR(result["x"][0], 2e-7 * supply, 1e-11) << to_string(method);
        }
    }
}

TEST_P(Watching, CrossesAZeroOfADivisorThatCancels) {
    EXPECT_NEAR(last("x' = 1; y' = sin(x)/x; x(0) = -10; y(0) = 0", "y", 20), 2 * 1.658347594218874,
                1e-5);
}

TEST_P(Watching, NamesWhatIsUndefined) {
    expect_failure("x' = -1; y' = sqrt(x); x(0) = 1; y(0) = 0", 2, 1, {"rate of y", "sqrt(x)"});
    expect_failure("x' = -1; y' = log(x); x(0) = 1; y(0) = 0", 2, 1, {"rate of y", "log(x)"});
    expect_failure("x' = -sqrt(x) - 0.1; x(0) = 1", 5, 2 - 0.2 * std::log(11), {"rate of x"});
    expect_failure("x' = asin(t/2); x(0) = 0", 5, 2, {"rate of x", "asin"});
    expect_failure("x' = if log(2 - t) > -1 then 1 else 0; x(0) = 0", 5, 2, {"log"});
    expect_failure("x' = 1/t; x(0) = 0", 5, 0, {"rate of x", "division"});
    expect_failure("x' = sqrt(x); x(0) = -1", 5, 0, {"rate of x", "sqrt"});
    expect_failure("x' = 1; x(0) = 0; at 2: x = log(-x)", 5, 2, {"at 2", "log"});
}

TEST(BlowUp, IsNotSeenInALongOscillation) {
    const Model spring = Model::parse("x' = v; v' = -x; x(0) = 0; v(0) = 1");
    const double end = 2e5 * pi + 0.3; // Where x is rising fast for its size.
    EXPECT_NEAR(spring.simulate({.at = {end}, .rtol = 1e-9, .atol = 1e-9})["x"][0], std::sin(0.3),
                1e-2);
}

TEST_P(Watching, ReportsBlowUp) {
    expect_failure("x' = x^2; x(0) = 1", 2, 1, {"x blows up"});
    expect_failure("x' = x^2; x(0) = 1", 1, 1, {"x blows up"});
    expect_failure("x' = exp(x); x(0) = 0", 2, 1, {"x blows up"});
    expect_failure("x' = 1/(2 - t^2)^2; x(0) = 1", 2, std::sqrt(2), {"x "});
    expect_failure("x' = -1/x; x(0) = 1", 2, 0.5, {"x "});
}

} // namespace
} // namespace odewire::solve
