#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "odewire/model.hpp"
#include "show/expression.hpp"
#include "show/layout.hpp"
#include "show/views.hpp"

namespace odewire::show {
namespace {

using graph::Id;
using graph::Op;

testing::AssertionResult has_text(const std::string& text, const std::string& part) {
    return testing::AssertionResult(text.find(part) != std::string::npos) << text;
}

void expect_same_result(const std::string& source, const Options& options = {}) {
    const Model model = Model::parse(source);
    const std::string flat = model.show();
    SCOPED_TRACE(flat.substr(0, 2000));
    const Result original = model.simulate(options);
    const Result again = Model::parse(flat).simulate(options);
    EXPECT_EQ(again.names(), original.names());
    EXPECT_TRUE(std::equal(again.values().begin(), again.values().end(), original.values().begin(),
                           original.values().end()));
}

/// One variable, as a front end other than the language might build it.
model::System one_variable(const std::string& name) {
    model::System system;
    system.variables.push_back(
        {name, system.graph.neg(system.graph.state(0)), system.graph.constant(1)});
    system.columns = {name};
    return system;
}

std::string refusal_of(const model::System& system) {
    try {
        return as_model(system);
    } catch (const ModelError& error) {
        return error.what();
    }
}

TEST(Show, WritesExpressionsAsPeopleDo) {
    for (const std::string text :
         {"a - (b - x)", "a + (b + x)", "a/(b*x)", "a/b*x", "-x^a", "(-x)^a", "(a^b)^x", "a^(-x)",
          "1e-7*sin(pi*x)", "if x > 0 and t < 2 then a else if x == b then 1 else max(a, b)",
          "(x > a) + (if x < b then 2 else 3)", "x > 0 or (t > 1 and x < 5)"}) {
        EXPECT_TRUE(has_text(Model::parse("x' = " + text).show(), "x' = " + text + "\n"));
    }
}

TEST(Show, TidiesSignsAndFactors) {
    EXPECT_TRUE(has_text(Model::parse("x' = -(a*x) + (-2)*x*b - (-a)/x + x*1e9 - 3*(-x)").show(),
                         "x' = -a*x - 2*x*b + a/x + 1e9*x - 3*(-x)\n"));
}

TEST(Show, EachKindOfStatementRunsToTheSameResult) {
    expect_same_result(
        "2*y''' + y' = sin(x); y(1) = 0; y'(1) = 1; y''(1) = y'(1); time x from 1 to 3");
    expect_same_result("x' = -x; x(-2) = 1; time -2 to 2");
    expect_same_result("x' = t; x(5) = 1", {.to = 6});
    expect_same_result("x' = t; x(0) = 1; a = -3; b = -1; time a to b");
    expect_same_result(
        "S' = -k*S; I' = k*S; input k = c/V; c = 1; V = 3; S(0) = 9 - I(0); I(0) = 2",
        {.to = 1, .set = {{"V", 7}}});
    expect_same_result("pi = 3; x' = pi + 3.141592653589793; x(0) = 0; time 0 to 1");
    expect_same_result("A' = -A; A(0) = 1; n = 0; every 2 from 1 to 5: A = A + 1, n = n + 1\n"
                       "at 0.5, 0.7: A = 2*A; when t > 6 and A < 0.1: stop; time 0 to 20");
    expect_same_result("table s = \"tests/cases/hard/pulse-table-spike.csv\"\n"
                       "x' = s.flow(t + 1) - x; x(0) = s.flow(250.02); time 0 to 300");
    expect_same_result(R"(
        component Cell
          pull = -k*x
          x'' = pull
          x(0) = 1; x'(0) = 0
          input k = 2, n = 0
          when x < 0: n = n + 1
        end
        for i in -1..1
          cell[i, 2] = Cell()
        end
        total = cell[-1, 2].x + cell[1, 2].pull
        time 0 to 3)");
}

TEST(Show, SharedSubexpressionsKeepTheTextLinear) {
    std::string source =
        "function f(u) = sin(u) + cos(u)\nx(0) = y(0); y(0) = 1; y' = 0; time 0 to 1\n";
    std::string nested = "x";
    for (int depth = 0; depth < 14; ++depth) {
        nested = fmt::format("f({})", nested);
    }
    source += "x' = " + nested;
    EXPECT_LT(Model::parse(source).show().size(), 1500);
    expect_same_result(source);
}

TEST(Show, LongAndDeepExpressionsAreOrdinary) {
    expect_same_result("x' = sum(x/i for i in 1..20000); x(0) = 1", {.at = {1e-3}});
    model::System system = one_variable("x");
    for (int depth = 0; depth < 5000; ++depth) {
        system.variables[0].rate = system.graph.make(Op::sin, system.variables[0].rate);
    }
    EXPECT_NO_THROW(Model::parse(as_model(system)));
    EXPECT_EQ(expression(system, system.variables[0].rate, 10), "sin(sin(sin(...");
}

TEST(Show, RandomGraphsKeepEveryBit) {
    constexpr std::array ops{Op::add,       Op::sub,    Op::mul,  Op::div,       Op::neg,
                             Op::add,       Op::mul,    Op::atan, Op::min,       Op::less,
                             Op::not_equal, Op::select, Op::pow,  Op::less_equal};
    std::mt19937 random(7);
    for (int trial = 0; trial < 40; ++trial) {
        model::System system = one_variable("x");
        graph::Graph& graph = system.graph;
        std::vector<std::pair<Id, double>> pool{{graph.state(0), 1},
                                                {graph.constant(0), 0},
                                                {graph.constant(1), 1},
                                                {graph.constant(-0.3), -0.3},
                                                {graph.constant(1e-7), 1e-7}};
        std::vector<double> expected{0};
        Options options{.at = {0}};
        while (system.outputs.size() < 8) {
            const auto pick = [&] { return pool[random() % pool.size()]; };
            const Op op = ops[random() % ops.size()];
            const std::array in{pick(), pick(), pick()};
            const double value = graph::apply(op, in[0].second, in[1].second, in[2].second);
            if (!std::isfinite(value)) {
                continue;
            }
            pool.emplace_back(graph.make(op, in[0].first, arity(op) > 1 ? in[1].first : 0,
                                         arity(op) > 2 ? in[2].first : 0),
                              value);
            if (pool.size() % 12 == 0) {
                options.columns.push_back(fmt::format("o{}", pool.size()));
                system.outputs.push_back({options.columns.back(), pool.back().first});
                expected.push_back(value);
            }
        }
        const std::string text = as_model(system);
        const Result result = Model::parse(text).simulate(options);
        EXPECT_EQ(std::vector(result.row(0).begin(), result.row(0).end()), expected) << text;
    }
}

TEST(Show, RespellsNamesThatTheLanguageLacks) {
    model::System system = one_variable("end");
    system.time_name = "time";
    system.inputs = {{"t", system.graph.constant(4)}, {"end_", system.graph.constant(0)}};
    system.outputs = {{"[end]", system.graph.div(system.graph.state(0), system.graph.input(0))}};
    system.columns = {"[end]"};
    const std::string text = as_model(system);
    EXPECT_TRUE(has_text(text, "# end__ stands for end."));
    EXPECT_NEAR(Model::parse(text).simulate({.at = {1}})["end_conc"][0], std::exp(-1) / 4, 1e-7);
}

TEST(Show, RestatesOrNamesWhatOnlySbmlEventsHave) {
    model::System system = one_variable("x");
    graph::Graph& graph = system.graph;
    system.events = {{"dose",
                      {.condition = graph.make(Op::less, graph.time(), graph.constant(5)),
                       .assignments = {{graph.state(0), graph.constant(2), graph.constant(3)}},
                       .fires_at_start = true}}};
    EXPECT_EQ(Model::parse(as_model(system)).simulate({.at = {0}})["x"][0], 6);
    system.events[0].action.delay = graph.constant(1);
    EXPECT_TRUE(has_text(refusal_of(system), "cannot say:\n  the delay of 'dose'"));
}

TEST(Show, JacobianAndPorts) {
    const Model model = Model::parse("x' = a*y; y' = sin(x); a = 2; x(0) = b; total = x + y");
    EXPECT_EQ(model.show(View::jacobian), "d(x')/d(y) = a\nd(y')/d(x) = cos(x)\n");
    for (const char* line : {"  a = 2\n", "  b (no default)\n", "  x starts at b\n",
                             "  y (no initial value)\n", "outputs:\n  total\n"}) {
        EXPECT_TRUE(has_text(model.show(View::ports), line));
    }
}

TEST(Show, LatexKeepsLettersBeyondAsciiOutOfMathMode) {
    EXPECT_EQ(latex_name("größe"), R"(\mathrm{gr\text{ö}\text{ß}e})");
    EXPECT_EQ(latex_name("温度"), R"(\mathrm{\text{温}\text{度}})");
    EXPECT_EQ(latex_name("ϑ_ℓ"), R"(\vartheta_{\ell})");
    EXPECT_EQ(latex_name("Ρο"), R"(\mathrm{Po})");
    EXPECT_EQ(latex_name("θ₀'"), R"(\theta\mathrm{{}_0}')");
}

TEST(Show, LatexKeepsDifferentNamesApart) {
    const std::string latex = Model::parse("y_1'' = y1 + alpha*α*y_1' + y2").show(View::latex);
    EXPECT_TRUE(has_text(latex, R"(\frac{d^{2} \mathrm{y\_1}}{d t^{2}} &= \mathrm{y1} + )"));
    EXPECT_TRUE(
        has_text(latex, R"(\mathrm{alpha} \, \mathrm{{\alpha}} \, \mathrm{y\_1}' + y_{2})"));
    EXPECT_TRUE(has_text(Model::parse("noise w1; w_1' = w1").show(View::latex),
                         R"(\frac{d \mathrm{w\_1}}{d t} &= \mathrm{w1})"));
}

TEST(Show, LatexBreaksALongSumBetweenItsTerms) {
    std::string sum = "x";
    for (int i = 1; i <= 30; ++i) {
        sum += fmt::format(" {} sin(x + {}) * (t - x)", i % 2 == 0 ? '+' : '-', i);
    }
    const std::string latex = Model::parse("x' = " + sum + "; y' = x - y").show(View::latex);
    EXPECT_TRUE(has_text(latex, R"(\frac{d y}{d t} &= x - y)"));
    const std::string_view row_end = R"( \\ &\quad)";
    std::size_t rows = 0;
    for (std::size_t at = latex.find(row_end); at != std::string::npos; ++rows) {
        const std::string before = latex.substr(0, at), after = latex.substr(at + row_end.size());
        EXPECT_TRUE(before.ends_with(R"(\left(t - x\right))")) << before;
        EXPECT_TRUE(after.starts_with(" + ") || after.starts_with(" - ")) << after;
        at = latex.find(row_end, at + 1);
    }
    EXPECT_TRUE(
        has_text(Model::parse("unknown x; " + sum + " = 1").show(View::latex), row_end.data()));
    EXPECT_GE(rows, 9U); // A page has room for three such terms.
}

TEST(Show, LatexListsAnEventThatIsOnlyRecorded) {
    EXPECT_TRUE(has_text(Model::parse("x' = -x; when x < 0.5").show(View::latex),
                         R"(\text{ when } x < 0.5 &: \quad \text{recorded})"));
}

TEST(Show, Latex) {
    EXPECT_TRUE(
        has_text(Model::parse("x'' = sqrt(x)/lambda_I - x'^β").show(View::latex),
                 R"(\frac{d^{2} x}{d t^{2}} &= \frac{\sqrt{x}}{\lambda_{I}} - {x'}^{\beta})"));
    EXPECT_EQ(latex_name("u[1,2]"), "u_{1,2}");
    EXPECT_EQ(latex_name("k12"), "k_{12}");
    EXPECT_EQ(latex_name("hare_deaths.r"), R"(\mathrm{hare\_deaths.r})");
    EXPECT_EQ(latex_name(R"(\input{a}$%)"), R"(\mathrm{{\backslash}input\{a\}\$\%})");
}

} // namespace
} // namespace odewire::show
