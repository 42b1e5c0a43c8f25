// `noise` in the language, and what refuses it.
#include <gtest/gtest.h>

#include "odewire/answers.hpp"
#include "odewire/component.hpp"
#include "odewire/model.hpp"
#include "odewire/runs.hpp"
#include "odewire/verify.hpp"

namespace odewire::model {
namespace {

std::vector<double> path_of(const Model& model, std::string_view column = "x") {
    return model.simulate({.at = {0.5, 1}})[column];
}

template <class Action> void expect_words(Action action, std::initializer_list<const char*> words) {
    try {
        action();
        ADD_FAILURE() << "nothing said " << *words.begin();
    } catch (const ModelError& error) {
        for (const char* word : words) {
            EXPECT_NE(std::string(error.what()).find(word), std::string::npos) << error.what();
        }
    }
}

void expect_bad_noise(const std::string& text, std::initializer_list<const char*> words) {
    expect_words([&] { Model::parse("noise kick; x(0) = 1\n" + text); }, words);
}

TEST(NoiseInModels, IsLinearHoweverItIsSpelt) {
    const std::vector<double> plain = path_of(Model::parse("noise w; x' = -x + 2*x*w; x(0) = 1"));
    for (const std::string spelling :
         {"x' = x*(2*w - 1)", "force = w*x; x' = -x; x' += force/0.5", "x' + x - 2*x*w = 0",
          "x' = x*((1 + w)^2 - w^2 - 2)", "function f(a, b) = 2*a*b; x' = f(w, x) - x",
          "input u = 2*w; x' = -x + u*x", "x' = -x + (if t >= 0 then 2*x*w else 0)"}) {
        const Model model = Model::parse("noise w; x(0) = 1;" + spelling);
        EXPECT_NEAR(path_of(model)[1], plain[1], 1e-9) << spelling;
        EXPECT_EQ(model.simulate({.to = 1}).names(), (std::vector<std::string>{"t", "x"}));
    }
}

TEST(NoiseInModels, EachIndexAndInstanceHasItsOwnUnlessItIsBound) {
    const Model model = Model::parse(R"(
        component Walker
          input wind = 0
          noise jitter
          own' = jitter; shared' = wind; own(0) = 0; shared(0) = 0
        end
        for i in 1..2
          noise gust[i]
          a[i] = Walker(wind = gust[1])
        end
        x' = gust[2]; x(0) = 0)");
    EXPECT_EQ(path_of(model, "a[1].shared"), path_of(model, "a[2].shared"));
    EXPECT_NE(path_of(model, "a[1].own"), path_of(model, "a[2].own"));
    EXPECT_NE(path_of(model, "a[1].shared"), path_of(model));

    const Model shown = Model::parse(model.show());
    EXPECT_EQ(path_of(shown, "a[2].own"), path_of(model, "a[2].own"));
    EXPECT_NE(model.show(View::latex).find("d W_{"), std::string::npos);
}

TEST(NoiseInModels, IsNoReservedWord) {
    EXPECT_NEAR(path_of(Model::parse("noise = 2; x' = noise; x(0) = 0"))[1], 2, 1e-12);
}

TEST(NoiseInModels, AComponentBuildsIt) {
    EXPECT_EQ(path_of(Model(Component("m").noise("w").rate("x", "w - x").initial("x", 1))),
              path_of(Model::parse("noise w; x' = w - x; x(0) = 1")));
}

TEST(NoiseInModels, MistakesNameTheNoiseAndThePlace) {
    for (const std::string term : {"kick^2", "abs(kick)", "1/kick", "sin(kick)", "max(kick, 0)"}) {
        expect_bad_noise("x' = -x\nx' += " + term, {"linear", "'kick'", ":3:"});
    }
    expect_bad_noise("noise w; x' = kick*w", {"linear"});
    expect_bad_noise("x' = kick; kick(0) = 1", {"'kick' is a noise", ":2:"});
    expect_bad_noise("x' = kick'", {"'kick' has no derivative", ":2:"});
    expect_bad_noise("x' = kick; power = kick^2", {"linear", "'power'"});
    expect_bad_noise("x' = if kick > 0 then 1 else 0", {"condition", "'kick'", ":2:"});
    expect_bad_noise("x' = kick; when x' > 1: stop", {"condition", "'kick'"});
    expect_bad_noise("x' = 1; at 1: x = kick", {"event", "'kick'"});
    expect_bad_noise("x' = 1; y' = 1; y(0) = kick", {"y(0)", "'kick'"});
    expect_bad_noise("reaction x -> 0: 1 + kick", {"reaction", "'kick'"});
    expect_bad_noise("x' = x(t - 1) + kick", {"noise", "delays"});
    expect_bad_noise("unknown y; x' = y + kick; y^3 = x", {"noise", "unknowns"});
    expect_bad_noise("noise w = 2", {"unit strength"});
}

TEST(NoiseInModels, WhatNeedsASmoothSolutionRefusesIt) {
    const Model model = Model::parse("noise w; f = s*w; x' = -x + f; s = 1; x(0) = 1; time 0 to 1");
    expect_words([&] { model.simulate({.to = -1}); }, {"noise", "backward"});
    expect_words([&] { model.simulate({.method = Method::bdf}); }, {"bdf", "noise", "rodas5p"});
    expect_words([&] { model.simulate({.sensitivity = {"s"}}); }, {"sensitivity", "noise"});
    expect_words([&] { model.simulate({.dense = true}); }, {"dense", "noise"});
    expect_words([&] { model.simulate({.columns = {"f"}}); }, {"'f'", "noise"});
    expect_words([&] { model.simulate({.set = {{"w", 1}}}); }, {"'w'", "noise"});
    expect_words([&] { model.sweep({.extremes = true, .runs = 2}); }, {"extremes", "noise"});
    expect_words([&] { model.verify(); }, {"verify", "noise"});
    expect_words([&] { model.exact(); }, {"exact", "noise"});
    expect_words([&] { model.converge({.method = Method::euler, .step = 0.1}); }, {"noise"});
}

TEST(NoiseInModels, ARestIsThatOfTheDrift) {
    const Model model = Model::parse("noise w; x' = 2 - x + w; x(0) = 1; time 0 to 1");
    const SteadyState rest = model.steady();
    EXPECT_NEAR(std::get<double>(rest.initial_values().at("x(0)").content), 2, 1e-12);
    EXPECT_NE(rest.notes.at(0).find("drift"), std::string::npos);
    EXPECT_NE(path_of(model.from_steady())[1], 2);
}

} // namespace
} // namespace odewire::model
