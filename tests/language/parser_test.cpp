#include "language/parser.hpp"

#include <gtest/gtest.h>

#include <map>

#include "odewire/error.hpp"

namespace odewire::language {
namespace {

using Files = std::map<std::string, std::string>;

Body read(const std::string& text, const Files& files = {}) {
    return load(text, "m.odw", [&](const std::string& path) {
        const auto found = files.find(path);
        return found != files.end() ? found->second : throw ModelError("cannot read " + path);
    });
}

std::string refusal(const std::string& text, const Files& files = {}) {
    try {
        read(text, files);
    } catch (const ModelError& error) {
        return error.what();
    }
    return "accepted";
}

std::string repeated(const std::string& text, std::size_t count) {
    std::string result;
    while (count-- > 0) {
        result += text;
    }
    return result;
}

TEST(Messages, GivePositionLineCaretAndFix) {
    EXPECT_EQ(refusal("# a comment\nx' = 1 - 2x\n"),
              "m.odw:2:11: an operator is missing before 'x'; did you mean '2*x'?\n"
              "  x' = 1 - 2x\n"
              "            ^");
}

TEST(Messages, CountCharactersAndEveryKindOfLineBreak) {
    EXPECT_EQ(refusal("\xEF\xBB\xBF"
                      "a = 1\r\nb = 2\rβ′ =\tγ $"),
              "m.odw:3:8: the character '$' has no meaning here\n  β′ = γ $\n         ^");
}

TEST(Messages, ShowAWindowOfALongLine) {
    const std::string message =
        refusal("x' = " + repeated("a + ", 5000) + "$" + repeated(" + a", 5000));
    EXPECT_TRUE(message.starts_with("m.odw:1:20006: ")) << message;
    EXPECT_LT(message.size(), 400U);
}

TEST(Messages, NameEachMistake) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"x' = a*(1 - x\ny = 2", "1:8: this '(' is never closed"},
        {"x' = a)", "this ')' closes nothing"},
        {"x' = u[1)", "this '[' is closed by ')'"},
        {"x' = 2(x + 1)", "did you mean '2*(...)'?"},
        {"x' = sin x", "as in sin(x)"},
        {"x' = a b", "did you mean 'a*b'?"},
        {"x' = 1 +", "1:9: expected a number, a name or '(' before the end of the line"},
        {"x' = 1 +\ny' = 2", "start each equation on a line of its own"},
        {"x' = 1\n + 2", "put the operator at its end"},
        {"x' = if x > 0 then 1", "expected 'else'"},
        {"x' = if x = 0 then 1 else 2", "write == to compare"},
        {"x' = a && b", "write 'and'"},
        {"x' = a % b", "write mod(a, b)"},
        {"x' = 1e999", "'1e999' is not a number that a double can hold"},
        {"x' = (a + b)'", "only a variable has a derivative"},
        {"k = 1,5", "write decimals with a point"},
        {"a = 1, b = 2", "separate statements with ';'"},
        {"end = 1", "'end', which is a reserved word"},
        {"end", "this 'end' closes no 'for' or 'component'"},
        {"component A\nx' = 1", "1:1: this 'component' has no 'end'"},
        {"componnet A", "did you mean 'component'?"},
        {"component A(k)\nend", "ports are listed beneath"},
        {"component A\nglobal g = 1\nend", "a global belongs at the top level"},
        {"component A\nend\ncomponent A\nend",
         "3:11: the component 'A' is defined twice; the first is at m.odw:1:11"},
        {"for i in 1:3\nend", "expected '..'"},
        {"for i in 1..3\ntime 0 to 1\nend", "'time' cannot stand inside a loop"},
        {"time 0 to 1\ntime 0 to 2", "the span is defined twice"},
        {"time 10", "expected 'to'"},
        {"if x > 0 then y = 1", "write 'when c: x = a'"},
        {"when x > 0 x = 1", "expected ':'"},
        {"function f(a, a) = a", "two arguments are called 'a'"},
        {"x += 1", "must be a derivative"},
        {"d/dt x = -x", "write a derivative as x' or dx/dt"},
        {"connect a.p", "',' and another port"},
        {"connector P; potential v; end", "as many flows as potentials"},
        {"flow i", "belongs between 'connector Name' and 'end'"},
        {"x' = ~y", "write 'not'"},
        {"x(0) == 1", "an equation has a single ="},
        {"x' = -x // decay", "start a comment with #"},
        {"x' = sin^2(t)", "as in sin(x)^2"},
        {"x' = 1 if x < 1 else 0", "the condition comes first"},
        {"x' = if a then 1 elif b then 2 else 3", "write 'else if'"},
        {"when x => 1: stop", "the comparisons are"},
        {"at t = 1: stop", "list the times alone"},
        {"t = 0..10", "'time 0 to 10'"},
        {"param k = 1", "write 'input k = 1'"},
        {"component A\nend component", "'end' stands alone"},
        {"A(k = 1)", "an instance needs a name"},
        {"a = A(k = 1, x(0) = 1)", "as in a.x(0) = 1"},
        {"u[1][2] = 0", "as in u[i, j]"},
        {"u'[1] = 0", "write the index before the prime"},
        {"variable x = 1", "as in x(0) = 1"},
        {"table w = \"a.csv", "this quotation mark is never closed"},
    };
    for (const auto& [text, expected] : cases) {
        EXPECT_NE(refusal(text).find(expected), std::string::npos) << text << "\n" << refusal(text);
    }
}

TEST(Statements, KeywordsAreOrdinaryNamesToo) {
    const Body body = read("input = 1; time' = input; time(0) = 0; at = 2; when*x' = 1; table[1] = "
                           "3; every - y' = 0; time -1 to 1");
    EXPECT_EQ(body.statements.size(), 7U);
    EXPECT_TRUE(body.time && body.time->to);
}

TEST(Statements, ContinueAfterAnOperatorACommaOrAKeyword) {
    const Body body = read("x' = a +  # why\n\n b\ninput\n a,\n b\ny = if a > 0 then\n 1\n else "
                           "2\nwhen x > 1:\n x = 0,\n stop\ntime 0 to\n 1\nz = (1\n + 2)");
    EXPECT_EQ(body.statements.size(), 6U);
}

TEST(Names, AreValidOnlyAsTheModelSpellsThem) {
    for (const char* name : {"k", "β", "_1", "swing.x", "u[1,2]", "u[-1]", "cell[3].v", "input"}) {
        EXPECT_TRUE(is_name(name)) << name;
    }
    for (const char* name :
         {"", "2x", "a b", " a", "if", "x'", "u[1, 2]", "u[i]", "u[1.5]", "a.", "[S]", "a#"}) {
        EXPECT_FALSE(is_name(name)) << name;
    }
}

TEST(Imports, AreRelativeToTheImportingFileAndReadOnce) {
    const Body body = read("import \"lib/a.odw\"\nimport \"lib/b.odw\"",
                           {{"lib/a.odw", "import \"b.odw\"\ncomponent A\nend\nx' = 1"},
                            {"lib/b.odw", "function f(x) = x\ntable w = \"w.csv\""}});
    EXPECT_TRUE(body.statements.empty());
    EXPECT_TRUE(body.components.contains("A") && body.functions.contains("f"));
    EXPECT_EQ(body.tables.at("w").path, "lib/w.csv");
}

TEST(Imports, RefuseCyclesClashesAndMissingFiles) {
    EXPECT_TRUE(refusal("import \"a\"", {{"a", "import \"./m.odw\""}})
                    .starts_with("a:1:9: './m.odw' imports itself"));
    EXPECT_TRUE(refusal("import \"a\"").starts_with("m.odw:1:9: cannot read a"));
    EXPECT_TRUE(
        refusal("import \"a\"; function f() = 1", {{"a", "function f() = 2"}})
            .starts_with("a:1:10: the function 'f' is defined twice; the first is at m.odw:1:22"));
    Files chain;
    for (int k = 0; k < 200; ++k) {
        chain[std::to_string(k)] = "import \"" + std::to_string(k + 1) + "\"";
    }
    EXPECT_NE(refusal("import \"0\"", chain).find("imports are beyond the limit"),
              std::string::npos);
}

TEST(Nesting, IsRefusedBeforeTheStackOverflows) {
    constexpr std::size_t deep = 20'000;
    for (const std::string& text :
         {"a = " + repeated("(", deep) + "1" + repeated(")", deep),
          "a = " + repeated("-", deep) + "1", "a = " + repeated("2^", deep) + "1",
          "a = " + repeated("not ", deep) + "1", "a = " + repeated("if ", deep) + "1",
          repeated("du[", deep) + "1" + repeated("]", deep),
          "a = " + repeated("sin(", deep) + "1" + repeated(")", deep),
          repeated("for i in 1..1\n", deep), repeated("component A\n", deep)}) {
        EXPECT_NE(refusal(text).find("nested beyond the limit of 300 levels"), std::string::npos)
            << text.substr(0, 20);
    }
    EXPECT_EQ(refusal("a = " + repeated("(", 290) + "1" + repeated(")", 290)), "accepted");
}

} // namespace
} // namespace odewire::language
