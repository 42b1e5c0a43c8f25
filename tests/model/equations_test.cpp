#include <numbers>
#include <random>

#include "model/built.hpp"

namespace odewire::model {
namespace {

double value_of(const std::string& expression) {
    return Built("x' = " + expression + "\nx(0) = 3").rate("x");
}

TEST(Expressions, FollowTheRulesOfArithmetic) {
    const std::vector<std::pair<std::string, double>> cases{
        {"1/2", 0.5},
        {".5 + 1e-3 + 2.", 2.501},
        {"-x^2", -9},
        {"2^3^2", 512},
        {"2**-1", 0.5},
        {"2^-x*8", 1},
        {"12/x/2", 2},
        {"10 - x - 2", 5},
        {"-x*+2", -6},
        {"0 < x < 1", 0},
        {"1 < x <= 3", 1},
        {"(x > 1) + (x >= 4) + (x != 2)", 2},
        {"not x == 2", 1},
        {"x > 5 or x > 2 and x < 4", 1},
        {"x and 7", 1},
        {"0 or x", 1},
        {"not 0 and 0", 0},
        {"if x < 0 then 1 else if x < 5 then 2 else 3", 2},
        {"1 + if x > 0 then 1 else 2 + 3", 2},
        {"if x > 0 then 1 else 0/0", 1},
        {"mod(-x, 5)", 2},
        {"sign(x - 3)", 0},
        {"min(5, x, 4) + max(x)", 6},
        {"ln(exp(x))", 3},
        {"atan2(x, 0)", std::numbers::pi / 2},
        {"gamma(x + 2)", 24},
        {"cos(pi)", -1}};
    for (const auto& [expression, expected] : cases) {
        EXPECT_DOUBLE_EQ(value_of(expression), expected) << expression;
    }
}

TEST(Expressions, MayBePastedFromADocument) {
    Built model("\xEF\xBB\xBFx″\u00A0=\u202F−2·x′ − 3×x² + 10⁻¹\u200B\r\nx(0) = 2\r\nx’(0) = "
                "5e−1\r\ny = (x ≤ 2)÷4 + π\r\n");
    EXPECT_DOUBLE_EQ(model.rate("x'"), -12.9);
    EXPECT_DOUBLE_EQ(model.output("y"), 0.25 + std::numbers::pi);
    EXPECT_EQ(Built("x' = \xB5\xB7x\xB2\n\xB5 = 2; x(0) = 3").rate("x"), 18);
}

TEST(Definitions, AreInputsOrOutputs) {
    const System system = build("x' = a*x - d; a = 2*pi; input b = 1, ke = a/b; half = a/2; energy "
                                "= x^2; now = t; output c = 3, energy, now");
    EXPECT_EQ(names_of(system.inputs), (Strings{"a", "b", "ke", "d"}));
    EXPECT_EQ(names_of(system.outputs), (Strings{"half", "energy", "now", "c"}));
    EXPECT_EQ(system.columns, (Strings{"x", "energy", "now"}));
    EXPECT_EQ(system.inputs[3].value, graph::none);
    EXPECT_TRUE(system.inputs[3].use.starts_with("m.odw:1:12\n  x' = a*x - d;"));
    EXPECT_EQ(system.variables[0].initial, graph::none);
}

TEST(Definitions, SayWhatAnUnsetInputWasMeantAs) {
    for (const auto& [text, advice] : std::vector<std::pair<std::string, std::string>>{
             {"x' = x/dt", "write a derivative with a prime"},
             {"x' = time", "the time is called t"},
             {"component A; end; x' = A", "write A()"},
             {"u[1]' = u", "write u[i]"},
             {"component A; x' = k; end; k = 1; a = A()", "write A(k = k)"}}) {
        EXPECT_NE(build(text).inputs.back().use.find(advice), std::string::npos) << text;
    }
}

TEST(Definitions, MayTakeAlmostAnyName) {
    Built model("pi = 3; gamma' = gamma(0)*gamma(4) + min(min, pi); gamma(0) = 2; min = 7; e = 1");
    EXPECT_DOUBLE_EQ(model.rate("gamma"), 15);
    EXPECT_TRUE(refuses("t = 1", "'t' is the time"));
}

TEST(Definitions, MeanTheSameInAnyOrder) {
    Strings lines{
        "N = M - 1",
        "M = n[2]",
        "n = [1, 4]",
        "u[0] = 0",
        "u[N+1] = 7",
        "D = 2*N",
        "total = sum(u[i] for i in 1..N)",
        "for i in 1..N; u[i]' = D*(u[i-1] + (if i < N then u[i+1] else total)); u[i](0) = i; end"};
    std::mt19937 random(1);
    for (int trial = 0; trial < 50; ++trial) {
        std::shuffle(lines.begin(), lines.end(), random);
        std::string text;
        for (const std::string& line : lines) {
            text += line + "\n";
        }
        Built model(text);
        EXPECT_EQ(model.system.columns, (Strings{"u[1]", "u[2]", "u[3]", "total"})) << text;
        EXPECT_EQ(model.rate("u[2]"), 6 * (1 + 3)) << text;
        EXPECT_EQ(model.rate("u[3]"), 6 * (2 + 6)) << text;
        EXPECT_EQ(model.structural(), Strings{"n[2]"}) << text;
    }
}

TEST(Definitions, RefuseCyclesAndRepeats) {
    EXPECT_TRUE(refuses("x' = a\na = b\nb = c + x\nc = a",
                        "m.odw:2:1: 'a' is defined in terms of itself: a -> b -> c -> a"));
    EXPECT_TRUE(refuses("x' = 1; y' = 1; x(0) = y(0); y(0) = k; input k = x(0)",
                        "x(0) -> y(0) -> k -> x(0)"));
    EXPECT_TRUE(refuses("x' = 1; N = N + 1; u[N] = 0", "N -> N"));
    EXPECT_TRUE(
        refuses("a = 1\na = 2", "m.odw:2:1: 'a' is defined twice; the first is at m.odw:1:1"));
    EXPECT_TRUE(refuses("x' = 1\nx = 2", "for its initial value, write x(0) = ..."));
    EXPECT_TRUE(refuses("# nothing", "the model has no equations"));
}

TEST(Equations, AreNotMadeOfMisspeltFunctionsOrDerivatives) {
    EXPECT_TRUE(refuses("f(a, b) = a*b", "write 'function f(a, b) = ...'"));
    EXPECT_TRUE(refuses("dy/dx = y", "write 'time x from 0 to 1'"));
    for (const char* text : {"d2x/dt2 = -x", "d2x/dt^2 + x = 0", "d(x)/dt = -x"}) {
        EXPECT_TRUE(refuses(text, "a second one as x'' or d^2x/dt^2"));
    }
}

TEST(Rates, AreSummedOnlyOnPurpose) {
    EXPECT_EQ(Built("x' -= 1; x' = 10; x' += 100").rate("x"), 109);
    EXPECT_EQ(Built("y' = 2*S'; S' += 1; S' += 2").rate("y"), 6);
    EXPECT_TRUE(refuses(
        "x' = 1\nx' = 2",
        "m.odw:2:1: 'x' already has a rate equation at m.odw:1:1; to add a term, write x' += ..."));
    EXPECT_TRUE(refuses("x' = y'; y = 2", "'y' has no rate equation, so it has no derivative"));
    EXPECT_TRUE(refuses("x' = 1; y' = x''", "is of order 1"));
}

TEST(Rates, AreSolvedForTheHighestDerivative) {
    for (const char* equation :
         {"m*x'' = -k*x - a*x'", "m*x'' + a*x' + k*x = 0", "a*x' = -k*x - m*x''",
          "0 = -(x''*m + a*x') - k*x", "x'' = (-k*x - a*x' + m*x'')/(2*m)",
          "m*d²x/dt² + a*dx/dt = -k*x", "m*d^2x/dt^2 = -k*x - a*x'",
          "(if m > 0 then m*x'' else x'') = -k*x - a*x'", "x' = x'; x'' = (-k*x - a*x')/m"}) {
        Built model(std::string(equation) + "; m = 2; k = 3; a = 4; x(0) = 5; x'(0) = 6");
        EXPECT_EQ(model.system.columns, (Strings{"x", "x'"})) << equation;
        EXPECT_EQ(model.rate("x"), 6) << equation;
        EXPECT_EQ(model.rate("x'"), -19.5) << equation;
    }
    for (const char* equation :
         {"x''^2 = 1", "x'*x' = 1", "sin(x') = 0", "1/x' = 2", "x' + (x' > 0) = 1"}) {
        EXPECT_TRUE(refuses(equation, "not linear in its highest derivative")) << equation;
    }
    EXPECT_TRUE(refuses("x' = x' + 1", "x' drops out"));
}

TEST(Rates, UseTheTimesOwnName) {
    Built model(
        "dy/dx = x + t; du[1]/dx = drag/density; t = 5; drag = 6; density = 2; time x from 0 to 1");
    model.time = 2;
    EXPECT_EQ(model.system.time_name, "x");
    EXPECT_EQ(model.rate("y"), 7);
    EXPECT_EQ(model.rate("u[1]"), 3);
}

TEST(InitialValues, MayUseInputsAndEachOther) {
    Built model("S' = 0; I' = 0; S(0) = N - I(0); I(0) = 10; N = 100; left = S/S(0)",
                {{"I(0)", 20}});
    EXPECT_EQ(model.variable("S"), 80);
    model.variable("S") = 20;
    EXPECT_EQ(model.output("left"), 0.25);
    EXPECT_TRUE(
        refuses("stock' = 1; stok(0) = 1",
                "'stok' has no rate equation, so it has no initial value; did you mean 'stock'?"));
    EXPECT_TRUE(refuses("x' = 1; x'(0) = 1", "is of order 1"));
    EXPECT_TRUE(refuses("x' = 1; x(0) = 1; x(0) = 1", "'x(0)' is defined twice"));
    EXPECT_TRUE(refuses("x' = -x(1 - x)", "x(t - ...) for a past one"));
    EXPECT_TRUE(refuses("x'(t) = -x(t)", "write a variable without its time, as in x' = -x"));
    EXPECT_TRUE(refuses("x'' = -x; x(0) = 0; x(1) = 1", "boundary value problems"));
    EXPECT_TRUE(refuses("u[1]' = 1; u(0) = 1", "as in u[i](0) = ..."));
    EXPECT_EQ(Built("d^2x/dt^2 = -x; x(0) = 1; dx/dt(0) = 3").variable("x'"), 3);
}

TEST(InitialValues, BelongToTheStart) {
    Built model("x' = 1; x(3) = 1");
    EXPECT_EQ(model.value(model.system.from), 3);
    EXPECT_NO_THROW(check_span(model.system, {}, 3, 9));
    EXPECT_TRUE(throws([&] { check_span(model.system, {}, 0, 9); },
                       "'x' is given at 3, but the span starts at 0"));
    EXPECT_TRUE(refuses("x' = 1; x(1) = 1; time 0 to 9",
                        "m.odw:1:9: the initial value of 'x' is given at 1"));
    EXPECT_TRUE(refuses("x' = 1; y' = 1; x(1) = 1; y(2) = 1", "'y' is given at 2"));

    const System plain = build("x' = 1; x(0) = 1; time 1990 to 2000");
    EXPECT_TRUE(
        throws([&] { check_span(plain, {}, -1, 1); }, "write x(-1) for the value at the start"));
    EXPECT_TRUE(refuses("x' = 1; x(0) = 1; time 4 to 0", "x(0) is ambiguous"));
    EXPECT_NO_THROW(build("component A; x' = 1; x(0) = 1; end; a = A(); time -1 to 1"));

    const System named = build("x' = 1; x(t0) = 1; t0 = 2; time t0 to 9");
    EXPECT_NO_THROW(check_span(named, std::vector{5.0}, 5, 9));
    EXPECT_THROW(check_span(named, std::vector{5.0}, 2, 9), ModelError);
}

TEST(Functions, SeeTheirArgumentsAndTheTopLevel) {
    EXPECT_EQ(Built("x' = f(2) + one(); function f(x) = k*g(x, 1); function g(a, b) = a - b + t; "
                    "function one() = 1; k = 5")
                  .rate("x"),
              6);
    EXPECT_EQ(
        Built("function fact(n) = if n < 2 then 1 else n*fact(n - 1); x' = fact(5)").rate("x"),
        120);
    EXPECT_TRUE(refuses("function f(a) = f(a); x' = f(x)", "the function 'f' calls itself"));
    EXPECT_TRUE(refuses("x' = sin(x, 1)", "'sin' takes 1 argument, not 2"));
    EXPECT_TRUE(refuses("x' = np.exp(x)", "write exp"));
    EXPECT_TRUE(refuses("x' = sqrtt(x)", "did you mean 'sqrt'?"));
    EXPECT_TRUE(refuses("x' = r(1 - x); r = 2", "to multiply, write r*(...)"));
    EXPECT_TRUE(refuses("x' = f(x); f(x) = 2*x", "write 'function' before 'f'"));
    EXPECT_TRUE(refuses("import \"lib\"; k = 1; x' = f(x)",
                        "lib:1:17: 'k' is not an argument of 'f'", {},
                        {{"lib", "function f(a) = k*a; k = 2"}}));
}

TEST(Events, KeepTheirOrderAndTheirTargets) {
    Built model("for i in 1..N; at i, 9: n += i; end\nh'' = -g\nwhen h <  0: h' = -0.5*h', n = n + "
                "1\nevery 2 from 1 to 7: stop\n"
                "n = 0; g = 1; N = 1; twice = 2*n; h(0) = 1; h'(0) = 4");
    const std::vector<Event>& events = model.system.events;
    EXPECT_EQ(names_of(events), (Strings{"at i, 9 (i = 1)", "when h < 0", "every 2 from 1 to 7"}));
    EXPECT_EQ(model.value(events[0].action.times.at(1)), 9);
    EXPECT_EQ(model.value(events[0].action.assignments.at(0).value), 1);
    EXPECT_EQ(events[1].action.assignments.at(0).target, model.system.graph.state(1));
    EXPECT_EQ(model.value(events[1].action.assignments[0].value), -2);
    EXPECT_EQ(model.value(events[2].action.last), 7);
    EXPECT_TRUE(events[2].action.stops);
    EXPECT_EQ(model.system.columns, (Strings{"h", "h'", "n", "twice"}));
    EXPECT_EQ(model.structural(), Strings{"N"});
}

TEST(Events, RefuseWhatTheyCannotDo) {
    EXPECT_TRUE(refuses("x' = k; k = 2*a; at 1: k = 0",
                        "write 'input' before its definition at m.odw:1:9"));
    EXPECT_TRUE(refuses("x' = 1; at 1: x = 0, x = 1", "assigns 'x' twice"));
    EXPECT_TRUE(refuses("x' = 1; every 0: x = 0", "the period must be greater than 0"));
    EXPECT_TRUE(refuses("x' = 1; next = 1; at next: next = next + 1", "write 'when t >= ...'"));
    EXPECT_TRUE(refuses("N = 1; u[N]' = 1; at 1: N = 2", "an index or a range depends on it"));
    EXPECT_TRUE(refuses("x' = 1; time 0 to x", "the span cannot depend on time or on variables"));
}

} // namespace
} // namespace odewire::model
