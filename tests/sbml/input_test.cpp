// Files as they come: packed, oddly encoded, broken, hostile, or needing what is not supported.
#include <random>
#include <thread>

#include <fmt/format.h>
#include <gtest/gtest.h>
#define ZLIB_CONST
#include <zlib.h>

#include "sbml/writer.hpp"

namespace odewire::sbml_test {
namespace {

Sbml ramp() {
    return Sbml().parameter("x", 1).rate("x", "2");
}

void expect_ramp(const std::string& text) {
    expect_values(values_at(Model::parse(text), 3, {"x"}), {7});
}

std::string repeated(const std::string& text, int count) {
    std::string all;
    for (int i = 0; i < count; ++i) {
        all += text;
    }
    return all;
}

std::string gzipped(const std::string& text) {
    z_stream stream{};
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    std::string packed(deflateBound(&stream, text.size()), '\0');
    stream.next_in = reinterpret_cast<const Bytef*>(text.data());
    stream.avail_in = text.size();
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = packed.size();
    deflate(&stream, Z_FINISH);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
}

std::string with_package(const std::string& name, bool required, const std::string& content = "") {
    const std::string declared = fmt::format(
        R"(<sbml xmlns:p="http://www.sbml.org/sbml/level3/version1/{}/version1" p:required="{}")",
        name, required);
    return replaced(replaced(ramp().text(), "<sbml", declared), "</model>", content + "</model>");
}

TEST(SbmlInput, UnpacksGzip) {
    const std::string text = ramp().text();
    expect_ramp(gzipped(text));
    expect_ramp(gzipped(text.substr(0, 50)) + gzipped(text.substr(50)));
    expect_refusal(gzipped(text).substr(0, 60), "damaged or cut short");
    expect_refusal(repeated(gzipped(std::string(1U << 20U, ' ')), 5000), "unpacks to more than");
}

TEST(SbmlInput, ReadsAnyCommonEncoding) {
    const std::string text =
        R"(<?xml version="1.0" encoding="UTF-8"?>)" +
        replaced(ramp().text(), "id=\"x\"", "id=\"x\" name=\"\xB5 &amp; &lt;\"");
    expect_ramp(text);
    expect_ramp("\r\n  " + replaced(text, "\n", "\r\n"));
    expect_ramp("\xEF\xBB\xBF" + ramp().text());
    std::string wide = "\xFF\xFE";
    for (const char c : replaced(text, "UTF-8", "UTF-16")) {
        wide += {c, '\0'};
    }
    expect_ramp(wide);
}

TEST(SbmlInput, RefusesWhatIsNotSupportedByName) {
    expect_refusal(with_package("distrib", true), "package 'distrib' is not supported");
    expect_refusal(with_package("fbc", false, "<p:listOfObjectives/>"), "flux balance");
}

TEST(SbmlInput, SkipsPackagesThatChangeNoNumber) {
    expect_ramp(with_package("layout", false, "<p:listOfLayouts><p:layout/></p:listOfLayouts>"));
}

TEST(SbmlInput, NamesTheLineOfAMistake) {
    expect_refusal("\n\n" + ramp().parameter("rate", 1).output("y", "rait").text(),
                   "model.xml:8: 'rait' is not defined");
    expect_refusal(ramp().parameter("x", 2).text(), "model.xml:3: the id 'x' is used twice");
    expect_refusal(ramp().rule("x", "1").text(), "model.xml:4: 'x' already has a rate rule");
    expect_refusal(replaced(ramp().text(), "\"1\"", "\"1,5\""), "model.xml:2: invalid SBML");
    expect_refusal(replaced(ramp().text(), "</rateRule>", ""), "model.xml:3: malformed XML");
    expect_refusal(ramp().text().substr(0, ramp().text().find("</model>")), "cut short");
    expect_refusal("<html><body/></html>", "not SBML: it starts with <html>");
}

TEST(SbmlInput, NeverDropsWhatItDoesNotUnderstand) {
    const std::string text = ramp().text();
    for (const auto& [from, to] : Pairs{{"rateRule", "raterule"},
                                        {"listOfRules", "listOfRule"},
                                        {"1998/Math", "1999/Math"},
                                        {"<cn>2</cn>", "<apply><plus/><cn>2</cn>3</apply>"},
                                        {"<cn>2</cn>", "2"},
                                        {"<cn>2</cn>", "<cn>2,5</cn>"},
                                        {"<cn>2</cn>", "<cn>2 5</cn>"},
                                        {"<cn>2</cn>", "<cn/>"},
                                        {"<cn>2</cn>", "<cn type=\"e-notation\">2<sep/>.5</cn>"},
                                        {"<cn>2</cn>", "<cn base=\"8\" type=\"integer\">12</cn>"},
                                        {"<cn>2</cn>", "<cn>2</cn><cn>3</cn>"},
                                        {"<cn>2</cn>", "<apply><divide/><cn>2</cn></apply>"},
                                        {"<cn>2</cn>", "<apply><gcd/><cn>2</cn></apply>"},
                                        {"<cn>2</cn>", "<apply><plus/><cn>2</cn><times/></apply>"},
                                        {"<cn>2</cn>", "<apply><cn>2</cn><cn>3</cn></apply>"},
                                        {"<cn>2</cn>", "<apply/>"},
                                        {"<cn>2</cn>", "<ci/>"},
                                        {"value=", "Value="}}) {
        SCOPED_TRACE(to);
        expect_refusal(replaced(text, from, to), "model.xml:");
    }
}

TEST(SbmlInput, RefusesContradictionsAndCycles) {
    Sbml both;
    both.compartment("c", 1).species("S", "c", 1).rate("S", "1");
    expect_refusal(both.reaction("r", {{"S", "1"}}, {}, "1").text(),
                   "both a rule and the reaction");
    expect_refusal(Sbml().output("a", "b").output("b", "a").text(), "a -> b -> a");
    expect_refusal(ramp().parameter("k", 1).initial("x", "k").initial("k", "x").text(),
                   "x(0) -> k -> x(0)");
    expect_refusal(Sbml().parameter("x", 1).rate("x", "(rateOf x)").text(),
                   "rateOf(x) -> rateOf(x)");
}

TEST(SbmlInput, ReadsNoEntities) {
    const std::string uses = replaced(ramp().text(), "<cn>2", "<cn>&two;");
    expect_refusal(R"(<!DOCTYPE sbml [<!ENTITY two "2">]>)" + uses,
                   "model.xml:1: SBML has no DOCTYPE");
    expect_refusal(R"(<!DOCTYPE sbml [<!ENTITY two SYSTEM "two.txt">]>)" + uses, "DOCTYPE");
    expect_refusal(uses, "malformed XML");
}

TEST(SbmlInput, RefusesWhatWouldExhaustTheStack) {
    const auto with_rate = [](const std::string& math) {
        return replaced(ramp().text(), "<cn>2</cn>", math);
    };
    const auto nested = [&](int depth) {
        return with_rate(repeated("<apply><minus/>", depth) + "<cn>2</cn>" +
                         repeated("</apply>", depth));
    };
    const auto sum = [&](int terms) {
        return with_rate("<apply><plus/>" + repeated("<cn>0</cn>", terms) + "<cn>2</cn></apply>");
    };
    expect_ramp(nested(900));
    expect_refusal(nested(100'000), "nested more than");
    expect_ramp(sum(4000));
    expect_refusal(sum(100'000), "operands");
}

TEST(SbmlInput, RefusesFunctionsThatNeverFinishExpanding) {
    Sbml recursive;
    recursive.function("f", "x", "(@g x)").function("g", "x", "(@f x)").output("y", "(@f 1)");
    expect_refusal(recursive.text(), "'f' calls itself");

    Sbml doubling;
    doubling.function("f0", "x", "(sin x)").output("y", "(@f60 time)");
    for (int i = 1; i <= 60; ++i) {
        doubling.function(fmt::format("f{}", i), "x", fmt::format("(@f{0} (@f{0} x))", i - 1));
    }
    expect_refusal(doubling.text(), "expand the model to more than");
}

TEST(SbmlInput, LoadsOrRefusesAnyFileWithAPieceCutOut) {
    Sbml model = ramp();
    model.compartment("c", 1).species("S", "c", 1).function("f", "a", "(root (degree 3) a)");
    model.reaction("r", {{"S", "1"}}, {}, "(piecewise (piece (@f S) (lt x k)) (otherwise 1))",
                   {{"k", "1"}});
    const std::string text = model.event("(gt x 2)", {{"S", "1"}}, {.delay = "1"}).text();
    std::mt19937 random(1);
    int refused = 0;
    for (int i = 0; i < 300; ++i) {
        const std::size_t first = text.find('<', 1 + random() % (text.size() - 60));
        const std::size_t last = text.find('>', first + random() % 50);
        try {
            Model::parse(std::string(text).erase(first, last + 1 - first));
        } catch (const ModelError&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 200);
}

TEST(SbmlInput, LoadsOnSeveralThreadsAtOnce) {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; ++i) {
        threads.emplace_back([] { expect_ramp(ramp().text()); });
    }
}

} // namespace
} // namespace odewire::sbml_test
