#include "odewire/model.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "odewire/component.hpp"

namespace odewire {
namespace {

TEST(ModelFiles, ComeFromTheReader) {
    const std::map<std::string, std::string> files{
        {"parts/drain.odw", "component Drain\nx' = -x\nend"},
        {"parts/flow.csv", "t,q\n0,2\n5,2\n"}};
    const FileReader read = [&](const std::string& path) { return files.at(path); };
    const char* const text = "import \"drain.odw\"; table flow = \"flow.csv\"\n"
                             "out = Drain(x = V); V' += flow(t); V(0) = 0";
    const Component component = Component("tank").statements(text, "parts/tank.odw", read);
    for (const Model& model :
         {Model::parse(text, {}, "parts/tank.odw", read), Model(component, {}, read)}) {
        EXPECT_NEAR(model.simulate({.to = 1})["V"].back(), 2 - 2 * std::exp(-1), 1e-7);
        EXPECT_EQ(model.tables().at("flow"), "parts/flow.csv");
    }
}

TEST(FromSteady, StartsAtTheRestOfOtherInputsAndKeepsADisturbance) {
    const Model model = Model::parse("x' = k - x; y' = x - y; k = 1", {{"k", 2}, {"y(0)", 7}});
    const Result result = model.from_steady({.set = {{"k", 5}}}).simulate({.at = {0, 1}});
    EXPECT_DOUBLE_EQ(result["x"][0], 5);
    EXPECT_EQ(result["y"][0], 7);
    EXPECT_NEAR(result["x"][1], 2 + 3 * std::exp(-1), 1e-7);
}

TEST(FromSteady, WarnsOfAnUnstableRest) {
    std::string warning;
    Model::parse("x' = x - 1").from_steady({}, {.warning = [&](const std::string& text) {
                                               warning = text;
                                           }});
    EXPECT_NE(warning.find("unstable"), std::string::npos);
}

} // namespace
} // namespace odewire
