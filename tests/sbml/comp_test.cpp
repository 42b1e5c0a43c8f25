#include <fmt/format.h>
#include <gtest/gtest.h>

#include "sbml/writer.hpp"

namespace odewire::sbml_test {
namespace {

std::string submodel(const std::string& id, const std::string& model,
                     const std::string& attributes = "") {
    return fmt::format(R"(<comp:submodel comp:id="{}" comp:modelRef="{}" {}/>)", id, model,
                       attributes);
}

std::string submodels(const std::string& items) {
    return "<comp:listOfSubmodels>" + items + "</comp:listOfSubmodels>";
}

std::string definition(const std::string& id, const std::string& content) {
    return fmt::format(R"(<comp:modelDefinition id="{}">{}</comp:modelDefinition>)", id, content);
}

std::string composed(const Sbml& main, const std::string& items, const std::string& after_model) {
    const std::string text =
        replaced(main.text(), R"(level="3")",
                 R"(xmlns:comp="http://www.sbml.org/sbml/level3/version1/comp/version1" )"
                 R"(comp:required="true" level="3")");
    return replaced(text, "</model>", submodels(items) + "</model>" + after_model);
}

std::string with_definitions(const Sbml& main, const std::string& items, const std::string& list) {
    return composed(main, items,
                    "<comp:listOfModelDefinitions>" + list + "</comp:listOfModelDefinitions>");
}

std::string with_external(const std::string& source) {
    return composed(Sbml(), submodel("a", "far") + submodel("b", "far"),
                    fmt::format(R"(<comp:listOfExternalModelDefinitions>)"
                                R"(<comp:externalModelDefinition comp:id="far" comp:source="{}"/>)"
                                R"(</comp:listOfExternalModelDefinitions>)",
                                source));
}

/// A model whose parameter `v`, of value 7, replaces something in the submodel `a`.
Sbml replacing(const std::string& id, const std::string& attributes = "") {
    return Sbml().add("Parameters", fmt::format(R"(<parameter id="v" value="7" constant="false">
        <comp:listOfReplacedElements>
          <comp:replacedElement comp:submodelRef="a" comp:idRef="{}" {}/>
        </comp:listOfReplacedElements></parameter>)",
                                                id, attributes));
}

std::string with_part(const Sbml& main, const Sbml& part, const std::string& attributes = "") {
    return with_definitions(main, submodel("a", "m", attributes), definition("m", part.content()));
}

/// A reaction `r` that makes `S`.
Sbml source_of(const std::string& law, const Pairs& locals = {}) {
    return Sbml()
        .compartment("c", 1)
        .species("S", "c", 0)
        .reaction("r", {}, {{"S", "1"}}, law, locals);
}

constexpr const char* slowed = R"(comp:timeConversionFactor="slow")";

TEST(SbmlComp, FlattensReplacementsAndConversions) {
    const Sbml main = replacing("v").parameter("slow", 10);
    const std::string mover = Sbml().parameter("x", 0).parameter("v", 1).rate("x", "v").content();
    const std::string items = submodel("a", "mover") + submodel("b", "mover", slowed);
    const Model model = Model::parse(with_definitions(main, items, definition("mover", mover)));
    expect_values(values_at(model, 2, {"a__x", "b__x"}), {14, 0.2});
}

TEST(SbmlComp, KeepsLocalParametersFromHidingOuterIds) {
    const Sbml part = source_of("(plus k v w)", {{"v", "100"}, {"w", "1000"}}).parameter("k", 0);
    expect_values(values_at(Model::parse(with_part(replacing("k"), part)), 1, {"a__S", "a__r.w"}),
                  {1107, 1000});
    const std::string text =
        with_part(Sbml().parameter("slow", 10), source_of("slow", {{"slow", "3"}}), slowed);
    expect_values(values_at(Model::parse(text), 1, {"a__S"}), {0.3});
}

TEST(SbmlComp, LetsADeletedLocalParameterYieldToTheModels) {
    const std::string part = replaced(source_of("k", {{"k", "100"}}).parameter("k", 2).content(),
                                      "<localParameter", R"(<localParameter metaid="local")");
    const std::string deleting = replaced(submodel("a", "m"), "/>", R"(><comp:listOfDeletions>
        <comp:deletion comp:metaIdRef="local"/></comp:listOfDeletions></comp:submodel>)");
    const Model model = Model::parse(with_definitions(Sbml(), deleting, definition("m", part)));
    expect_values(values_at(model, 1, {"a__S"}), {2});
}

TEST(SbmlComp, AppliesAModelsConversionFactorToItsOwnSpecies) {
    const std::string text =
        with_part(source_of("1").parameter("f", 2), source_of("1").parameter("f", 5));
    const auto with_factor = [&](const std::string& id) {
        return values_at(Model::parse(replaced(text, id, id + R"( conversionFactor="f")")), 1,
                         {"S", "a__S"});
    };
    expect_values(with_factor(R"(id="main")"), {2, 1});
    expect_values(with_factor(R"(id="m")"), {1, 5});
}

TEST(SbmlComp, GivesRateOfInASubmodelsOwnUnits) {
    const Sbml main = replacing("x", R"(comp:conversionFactor="f")").parameter("f", 4);
    Sbml part = Sbml().parameter("x", 0).rate("x", "3").output("y", "(rateOf x)");
    const Sbml slow = Sbml(main).parameter("slow", 10);
    expect_values(values_at(Model::parse(with_part(main, part)), 1, {"v", "a__y"}), {19, 3});
    expect_values(values_at(Model::parse(with_part(slow, part, slowed)), 1, {"v", "a__y"}),
                  {8.2, 3});
    expect_refusal(with_part(slow, part.function("g", "z", "(rateOf z)"), slowed),
                   "inside a function");
}

TEST(SbmlComp, RefusesToReplaceASpeciesReferenceWithAnythingElse) {
    expect_refusal(with_part(replacing("r_S"), source_of("1")), "only a species reference");
}

TEST(SbmlComp, FindsExternalModelsBesideTheFile) {
    for (const char* source : {"tank.xml", "file:tank.xml", "../models/t%61nk.xml"}) {
        const Model model = Model::parse(with_external(source), {}, "tests/sbml/models/top.xml");
        expect_values(values_at(model, 2, {"a__level", "b__level"}, {{"b__inflow", 5}}), {5, 11});
    }
}

TEST(SbmlComp, RefusesExternalModelsThatAreNotLocalFiles) {
    expect_refusal(with_external("urn:example:tank"), "is not a local file");
    expect_refusal(with_external("https://example.invalid/tank.xml"), "is not a local file");
    expect_refusal(with_external("absent.xml"), "cannot find the external model 'absent.xml'");
    expect_refusal(with_external("tests"), "cannot find the external model");
}

TEST(SbmlComp, RefusesModelsThatNeverFinishFlattening) {
    const std::string loop = definition("m", submodels(submodel("again", "m")));
    expect_refusal(with_definitions(Sbml(), submodel("a", "m"), loop), "'m' contains itself");

    std::string doubling = definition("m0", "");
    for (int i = 1; i <= 30; ++i) {
        const std::string part = fmt::format("m{}", i - 1);
        doubling +=
            definition(fmt::format("m{}", i), submodels(submodel("a", part) + submodel("b", part)));
    }
    expect_refusal(with_definitions(Sbml(), submodel("a", "m30"), doubling), "submodels");
}

TEST(SbmlComp, RefusesReferencesToNothing) {
    expect_refusal(with_definitions(Sbml(), submodel("a", "typo"), definition("m", "")), "'typo'");
    const Sbml main = replacing("typo");
    expect_refusal(with_definitions(main, submodel("a", "m"), definition("m", "")), "'typo'");

    const std::string outer = definition("m", submodels(submodel("typo", "inner")));
    expect_refusal(with_definitions(main, submodel("a", "m"), outer + definition("inner", "")),
                   "names a whole submodel");
}

TEST(SbmlComp, TakesAnEmptyFormulaAsAbsent) {
    Sbml part;
    part.parameter("x", 4).rule("x", "1").parameter("y", 5).rate("y", "1").reaction("r", {}, {},
                                                                                    "1");
    part.event("(gt time 0.5)", {{"y", "6"}}, {.delay = "1"});
    const Model model =
        Model::parse(with_definitions(Sbml().parameter("slow", 2), submodel("a", "m", slowed),
                                      definition("m", replaced(part.content(), "<cn>1</cn>", ""))));
    expect_values(values_at(model, 1.5, {"a__x", "a__y", "a__r"}), {4, 6, 0});
}

TEST(SbmlComp, ChecksAnExternalModelsVersionAndDigest) {
    const auto load = [](const std::string& md5, const std::string& part) {
        const std::string text = replaced(with_external("part.xml"), "comp:source",
                                          "comp:md5=\"" + md5 + "\" comp:source");
        return Model::parse(text, {}, "top.xml", [&](const std::string&) { return part; });
    };
    const std::string part =
        R"(<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">)"
        R"(<model id="m"><listOfParameters><parameter id="k" value="1" constant="true"/>)"
        R"(</listOfParameters></model></sbml>)";
    const std::string digest = "23ba944b5f9837eeb43fd35f9a47e1da"; // By Python's hashlib.
    EXPECT_TRUE(load(digest, part).simulate({.to = 1}).warnings().empty());
    const auto warnings = load(digest, part + '\n').simulate({.to = 1}).warnings();
    ASSERT_EQ(warnings.size(), 1U);
    EXPECT_NE(warnings[0].find("'part.xml' has changed"), std::string::npos);
    try {
        load(digest, replaced(replaced(part, "version2", "version1"), "\"2\"", "\"1\""));
        ADD_FAILURE();
    } catch (const ModelError& error) {
        EXPECT_NE(std::string(error.what()).find("'part.xml' is SBML Level 3 Version 1"),
                  std::string::npos);
    }
}

} // namespace
} // namespace odewire::sbml_test
