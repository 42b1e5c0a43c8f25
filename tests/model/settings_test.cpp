#include "model/built.hpp"

namespace odewire::model {
namespace {

const std::string decay = "x'' = -ke*x; input ke = CL/V; CL = 6; V = 2; half = ke/2; x(0) = 1";

TEST(Settings, ReplaceDefaults) {
    Built model(decay, {{"V", "CL/6"}, {"x(0)", "2*V"}, {"x'(0)", 4}});
    EXPECT_EQ(model.rate("x"), 4);
    EXPECT_EQ(model.rate("x'"), -12);
    EXPECT_TRUE(model.structural().empty());
}

TEST(Settings, MayFollowTime) {
    Built model(decay, {{"CL", "4*t"}});
    model.time = 3;
    EXPECT_EQ(model.rate("x'"), -6);
    EXPECT_EQ(model.output("ke"), 6);
    EXPECT_EQ(model.structural(), (Strings{"ke", "CL"}));
    EXPECT_EQ(model.system.columns, (Strings{"x", "x'", "ke", "CL", "half"}));
}

TEST(Settings, LeaveAnAssignedInputPlain) {
    const std::string text = "x' = b; input held = x, b = 2*held; x(0) = 3; at 1: held = x";
    Built model(text);
    EXPECT_EQ(model.structural(), Strings{"b"});
    model.variable("x") = 100;
    EXPECT_EQ(model.rate("x"), 6);
    model.input("held") = 5;
    EXPECT_EQ(model.rate("x"), 10);
    EXPECT_TRUE(refuses(text, "an event assigns this input", {{"held", "sin(t)"}}));
}

TEST(Settings, MustNameSomethingSettable) {
    EXPECT_TRUE(refuses(decay,
                        "cannot set 'cl': the model has no input of that name; did you mean 'CL'?",
                        {{"cl", 1}}));
    EXPECT_TRUE(refuses(decay, "cannot set 'half': it is an output", {{"half", 1}}));
    EXPECT_TRUE(refuses(decay, "set its initial value, 'x(0)'", {{"x", 1}}));
    EXPECT_TRUE(refuses(decay, "no variable called 'X'; did you mean 'x'?", {{"X(0)", 1}}));
    EXPECT_TRUE(refuses(decay, "<set V>:1:3: the model has no name 'Cl'; did you mean 'CL'?",
                        {{"V", "2*Cl"}}));
    EXPECT_TRUE(refuses(decay, "V -> V", {{"V", "2*V"}}));
    EXPECT_TRUE(refuses(decay, "none of that name", {{"V", Table{}}}));
    EXPECT_TRUE(refuses("component A; x' = k; end; a = A(k = 1)", "it is bound at m.odw:1:33",
                        {{"a.k", 2}}));
}

TEST(Settings, ReachASystemThatIsFlatAlready) {
    const auto source = source_from_system(build(decay));
    Built model(source->build({{"ke", "V*t + x(0)"}, {"V", 5}, {"x(0)", "CL/3"}, {"x'(0)", 4}}));
    model.time = 3;
    model.variable("x") = 10;
    EXPECT_EQ(model.rate("x'"), -170);
    EXPECT_EQ(model.output("half"), 8.5);
    EXPECT_EQ(model.structural(), Strings{"ke"});
    EXPECT_TRUE(throws([&] { source->build({{"cl", 1}}); }, "did you mean 'CL'?"));
    EXPECT_TRUE(throws([&] { source->build({{"half", 1}}); }, "it is an output"));
    EXPECT_TRUE(throws([&] { source->build({{"V", "Cl"}}); }, "the model has no name 'Cl'"));
    EXPECT_TRUE(throws([&] { source->build({{"V", "ke"}}); }, "in terms of itself"));
}

const std::string pond = "table w = \"w.csv\"; component A; x' = w.rain(t); end; a = A()";
const Files weather{{"w.csv", "day,rain,sun\n0,0,1\n1,,2\n4,8,3\n"},
                    {"other.csv", "day,rain\n0,1\n2,5\n"}};

double rain_at_one(const Settings& settings) {
    Built model(pond, settings, weather);
    model.time = 1;
    return model.rate("a.x");
}

TEST(Tables, ComeFromFilesOrSettings) {
    EXPECT_EQ(rain_at_one({}), 2);
    EXPECT_EQ(rain_at_one({{"w", "other.csv"}}), 3);
    EXPECT_EQ(rain_at_one({{"w", Table{{"day", "rain"}, {{0, 4}, {4, 0}}}}}), 3);
    EXPECT_EQ(build(pond, {}, weather).warnings,
              Strings{"the column 'rain' of w.csv has 1 missing sample, at day = 1; gaps are "
                      "bridged by their neighbours"});
}

TEST(Tables, RefuseBadData) {
    const auto table = [](std::vector<double> days, std::vector<double> rain) {
        return Settings{{"w", Table{{"day", "rain"}, {std::move(days), std::move(rain)}}}};
    };
    EXPECT_TRUE(refuses(pond, "m.odw:1:7: cannot read w.csv"));
    EXPECT_TRUE(refuses(pond, "its row 3 holds 1", table({0, 1, 1}, {1, 2, 3})));
    EXPECT_TRUE(refuses(pond, "has 2 rows in 'day' but 1 in 'rain'", table({0, 1}, {1})));
    EXPECT_TRUE(refuses(pond, "at least two samples", table({0, 1}, {1, NAN})));
    EXPECT_TRUE(refuses("table w; x' = w(t)", "has no data"));
    EXPECT_TRUE(refuses(pond + "; y = w.rian(t)",
                        "which has day, rain, sun; did you mean 'w.rain'?", {}, weather));
    EXPECT_TRUE(refuses(pond + "; y = w.rain", "as in w.rain(t)", {}, weather));
    EXPECT_TRUE(
        refuses(pond + "; y = w.rain(5)", "read at 5, but w.csv covers only 0 to 4", {}, weather));
    EXPECT_EQ(Built(pond + "; y = if t > 9 then w.rain(5) else 1", {}, weather).output("y"), 1);
}

} // namespace
} // namespace odewire::model
