// SBML's reactions, shown and fired.
#include <cmath>

#include <gtest/gtest.h>

#include "sbml/writer.hpp"

namespace odewire::sbml_test {
namespace {

std::string with_plain_stoichiometries(const Sbml& model) {
    std::string text = model.text();
    for (const std::string id : {"r_A", "r_B", "r_F"}) {
        for (const char quote : {'"', '\''}) {
            const std::string attribute = std::string(" id=") + quote + id + quote;
            if (const std::size_t at = text.find(attribute); at != std::string::npos) {
                text.erase(at, attribute.size());
            }
        }
    }
    return text;
}

/// Thirty molecules of A each turn into two of B, fed by F, at the rate 1.
Sbml fed_splitting(const std::string& home_of_b) {
    Sbml model;
    model.compartment("cell", 10).compartment("outside", 3);
    model.species("A", "cell", 3).species("B", home_of_b, 0).species("F", "cell", 0.5, "boundary");
    model.reaction("r", {{"A", "1"}, {"F", "1"}}, {{"B", "2"}}, "(times 2 cell F A)");
    return model;
}

TEST(SbmlReactions, AreShownAsReactionsWhereOneRateServesAllSpecies) {
    const Model model = Model::parse(with_plain_stoichiometries(fed_splitting("cell")));
    EXPECT_NE(model.show().find("reaction A_conc + F_conc => 2*B_conc: r/cell\n"),
              std::string::npos)
        << model.show();
    EXPECT_EQ(model.show(View::stoichiometry), "species,r\nA,-1\nB,2\n");
    EXPECT_NE(model.show(View::latex).find("&\\Rightarrow 2\\,"), std::string::npos);
}

TEST(SbmlReactions, AreShownToTheSameResult) {
    for (const std::string home : {"cell", "outside"}) {
        const Sbml sbml = fed_splitting(home);
        for (const std::string& text : {sbml.text(), with_plain_stoichiometries(sbml)}) {
            expect_values(values_at(Model::parse(Model::parse(text).show()), 1, {"A", "B"}),
                          {30 * std::exp(-1), 60 * (1 - std::exp(-1))});
        }
    }
}

TEST(SbmlReactions, AreNotFiredAsShownIfThatWouldCountConcentrations) {
    const Model model = Model::parse(with_plain_stoichiometries(fed_splitting("cell")));
    EXPECT_THROW(Model::parse(model.show()).simulate({.to = 1, .stochastic = true}), ModelError);
}

TEST(SbmlReactions, FireOnAmounts) {
    constexpr std::size_t runs = 400;
    const Model model = Model::parse(fed_splitting("outside").text());
    double total = 0;
    for (std::size_t run = 0; run < runs; ++run) {
        const Result result = model.simulate(
            {.at = {1}, .columns = {"A", "B", "[B]", "F"}, .stochastic = true, .run_number = run});
        const std::span<const double> row = result.row(0);
        ASSERT_EQ(row[1], std::floor(row[1]));
        ASSERT_EQ(row[2], 2 * (30 - row[1]));
        ASSERT_EQ(row[3], row[2] / 3);
        ASSERT_EQ(row[4], 5);
        total += row[1];
    }
    const double chance = std::exp(-1);
    EXPECT_NEAR(total / runs, 30 * chance, 4.5 * std::sqrt(30 * chance * (1 - chance) / runs));
}

TEST(SbmlReactions, TakeCountsFromSettingsAndEvents) {
    const Model model =
        Model::parse(fed_splitting("cell").event("(gt time 50)", {{"B", "0.7"}}).text());
    const Result result = model.simulate({.set = {{"[A](0)", 0.3}, {"r_B", 4}},
                                          .at = {0, 49, 51},
                                          .columns = {"A", "B"},
                                          .stochastic = true});
    EXPECT_EQ(result["A"], (std::vector{3.0, 0.0, 0.0}));
    EXPECT_EQ(result["B"], (std::vector{0.0, 12.0, 7.0}));
    EXPECT_THROW(model.simulate({.to = 1, .set = {{"r_B", 0.5}}, .stochastic = true}), ModelError);
}

} // namespace
} // namespace odewire::sbml_test
