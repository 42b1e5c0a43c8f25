#include <cmath>

#include <gtest/gtest.h>

#include "odewire/model.hpp"
#include "run/family.hpp"

namespace odewire::run {
namespace {

Model decay() {
    return Model::parse("x' = -k*x; k = 1; x(0) = 2*k; half = x/2; time 0 to 1");
}

std::string refusal(const Model& model, const Options& options) {
    try {
        model.simulate(options);
    } catch (const ModelError& error) {
        return error.what();
    }
    return "no refusal";
}

void expect_mention(const std::string& message, const std::string& words) {
    EXPECT_NE(message.find(words), std::string::npos) << message;
}

TEST(Rows, FollowTheOptions) {
    using Times = std::vector<double>;
    EXPECT_EQ(decay().simulate().rows(), 201U);
    EXPECT_EQ(decay().simulate({.points = 3}).time(), (Times{0, 0.5, 1}));
    EXPECT_EQ(decay().simulate({.points = 1}).time(), (Times{1}));
    EXPECT_EQ(decay().simulate({.every = 0.3}).time(), (Times{0, 0.3, 0.6, 0.9, 1}));
    EXPECT_EQ(decay().simulate({.to = -1, .every = 0.5}).time(), (Times{0, -0.5, -1}));
    EXPECT_EQ(decay().simulate({.at = {0, 2, 2, 7}}).time(), (Times{0, 2, 2, 7}));
    EXPECT_EQ(decay().simulate({.to = 0}).time(), (Times{0}));
    EXPECT_EQ(decay().simulate({.method = Method::euler, .step = 0.4}).time(),
              (Times{0, 0.4, 0.8, 1}));
    EXPECT_EQ(decay().simulate({.from = 0.1, .to = 100, .points = 4, .log = true}).time(),
              (Times{0.1, 1, 10, 100}));
    EXPECT_EQ(decay().simulate({.points = 4, .log = true}).time(), (Times{0, 1e-6, 1e-3, 1}));
}

TEST(Settings, ReachInputsAndWhatFollowsThem) {
    const Model model = decay();
    EXPECT_NEAR(model.simulate({.set = {{"k", 3}}})["x"].back(), 6 * std::exp(-3), 1e-8);
    EXPECT_NEAR(model.simulate({.set = {{"x(0)", 5}}})["half"].back(), 2.5 * std::exp(-1), 1e-8);
    EXPECT_NEAR(model.simulate({.set = {{"k", "2*t"}, {"x(0)", 1}}})["x"].back(), std::exp(-1),
                1e-8);
    EXPECT_NEAR(model.with({{"k", 2}}).simulate()["x"].back(), 4 * std::exp(-2), 1e-8);
}

TEST(Settings, ThatAreNumbersNeverRebuild) {
    const Model model = decay();
    EXPECT_EQ(model.family().instantiate({.set = {{"k", 3}, {"x(0)", 1}}}).compiled,
              model.family().instantiate({}).compiled);
}

TEST(Options, AreRefusedWithTheirValue) {
    expect_mention(refusal(decay(), {.at = {0.5, 0.2, 1}}), "0.2 comes after 0.5");
    expect_mention(refusal(decay(), {.to = 1, .at = {3}}), "3 lies outside");
    expect_mention(refusal(decay(), {.at = {1}, .points = 5}), "one way");
    expect_mention(refusal(decay(), {.every = 0}), "every");
    expect_mention(refusal(decay(), {.columns = {"halff"}}), "did you mean 'half'");
    expect_mention(refusal(decay(), {.method = Method::euler}), "as in .step = 0.01");
    expect_mention(refusal(Model::parse("x' = 1"), {.to = 1}), R"~(as in .set = {{"x(0)", 1}})~");
    expect_mention(refusal(decay(), {.method = Method::euler, .step = 1e-12}), "limit");
    expect_mention(refusal(decay(), {.rtol = 0}), "rtol");
    expect_mention(refusal(decay(), {.atol = -1}), "-1");
    expect_mention(refusal(decay(), {.atols = {1, 2}}), "2 absolute tolerances for 1");
    expect_mention(refusal(Model::parse("x' = 1; x(0) = 0"), {}), "no end");
}

TEST(Start, ListsAllThatIsMissing) {
    const std::string message = refusal(Model::parse("x' = rat*x + b; rate = 1"), {.to = 1});
    for (const char* words : {"input rat; did you mean 'rate'", "input b", "initial value x(0)"}) {
        expect_mention(message, words);
    }
    expect_mention(refusal(Model::parse("x' = 1; x(0) = sqrt(a); a = -4"), {.to = 1}),
                   "x(0) is not a finite number: sqrt(a) is sqrt of -4");
}

TEST(Columns, ThatAreUndefinedEndTheRun) {
    try {
        Model::parse("x' = -1; x(0) = 1; size = log(x)").simulate({.to = 2, .every = 0.4});
        FAIL();
    } catch (const SolveError& error) {
        expect_mention(error.what(), "the column size is undefined: log(x)");
        EXPECT_EQ(error.time(), 1.2);
    }
}

TEST(Tables, ReadOutOfRangeNameTheRange) {
    const Table ramp{{"t", "v"}, {{0, 2}, {0, 4}}};
    const Model model = Model::parse("table d = \"d.csv\"; x' = d.v(t); x(0) = 0", {{"d", ramp}});
    EXPECT_NEAR(model.simulate({.to = 2})["x"].back(), 4, 1e-12);
    try {
        model.simulate({.to = 3});
        FAIL();
    } catch (const SolveError& error) {
        expect_mention(error.what(), "covers only 0 to 2");
    }
}

TEST(Tables, CanBeSettledOnAtTheirEnd) {
    const Table curve{{"x", "f"}, {{0, 1, 2}, {0, 1, 4}}};
    const Model model =
        Model::parse("table d = \"d.csv\"; x' = q - d.f(x); x(0) = 1", {{"d", curve}});
    EXPECT_NEAR(model.simulate({.to = 1000, .set = {{"q", 0}}})["x"].back(), 0, 1e-9);
    EXPECT_NEAR(model.simulate({.to = 1000, .set = {{"q", 4}}})["x"].back(), 2, 1e-7);
}

TEST(Dense, FollowsEventsAndInputs) {
    const Result result = Model::parse("x' = k; k = 1; x(0) = 0; at 1, 2: x = 10, k = -k")
                              .simulate({.to = 2, .columns = {"x", "k"}, .dense = true});
    EXPECT_NEAR(result(0.5)[0], 0.5, 1e-12);
    EXPECT_EQ(result(1), (std::vector<double>{10, -1}));
    EXPECT_NEAR(result(1.5)[0], 9.5, 1e-12);
    EXPECT_EQ(result(2), (std::vector<double>{10, 1}));
    EXPECT_THROW(result(2.1), ModelError);
    EXPECT_THROW(decay().simulate()(0.5), ModelError);
}

TEST(Limits, EndARunWithItsRowsSoFar) {
    const Model spring = Model::parse("x'' = -x; x(0) = 1; x'(0) = 0");
    try {
        spring.simulate({.to = 1e9, .progress = [](double) { return false; }});
        FAIL();
    } catch (const Interrupted& error) {
        EXPECT_NEAR(error.partial()->operator[]("x").back(), std::cos(error.time()), 1e-4);
    }
    EXPECT_THROW(spring.simulate({.to = 1e3, .limits = {.count = 50}}), SolveError);
    EXPECT_THROW(spring.simulate({.to = 1e15}), SolveError); // By forecast, long before the limit.
    EXPECT_GE(spring.simulate({.to = 1, .limits = {.largest = 0.01}}).stats().steps, 100U);
}

} // namespace
} // namespace odewire::run
