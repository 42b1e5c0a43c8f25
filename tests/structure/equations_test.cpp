#include <random>

#include <fmt/format.h>

#include "odewire/component.hpp"
#include "structure/solving.hpp"

namespace odewire::structure {
namespace {

using std::cos;
using std::exp;
using std::sin;
using std::sqrt;

const std::string pendulum = "unknown pull; x'' = -pull*x; y'' = -pull*y - 9.81; x^2 + y^2 = 1\n";

TEST(Equations, EveryImplicitMethodFollowsANonlinearRoot) {
    // y = exp(-t), so x = y^3 + y.
    const std::string model = "unknown y; y^3 + y = x; x' = -3*y^3 - y; x(0) = 2; time 0 to 5";
    for (const Method method : {Method::automatic, Method::rodas5p, Method::bdf}) {
        expect_course(model, "y", [](double t) { return exp(-t); }, {.method = method});
    }
    const Result fixed =
        Model::parse(model).simulate({.at = {1}, .method = Method::backward_euler, .step = 1e-4});
    EXPECT_NEAR(fixed["y"].back(), exp(-1), 1e-4);
    expect_refusal<ModelError>(model, {"tsit5", "explicit", "y"}, {.method = Method::tsit5});
}

TEST(Equations, AGuessPicksTheRootEvenOfAnUnknownThatIsEliminated) {
    for (const double sign : {1, -1}) {
        expect_course(fmt::format("unknown a = {}, b; a = 2*b + 1; a^2 = 4 + t; time 0 to 5", sign),
                      "b", [=](double t) { return (sign * sqrt(4 + t) - 1) / 2; });
        expect_course(
            fmt::format("unknown a, b = {}; a = 2*b + 1; a^2 = 4 + t; time 0 to 5", 3 * sign), "b",
            [=](double t) { return (sign * sqrt(4 + t) - 1) / 2; });
    }
}

TEST(Equations, APowerLawIsFollowedThroughZero) {
    const auto root = [](double t) { return std::copysign(sqrt(std::abs(sin(t))), sin(t)); };
    for (const char* law : {"q*abs(q) = sin(t)", "2*sin(t) - sign(q)*q^2 = abs(q)*q",
                            "1 = 1 + (q*sqrt(q^2) - sin(t))/3"}) {
        expect_course(fmt::format("unknown q; {}; time 0 to 9", law), "q", root);
    }
}

TEST(Equations, EliminationNeverShootsAlongAChain) {
    // Linear finite elements for the heat equation, whose lowest mode is a sine.
    const double rate = 6 * (1 - cos(pi / 101)) / (2 + cos(pi / 101));
    expect_course(
        "u[0] = 0*t; u[101] = 0*t; time 0 to 1000\nfor i in 1..100\n"
        "(u[i-1]' + 4*u[i]' + u[i+1]')/6 = u[i-1] - 2*u[i] + u[i+1]; u[i](0) = sin(pi*i/101); end",
        "u[50]", [=](double t) { return sin(pi * 50 / 101) * exp(-rate * t); });
    // Each value is 2 - sqrt(3) of the one before.
    expect_course("u[0] = 1 + t; u[101] = 0; time 0 to 1\nfor i in 1..100; unknown u[i]; u[i-1] + "
                  "u[i+1] = 4*u[i]; end",
                  "u[40]", [](double t) { return (1 + t) * std::pow(2 - sqrt(3), 40); });
}

TEST(Equations, ASwitchMayReadAnAlgebraicVariable) {
    expect_course(
        "unknown v; time 0 to 9; d = 5*sin(4*t) - v - 1; v/100 = d/(if d > 0 then 1e-5 else 1e9)",
        "v", [](double t) { return std::max(5 * sin(4 * t) - 1, 0.0); });
    expect_refusal<SolveError>("unknown y = 1; y = if y*t > 1 then -1 else 1; time 0 to 3",
                               {"t = 1", "y"});
}

TEST(Equations, ARunStaysOnItsRoot) {
    for (const Method method : {Method::rodas5p, Method::bdf}) {
        const Options options{.method = method};
        const auto acid = [](double t) {
            return (1 - t) / 200 + sqrt(std::pow((1 - t) / 200, 2) + 1e-14);
        };
        expect_course("unknown H = 0.01; H + 0.01*t = 1e-14/H + 0.01; time 0 to 2", "H", acid,
                      options);
        expect_course("unknown H = 0.01, OH; H - OH = 0.01*(1 - t); H*OH = 1e-14; time 0 to 2", "H",
                      acid, options);
        expect_course(
            "unknown C; (1 - C)*(t - C) = 1e-9*C; time 0 to 2", "C",
            [](double t) { return (1 + t + 1e-9 - sqrt(std::pow(1 + t + 1e-9, 2) - 4 * t)) / 2; },
            options);
        expect_course(
            "for i in 1..2; unknown y[i] = 1; y[i]^2 = (t - 1)^2 + 1e-12; end; time 0 to 2", "y[2]",
            [](double t) { return std::hypot(t - 1, 1e-6); }, options);
        expect_course(
            "unknown y; sin(y - u) = 0; u = pi*(1 + tanh(30*(t - 0.7))); time 0 to 10", "y",
            [](double t) { return pi * (1 + std::tanh(30 * (t - 0.7))); }, options);
        expect_course(
            "unknown y = 1; (y - u)^2 = 1; u = if t > 0.7 then 5 else 0; time 0 to 2", "y",
            [](double t) { return t > 0.7 ? 6 : 1; }, options);
    }
}

TEST(Equations, AnAngleSlipsNoTurnBetweenRows) {
    const Model model = Model::parse("unknown y; sin(y - u) = 0; u = pi*(1 + tanh(30*(t - 0.7)))");
    for (const double end : {3, 5, 10}) {
        EXPECT_NEAR(model.simulate({.at = {end}})["y"].back(), 2 * pi, 1e-7);
    }
}

TEST(Equations, SingularOnesGiveNoNumbers) {
    expect_refusal<ModelError>(
        "unknown a, b; (1 + t)*(0.1*a + 0.3*b) = 1; a + 3*b = 11/(1 + t); time 0 to 1",
        {"repeat or contradict", "0.1*a"});
    expect_refusal<SolveError>(
        "k = 2; unknown a, b; a + b = t; a + k*b = 1; at 0.5: k = 1; time 0 to 2",
        {"t = 0.5", "singular"});
}

TEST(Equations, AStartIsFoundWhereTheGuessOverflows) {
    expect_course("unknown a, b; 1e-12*expm1((a - b)/0.025) = (100 - a)/10; expm1((a - b)/0.025) = "
                  "expm1((b - 98)/0.025); time 0 to 1; d = a + 0.05*log(1e-11/(100 - a))",
                  "d", [](double) { return 98; });
}

TEST(Equations, AnyIndexIsReduced) {
    // Five integrators in a row, with the last one's course given.
    expect_course(
        "unknown u; x[1]' = u; for i in 2..5; x[i]' = x[i-1]; end; x[5] + 0 = sin(t); time 0 to 9",
        "u", [](double t) { return cos(t); });
    expect_course("unknown u; x'' = u; exp(x) = 2 + sin(t); time 0 to 9", "u",
                  [](double t) { return -(1 + 2 * sin(t)) / std::pow(2 + sin(t), 2); });
}

TEST(Equations, APendulumKeepsItsLengthAndItsEnergy) {
    const Result result = Model::parse(pendulum + "x(0) = 1; y(0) = 0; x'(0) = 0; y'(0) = 0\n"
                                                  "E = (x'^2 + y'^2)/2 + 9.81*y; r = x^2 + y^2")
                              .simulate({.to = 100});
    for (std::size_t k = 0; k < result.time().size(); ++k) {
        EXPECT_NEAR(result["r"][k], 1, 1e-9);
        EXPECT_NEAR(result["E"][k], 0, 1e-4);
    }
    EXPECT_EQ(result.stats().jacobians, 0);
}

TEST(Equations, DerivativesOfFormulasFollowTheChainRule) {
    expect_course("x' = -x; x(0) = 1; E = x^2; loss = E'; time 0 to 2", "loss",
                  [](double t) { return -2 * exp(-2 * t); });
    expect_course("x' = -x; x(0) = 1; E = x^2; bend = E''; time 0 to 2", "bend",
                  [](double t) { return 4 * exp(-2 * t); });
    expect_course("input u = sin(t); y' = u'; y(0) = 3; time 0 to 9", "y",
                  [](double t) { return 3 + sin(t); });
    expect_course("component D; input u; output y = u'; end; d = D(u = t^3); time 0 to 2", "d.y",
                  [](double t) { return 3 * t * t; });
}

TEST(Equations, TheDerivativeOfAJumpIsAnImpulse) {
    // A damper passes a step of the road on at once.
    expect_course("road = if t > 1 then 2 else 0; y' = (road - y) + road'/4; y(0) = 0; time 0 to 3",
                  "y", [](double t) { return t > 1 ? 2 - 1.5 * exp(1 - t) : 0; });
    expect_refusal<SolveError>("road = if t > 1 then 2 else 0; y' = y*road'; y(0) = 1; time 0 to 3",
                               {"a constraint jumps"});
}

TEST(Equations, AStartMayBeAtRest) {
    expect_course("unknown x; x' = 2 - x + t; x'(0) = 0; time 0 to 3", "x",
                  [](double t) { return 1 + t + exp(-t); });
    expect_course("unknown y; y^3 + y = 2 + t; x' = 0; x(0) = 3*y(0); time 0 to 1", "x",
                  [](double) { return 3; });
    expect_course("unknown y; 2*y = x; x' = -y; x(0) = 4; z' = 0; z(0) = x'; time 0 to 1", "z",
                  [](double) { return -2; });
}

TEST(Equations, AnEventIsANewStart) {
    // It bounces where x cannot be kept as a coordinate, and so gets back up to where it began.
    const Result result =
        Model::parse(
            pendulum +
            "x(0) = 0.6; y(0) ~ 1; x'(0) = 0; when y < 0: y' = -y'; E = (x'^2 + y'^2)/2 + 9.81*y")
            .simulate({.to = 10});
    for (std::size_t k = 0; k < result.time().size(); ++k) {
        EXPECT_GT(result["y"][k], -1e-7);
        EXPECT_NEAR(result["E"][k], 9.81 * 0.8, 1e-4);
    }
    const std::string tied =
        "unknown q; a' = -q; b' = q - 2; a - b = gap; gap = 0; a(0) = 1; time 0 to 2\n";
    expect_course(tied + "at 1: b = 5", "a", [](double t) { return t < 1 ? 1 - t : 6 - t; });
    expect_course(tied + "at 1: gap = 1", "b", [](double t) { return t < 1 ? 1 - t : -t; });
    expect_refusal<SolveError>(tied + "at 1: a = 1, b = 2", {"t = 1", "no root"});
    expect_refusal<ModelError>(tied + "at 1: q = 1", {"q", "derivative"});
}

TEST(Equations, ACoefficientOfZeroChangesTheStructure) {
    const std::string coil = "unknown i = 0; L*i' + 2*i = 4; time 0 to 1\n";
    const auto rising = [](double t) { return 2 - 2 * exp(-2 * t); };
    const auto level = [](double) { return 2; };
    expect_course(coil + "L = 1", "i", rising);
    expect_course(coil + "L = 1", "i", level, {.set = {{"L", 0}}});
    expect_course(coil + "L = 0", "i", level);
    expect_course(coil + "L = 0", "i", rising, {.set = {{"L", 1}}});
}

TEST(Equations, MistakesAreNamed) {
    expect_refusal<ModelError>(pendulum + "x(0) = 0.6; time 0 to 1",
                               {"too few initial values", "1 more", "x'"});
    expect_refusal<ModelError>("unknown y; y^2 = -1 - t; time 0 to 1",
                               {"inconsistent", "y^2", "~"});
    expect_refusal<ModelError>("unknown a, b; a + b = t; 2*a + 2*b = 1; time 0 to 1",
                               {"repeat or contradict", "a + b = t", "2*a"});
    expect_refusal<ModelError>("unknown a, b, c; a = 1; a = 2; b = c; time 0 to 1",
                               {"too many", "too few", "b and c"});
    expect_refusal<ModelError>("x'*y' = 1; x' + y' = 3; x(0) = 0; y(0) = 0; time 0 to 1",
                               {"not linear"});
    expect_refusal<ModelError>("x' = y'; y' = x'; time 0 to 1", {"repeat or contradict"});
    expect_refusal<ModelError>("unknown f = 1; f' = 1; b' = f; b(2*f') = 0; time 0 to 1",
                               {"must be the start"});
    expect_refusal<ModelError>("unknown f = 1; f' = 1; time 0 to f'", {"the span cannot depend"});
    expect_refusal<ModelError>("unknown x; x' += 1; time 0 to 1", {"+=", "own rate equation"});
    expect_refusal<ModelError>("component A; unknown v; v = 1; end; a = A(v = 2); time 0 to 1",
                               {"a.v", "cannot be bound"});
    expect_refusal<SolveError>(
        "unknown y = 1; y^2 = x; x' = 0; x(0) = 1; at 1: x = -1; time 0 to 2",
        {"t = 1", "root", "y"});
}

/// M x' = M A x has the solution of x' = A x for any regular M, and for a singular one if the
/// rows that it loses are given as constraints.
TEST(Equations, RandomMassMatricesChangeNothing) {
    std::mt19937 draw(7);
    for (int trial = 0; trial < 12; ++trial) {
        const int size = 2 + trial;
        std::string model = "time 0 to 1\n";
        for (int i = 0; i < size; ++i) {
            std::string row = "0";
            for (int j = 0; j < size; ++j) {
                const double weight = i == j ? size : static_cast<double>(draw() % 200) / 100 - 1;
                row += fmt::format(" + ({}){}*(x{}' + {}*x{})", weight,
                                   trial % 2 == 0 ? "" : "*(1 + t)", j, j + 1, j);
            }
            model += fmt::format("{} = 0; x{}(0) = 1\n", row, i);
        }
        expect_course(model, fmt::format("x{}", size - 1),
                      [=](double t) { return exp(-size * t); });
    }
}

TEST(Equations, ASweepVariesInputsAndSolvedStarts) {
    const Model model =
        Model::parse("unknown y; y^3 + y = k*x; k = 1; x' = 0; x(0) = 2; time 0 to 1");
    const SweepResult swept =
        model.sweep({.vary = {Vary::list("k", {1, 5, 15}), Vary::list("x(0)", {2, -2})},
                     .run = {.at = {1}, .columns = {"y"}}});
    const std::vector<double> expected{1, -1, 2, -2, 3, -3};
    ASSERT_EQ(swept["y"].size(), expected.size());
    for (std::size_t k = 0; k < expected.size(); ++k) {
        EXPECT_NEAR(swept["y"][k], expected[k], 1e-9);
    }
}

TEST(Equations, AComponentIsBuiltInCode) {
    Component leak("Leak");
    leak.statements("import \"std/electrical\"").port("p", "Pin").unknown("v").guess("v", 3);
    leak.equation("v", "p.v").equation("p.i", "v' + v");
    Component top("top");
    top.statements("import \"std/electrical\"")
        .instance("a", leak)
        .instance("b", leak)
        .connect({"a.p", "b.p"});
    EXPECT_NEAR(Model(top).simulate({.at = {1}})["b.v"].back(), 3 * exp(-1), 1e-7);
}

} // namespace
} // namespace odewire::structure
