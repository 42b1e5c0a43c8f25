// Reactions as rates, against closed forms and the same equations written out.
#include <cmath>

#include <gtest/gtest.h>

#include "odewire/component.hpp"

namespace odewire {
namespace {

double at_one(const std::string& text, const std::string& column, const Settings& set = {}) {
    return Model::parse(text).simulate({.set = set, .at = {1}, .rtol = 1e-11})[column][0];
}

void expect_bad_reaction(const std::string& text, const std::string& words) {
    try {
        Model::parse(text).simulate({.to = 1});
        ADD_FAILURE() << text;
    } catch (const ModelError& error) {
        EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
    }
}

TEST(Reactions, HaveOneMeaningHoweverTheyAreSpelt) {
    for (const std::string line :
         {"reaction 2*A -> 0: 3", "reaction A + A → ∅: 3", "reaction 3*A + 0*A => A: 3*A^2",
          "reaction (n - 1)*A ->\n 0: 3; n = 3", "reaction ∅ ⇌ 2*A: 0, 3",
          "component P; reaction a + b -> 0: 3; end; p = P(a = A, b = A)",
          "for i in 1..3; reaction 2*A -> 0: 1; end", "A' = -4*A^2; reaction 2*A -> 0: 1"}) {
        EXPECT_NEAR(at_one(line + "\nA(0) = 1", "A"), 1.0 / 7, 1e-10) << line;
    }
}

TEST(Reactions, ReadWhatIsDefinedWithoutChangingIt) {
    for (const std::string lines :
         {"reaction F + A -> 0: 1; F = 2", "reaction F + A -> F: 1; F(0) = 2",
          "reaction F + A -> 0: 1; F = 4*t", "input F = 2; reaction F + A -> 0: 1",
          "global F = 2; component P; reaction F + a -> 0: 1; end; p = P(a = A)",
          "component P; reaction f + a -> 0: 1; end; p = P(a = A, f = F); F = 2",
          "component P; input f; reaction f + a -> 0: 1; end; p = P(a = A, f = 1 + 2*t)",
          "component P; input f; reaction f + A -> 0: 1; end; p = P(A = A, f = F); F'=0; F(0)=2"}) {
        const std::string text = lines + "\nA(0) = 1";
        EXPECT_NEAR(at_one(text, "A"), std::exp(-2), 1e-10) << lines;
        EXPECT_EQ(at_one(Model::parse(text).show(), "A"), at_one(text, "A")) << lines;
    }
}

TEST(Reactions, AreBuiltAgainForAnotherCount) {
    EXPECT_NEAR(at_one("reaction A -> n*B: 1; n = 1; A(0) = 1; B(0) = 0", "B", {{"n", 3}}),
                3 * (1 - std::exp(-1)), 1e-10);
}

TEST(Reactions, ReserveNoWord) {
    EXPECT_NEAR(at_one("reaction = 2; x' = reaction; x(0) = 0", "x"), 2, 1e-10);
    EXPECT_NEAR(at_one("reaction - x' = 0; reaction = 2; x(0) = 0", "x"), 2, 1e-10);
    EXPECT_NEAR(at_one("reaction reaction -> 0: 1; reaction(0) = 1", "reaction"), std::exp(-1),
                1e-10);
    EXPECT_NEAR(at_one("x' = if x<-1 then 0 else 1; x(0) = 0", "x"), 1, 1e-10);
}

TEST(Reactions, MixWithAlgebraicEquations) {
    EXPECT_NEAR(at_one("reaction A -> 0: k; unknown k = 1; k^3 + k = 10; A(0) = 1", "A"),
                std::exp(-2), 1e-9);
}

TEST(Reactions, NameTheirMistakes) {
    expect_bad_reaction("reaction A <-> B: 1", "two constants");
    expect_bad_reaction("reaction A -> B: 1, 2", "one constant");
    expect_bad_reaction("reaction A => B", "one constant");
    expect_bad_reaction("reaction A <=> B: 1, 2", "<->");
    expect_bad_reaction("reaction A -> B -> C: 1", "one arrow");
    expect_bad_reaction("reaction 2A -> B: 1", "2*A");
    expect_bad_reaction("reaction A*2 -> B: 1", "2*A");
    expect_bad_reaction("reaction A - B -> C: 1", "joined by +");
    expect_bad_reaction("reaction -> A: 1", "0 for nothing");
    expect_bad_reaction("A + B -> C: 1", "keyword");
    expect_bad_reaction("reaction 1.5*A -> 0: 1; A(0) = 1", "whole number");
    expect_bad_reaction("reaction t*A -> 0: 1; A(0) = 1", "known when the model is built");
    expect_bad_reaction("reaction A -> B: 1; A(0) = 1", "B(0)");
}

TEST(Reactions, AreShownWithTheirColumnsInOrder) {
    const Model model = Model::parse("x' = C; reaction 2*A + E <-> C + E: 3, k; k = 1\n"
                                     "x(0) = 0; A(0) = 1; E(0) = 1; C(0) = 0");
    EXPECT_NE(model.show().find("reaction 2*A + E <-> C + E: 3, k\n"), std::string::npos);
    EXPECT_EQ(Model::parse(model.show()).variables(), model.variables());
    EXPECT_EQ(model.show(View::stoichiometry), "species,2*A + E <-> C + E\nA,-2\nE,0\nC,1\n");
    EXPECT_NE(model.show(View::latex).find("2\\,A + E &\\rightleftharpoons C + E"),
              std::string::npos);
}

TEST(Reactions, AreStatedInCode) {
    Component part("Part");
    part.reaction("A -> B: k").define("k", 2).initial("A", 1).initial("B", 0);
    EXPECT_THROW(part.reaction("A -> B: 1; x = 2"), ModelError);
    EXPECT_NEAR(Model(part).simulate({.at = {1}})["A"][0], std::exp(-2), 1e-8);
}

} // namespace
} // namespace odewire
