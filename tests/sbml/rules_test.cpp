// What goes beyond explicit ODEs: delay(), algebraic rules and fast reactions.
#include <cmath>

#include <gtest/gtest.h>

#include "odewire/odewire.hpp"
#include "sbml/writer.hpp"

namespace odewire::sbml_test {
namespace {

Sbml clock_x() {
    return Sbml().parameter("x", 2).rate("x", "1");
}

Sbml& algebraic(Sbml& model, const std::string& zero) {
    return model.add("Rules", "<algebraicRule>" + mathml(zero) + "</algebraicRule>");
}

Sbml& unknown(Sbml& model, const std::string& id) {
    return model.add("Parameters", "<parameter id=\"" + id + R"(" constant="false"/>)");
}

/// Version 1 text, in which the reactions whose ids end in "fast" are so.
std::string with_fast(const Sbml& model) {
    std::string text = replaced(model.text(), "reversible", R"(fast="false" reversible)");
    text = replaced(text, R"(fast" fast="false")", R"(fast" fast="true")");
    return replaced(replaced(text, "version2", "version1"), "version=\"2\"", "version=\"1\"");
}

Sbml with_species(double a, double b, double size = 1) {
    return Sbml().compartment("c", size).species("A", "c", a).species("B", "c", b);
}

TEST(SbmlDelay, ReadsAnyFormulaAndPassesThroughFunctions) {
    Sbml model = clock_x();
    model.function("late", "a", "(delay a 1)").output("y", "(delay (times x time) 1)");
    model.output("z", "(@late (@late x))");
    expect_values(model.at(0.5, {"y", "z"}), {-1, 2});
    expect_values(model.at(5, {"y", "z"}), {24, 5});
    expect_values(values_at(Model::parse(Model::parse(model.text()).show()), 5, {"y", "z"}),
                  {24, 5});
}

TEST(SbmlDelay, TakesInitialAssignmentsForTheHistory) {
    Sbml model = clock_x();
    model.parameter("p", 0).initial("p", "(times 3 time)").initial("x", "(plus p 1)");
    model.output("y", "(delay x 2)").output("slope", "(delay (rateOf x) 2)");
    expect_values(model.at(1, {"y", "slope"}), {-2, 3});
    expect_values(model.at(3, {"y", "slope"}), {2, 1});
}

TEST(SbmlDelay, IsShownWithWhatReadsTimeOnlyAtTheStart) {
    Sbml model = clock_x().output("slope", "(delay (rateOf x) 2)");
    const Model shown = Model::parse(Model::parse(model.text()).show());
    expect_values(values_at(shown, 1, {"slope"}), {0});
    expect_values(values_at(shown, 3, {"slope"}), {1});
    model = clock_x().parameter("p", 0).initial("p", "(plus time 3)");
    expect_values(values_at(Model::parse(Model::parse(model.text()).show()), 1, {"p"}), {3});
}

TEST(SbmlDelay, CannotBeNegative) {
    expect_refusal(clock_x().output("y", "(delay x -1)").text(), "is negative");
}

TEST(SbmlAlgebraicRules, FindTheirOwnQuantitiesInAnyOrder) {
    Sbml model = clock_x();
    unknown(unknown(model, "u"), "v").output("w", "(times 2 u)");
    algebraic(algebraic(model, "(minus (plus w u) (times v x))"), "(minus (divide u 2) x)");
    expect_values(model.at(3, {"u", "v", "w"}), {10, 6, 20});
    expect_refusal(model.text(), "follows its algebraic rule", {{"u", 1}});
}

TEST(SbmlAlgebraicRules, MayBeNonlinearAndStartFromTheNearestRoot) {
    Sbml model = clock_x().parameter("u", -1).output("slope", "(rateOf u)");
    model.parameter("y", 0).initial("y", "u").rate("y", "u").output("late", "(delay u 3)");
    algebraic(model, "(minus (times u u) (plus x 2))");
    expect_values(model.at(5, {"u", "slope", "y", "late"}),
                  {-3, -1.0 / 6, -2 - 38.0 / 3, -std::sqrt(6.0)});
    expect_values(model.at(5, {"u"}, {{"u(0)", 1}}), {3});
}

TEST(SbmlAlgebraicRules, MayBeSolvedTogetherAndFollowEvents) {
    Sbml model = clock_x().compartment("c", 2).species("S", "c", 0);
    unknown(model, "u").event("(gt time 1)", {{"x", "(plus x 10)"}});
    algebraic(algebraic(model, "(minus (plus u S) x)"),
              "(minus (plus (times u u u) 16) (times 2 S))");
    // So u^3 + 2u = 2x - 16, and x is 14.5.
    const std::vector<double> found = model.at(2.5, {"u", "[S]", "S"});
    const double u = found[0];
    expect_values({u * u * u + 2 * u, found[1], found[2]}, {13, 14.5 - u, 29 - 2 * u});
}

TEST(SbmlAlgebraicRules, MustNotOverdetermineTheModel) {
    Sbml model = clock_x();
    expect_refusal(algebraic(model, "(minus x 1)").text(),
                   "model.xml:4: the model is overdetermined");
}

TEST(SbmlAlgebraicRules, SayWhereTheyHadAChoice) {
    Sbml model = clock_x().parameter("k", 4);
    const Result result =
        Model::parse(algebraic(unknown(model, "u"), "(minus u (times k x))").text())
            .simulate({.at = {1}, .columns = {"u"}});
    EXPECT_NEAR(result.row(0)[1], 12, 1e-9);
    ASSERT_EQ(result.warnings().size(), 1U);
    EXPECT_NE(result.warnings()[0].find("could determine 'k' too"), std::string::npos);
}

TEST(SbmlFastReactions, HoldTheirEquilibriumThroughSlowChangeAndEvents) {
    // B is three quarters of the total, so that decays at the rate 3/4.
    Sbml model = with_species(4, 0, 2);
    model.reaction("fast", {{"A", "1"}}, {{"B", "1"}}, "(times 1e-6 (minus (times 3 A) B))");
    model.reaction("loss", {{"B", "1"}}, {}, "(times c B)")
        .event("(geq time 2)", {{"A", "(plus A 8)"}});
    const Model loaded = Model::parse(with_fast(model));
    expect_values(values_at(loaded, 0, {"[A]", "[B]"}), {1, 3});
    expect_values(values_at(loaded, 1, {"[A]"}), {std::exp(-0.75)});
    expect_values(values_at(loaded, 2, {"[A]"}), {std::exp(-1.5) + 2});
    expect_values(values_at(loaded, 1, {"[A]"}, {{"[B](0)", 4}}), {2 * std::exp(-0.75)});
}

TEST(SbmlFastReactions, ComeToTheRootThatTheyFlowTo) {
    Sbml model = with_species(3, 2);
    model.reaction("fast", {{"A", "1"}}, {{"B", "1"}}, "(times k A B)").parameter("k", 1);
    const Model loaded = Model::parse(with_fast(model));
    expect_values(values_at(loaded, 1, {"A", "B"}), {0, 5});
    expect_values(values_at(loaded, 1, {"A", "B"}, {{"k", -1}}), {5, 0});
    expect_values(values_at(loaded, 1, {"A", "B"}, {{"k", 0}}), {3, 2});
    expect_values(values_at(loaded, 1, {"A", "B"}, {{"fast_B", 2}}), {0, 8});
}

TEST(SbmlFastReactions, MayFormARing) {
    Sbml model = with_species(7, 0).species("C", "c", 0);
    model.reaction("a_fast", {{"A", "1"}}, {{"B", "1"}}, "A");
    model.reaction("b_fast", {{"B", "1"}}, {{"C", "1"}}, "(times 2 B)");
    model.reaction("c_fast", {{"C", "1"}}, {{"A", "1"}}, "(times 4 C)");
    model.reaction("feed", {}, {{"C", "1"}}, "7");
    expect_values(values_at(Model::parse(with_fast(model)), 1, {"A", "B", "C"}), {8, 4, 2});
}

std::string exchange_with_loss() {
    Sbml model = with_species(4, 0).parameter("p", 0.8);
    model.reaction("fast", {{"A", "1"}}, {{"B", "1"}}, "(minus (times p A) B)");
    model.reaction("loss", {{"B", "1"}}, {}, "(times 2 B)").reaction("feed", {}, {{"A", "1"}}, "1");
    return with_fast(model);
}

TEST(SbmlFastReactions, RunFromAnyStartHoweverItRounds) {
    const Model model = Model::parse(exchange_with_loss());
    for (int i = 0; i < 60; ++i) {
        // 1.8 A' = 1 - 1.6 A.
        const double total = 1 + 39.0 * i / 199;
        expect_values(values_at(model, 1, {"A"}, {{"A(0)", total}}),
                      {0.625 + (total / 1.8 - 0.625) * std::exp(-1.6 / 1.8)});
    }
}

TEST(SbmlFastReactions, MayStartAtRest) {
    // The total of 0.5 + 1/(2p) is shared out anew.
    expect_values(
        values_at(Model::parse(exchange_with_loss()).from_steady({.set = {{"p", 2}}}), 0, {"A"}),
        {0.75 / 1.8});
}

TEST(SbmlRules, MayStartAtRestAndBeDisturbedByAnAmount) {
    Sbml model;
    model.compartment("c", 2).species("A", "c", 1).species("B", "c", 1).parameter("p", 1);
    model = algebraic(model.parameter("z", 1), "(minus (plus z (power z 3)) A)");
    model.reaction("feed", {}, {{"A", "1"}}, "p").reaction("pass", {{"A", "1"}}, {{"B", "1"}}, "z");
    model.reaction("loss", {{"B", "1"}}, {}, "B");
    const Model rested = Model::parse(model.text(), {{"B(0)", 3}}).from_steady({.set = {{"p", 2}}});
    expect_values(values_at(rested, 0, {"z", "[A]", "[B]"}), {2, 10, 1.5});
}

TEST(SbmlFastReactions, AreRefusedByWhatReadsSlopesOrCounts) {
    const Model model = Model::parse(exchange_with_loss());
    const std::map<std::string, std::string> at_rest{
        {"p.yaml", "{format_version: 2.0.0, model_files: {m: {language: sbml, location: m.xml}}, "
                   "parameter_files: [p], observable_files: [o], measurement_files: [y]}"},
        {"m.xml", exchange_with_loss()},
        {"p", "parameterId\tlowerBound\tupperBound\tnominalValue\testimate\np\t0.1\t9\t2\ttrue"},
        {"o", "observableId\tobservableFormula\tnoiseFormula\ny\tA\t1"},
        {"y", "observableId\texperimentId\ttime\tmeasurement\ny\t\tinf\t1"}};
    const FitProblem problem =
        FitProblem::petab("p.yaml", {}, [&](const std::string& path) { return at_rest.at(path); });
    const std::vector<std::function<void()>> jobs{
        [&] { problem.evaluate(problem.start()); },
        [&] { model.analyze(); },
        [&] { model.linearize({.inputs = {"p"}}); },
        [&] {
            model.bifurcation({.vary = {"p", 1, 2}});
        },
        [&] { model.steady({.sensitivity = {"p"}}); },
        [&] { model.simulate({.to = 1, .stochastic = true}); }};
    for (const auto& job : jobs) {
        try {
            job();
            ADD_FAILURE();
        } catch (const Error& error) {
            EXPECT_NE(std::string(error.what()).find("fast reactions"), std::string::npos);
        }
    }
    EXPECT_NEAR(model.steady()["[A]"], 0.625, 1e-9);
}

TEST(SbmlFastReactions, NeedAnEquilibriumAndFixedStoichiometries) {
    Sbml model = with_species(1, 0).reaction("fast", {{"A", "1"}}, {{"B", "1"}}, "1");
    EXPECT_THROW(Model::parse(with_fast(model)).simulate({.to = 1}), SolveError);
    expect_refusal(with_fast(model.rate("fast_A", "1")), "needs a fixed number");
}

// Level 3 Version 2, "Additional considerations for interpreting the numerical value of a species".
TEST(SbmlRules, KeepTheConcentrationThatTheyGovernWhenASizeJumps) {
    Sbml model;
    model.compartment("c", 1).species("S", "c", 2).parameter("p", 1).rate("S", "0").rule("c", "p");
    expect_values(model.event("(gt time 1)", {{"p", "2"}}).at(2, {"[S]", "S"}), {2, 4});
}

TEST(SbmlInput, ReadsAnApplyRoundAnApplyAsBrackets) {
    const std::string sum = "<apply><plus/><ci>x</ci><cn>1</cn></apply>";
    Sbml model = clock_x().output("y", "(times 2 <apply><apply>" + sum + "</apply></apply>)");
    expect_values(model.at(1, {"y"}), {8});
}

TEST(SbmlInput, ReportsAnElementAtItsFirstLine) {
    expect_refusal(
        clock_x().add("Parameters", "<parameter\nid=\"x\"\n\nconstant=\"true\"/>").text(),
        "model.xml:3: the id 'x' is used twice");
}

} // namespace
} // namespace odewire::sbml_test
