#include <cmath>

#include <gtest/gtest.h>

#include "sbml/writer.hpp"

namespace odewire::sbml_test {
namespace {

constexpr const char* after_one = "(geq time 1)";

Sbml with_x(double x) {
    return Sbml().parameter("x", x);
}

TEST(SbmlEvents, RunTheExample) {
    // Vmax t = 10 - S + Km log(10/S) between top-ups.
    const Result result = Model::load("examples/enzyme.xml").simulate({.to = 30});
    const double period = (9 + 4 * std::log(10.0)) / 1.5;
    ASSERT_EQ(result.events().size(), 2U);
    expect_values({result.events()[0].time, result.events()[1].time}, {period, 2 * period});
    EXPECT_EQ(result.events()[0].name, "top_up");
}

TEST(SbmlEvents, FireAtTheStartOnlyIfTheTriggerWasFalseBefore) {
    for (const bool was_true : {false, true}) {
        const Sbml model = with_x(0).event("<true/>", {{"x", "1"}}, {.initial_value = was_true});
        expect_values(model.at(0, {"x"}), {was_true ? 0.0 : 1.0});
    }
}

TEST(SbmlEvents, CarrySensitivitiesAcrossTheirDelays) {
    // y = r t reaches a at a/r. A time d later x becomes y, as it was or as it is, and then falls.
    for (const bool early : {false, true}) {
        const Sbml model =
            with_x(0)
                .parameter("y", 0)
                .parameter("r", 2)
                .parameter("a", 1)
                .parameter("d", 3)
                .rate("y", "r")
                .rate("x", "-1")
                .event("(geq y a)", {{"x", "y"}}, {.delay = "d", .values_at_trigger = early});
        const Result result =
            Model::parse(model.text())
                .simulate({.at = {5}, .columns = {"x"}, .sensitivity = {"r", "a", "d"}});
        expect_values({result["dx/dr"][0], result["dx/da"][0], result["dx/dd"][0]},
                      {early ? -0.25 : 2.75, 1.5, early ? 1.0 : 3.0});
    }
}

TEST(SbmlEvents, ReadValuesAtTheTriggerOrAfterTheDelay) {
    for (const bool early : {false, true}) {
        const Sbml model =
            with_x(0).event(after_one, {{"x", "time"}}, {.delay = "2", .values_at_trigger = early});
        expect_values(model.at(2.9, {"x"}), {0});
        expect_values(model.at(4, {"x"}), {early ? 1.0 : 3.0});
    }
}

TEST(SbmlEvents, AreDroppedWhenTheTriggerLapsesUnlessPersistent) {
    for (const bool persistent : {false, true}) {
        const Sbml model = with_x(0).event("(lt 1 time 2)", {{"x", "1"}},
                                           {.delay = "2", .persistent = persistent});
        expect_values(model.at(4, {"x"}), {persistent ? 1.0 : 0.0});
    }
}

TEST(SbmlEvents, MayWaitSeveralAtOnce) {
    const Sbml model = with_x(0).event("(gt (sin time) 0.5)", {{"x", "(plus x 1)"}},
                                       {.delay = "20", .values_at_trigger = false});
    expect_values(model.at(34, {"x"}), {3});
}

TEST(SbmlEvents, RunInOrderOfPrioritiesThatAreReadAfresh) {
    Sbml model = with_x(0).parameter("p", 1);
    const auto append = [&](const std::string& digit, const std::string& priority) {
        model.event(after_one, {{"x", "(plus (times 10 x) " + digit + ")"}, {"p", "5"}},
                    {.priority = priority, .values_at_trigger = false});
    };
    append("1", "2");
    append("2", "p");
    append("3", "3");
    expect_values(model.at(2, {"x"}), {321});
}

TEST(SbmlEvents, NeverRunAfterAnInfiniteDelay) {
    expect_values(with_x(0).event(after_one, {{"x", "1"}}, {.delay = "<infinity/>"}).at(2, {"x"}),
                  {0});
}

TEST(SbmlEvents, AreSimultaneousIfTheirTimesDifferByRoundingAlone) {
    Sbml model = with_x(0); // In doubles, 0.1 + 0.7 < 0.8.
    model.event("(geq time 0.1)", {{"x", "1"}}, {.delay = "0.7", .priority = "1"});
    model.event("(geq time 0.8)", {{"x", "2"}}, {.priority = "2"});
    expect_values(model.at(1, {"x"}), {1});
}

TEST(SbmlEvents, CarryOnAfterPilingUp) {
    // Each firing halves the gap, until x reaches 0 at t = 1 and the trigger stays true.
    Sbml model = with_x(1).parameter("y", 0).rate("x", "-1").rate("y", "1");
    expect_values(model.event("(lt x y)", {{"y", "0"}}).at(3, {"x", "y"}), {-2, 2});
}

TEST(SbmlEvents, BreakTiesOfPriorityFairlyAndRepeatably) {
    Sbml model = with_x(0).parameter("y", 0).parameter("last", 0);
    for (const std::string counter : {"x", "y"}) {
        model.event("(geq (minus time last) 1)",
                    {{"last", "time"}, {counter, "(plus " + counter + " 1)"}},
                    {.priority = "1", .persistent = false});
    }
    const std::vector<double> wins = model.at(400.5, {"x", "y"});
    EXPECT_EQ(wins[0] + wins[1], 400);
    EXPECT_NEAR(wins[0], 200, 40); // Four standard deviations.
    EXPECT_EQ(model.at(400.5, {"x", "y"}), wins);
}

TEST(SbmlEvents, AssignEachQuantityOnce) {
    expect_refusal(with_x(0).event(after_one, {{"x", "1"}, {"x", "2"}}).text(), "'x' twice");
}

TEST(SbmlEvents, KeepAmountsWhenTheyResizeACompartment) {
    Sbml model;
    model.compartment("c", 2).species("A", "c", 3).species("B", "c", 3).rate("B", "0");
    model.species("C", "c", 3).species("D", "c", 3).rate("D", "0");
    model.event(after_one, {{"c", "4"}, {"C", "5"}, {"D", "5"}});
    expect_values(model.at(2, {"A", "[A]", "B", "C", "D"}), {6, 1.5, 6, 10, 10});
}

TEST(SbmlEvents, ConvertADelayedConcentrationAtTheSizeWhenTheyRun) {
    Sbml model;
    model.compartment("c", 1).species("A", "c", 0).rate("c", "1");
    model.event(after_one, {{"A", "time"}}, {.delay = "2"});
    expect_values(model.at(7, {"A", "[A]"}), {4, 0.5});
}

} // namespace
} // namespace odewire::sbml_test
