#include <cmath>
#include <numbers>

#include "analysis/models.hpp"

namespace odewire {
namespace {

using Matrix = StateSpace::Matrix;

TEST(Linearize, GivesTheMatricesPolesZerosAndResponse) {
    const auto model = Model::parse("u = 0; x'' = u - 2*x - 3*x'; y = 4*x + x'; z = x + u/2");
    const StateSpace linear = model.linearize({{"u"}, {"y", "z"}});
    EXPECT_EQ(linear.variables, (std::vector<std::string>{"x", "x'"}));
    EXPECT_EQ(linear.a, (Matrix{{0, 1}, {-2, -3}}));
    EXPECT_EQ(linear.b, (Matrix{{0}, {1}}));
    EXPECT_EQ(linear.c, (Matrix{{4, 1}, {1, 0}}));
    EXPECT_EQ(linear.d, (Matrix{{0}, {0.5}}));
    EXPECT_EQ(linear.poles[0].eigenvalue, -2.0);
    EXPECT_EQ(linear.transfers[0].zeros, (std::vector<std::complex<double>>{-4}));
    EXPECT_DOUBLE_EQ(linear.transfers[0].gain, 2);
    const auto zeros = linear.transfers[1].zeros.value_or(std::vector<std::complex<double>>(2));
    EXPECT_NEAR(std::abs(zeros[0] - std::complex(-1.5, std::sqrt(7.0) / 2)), 0, 1e-14);
    for (std::size_t k = 0; k < linear.frequencies.size(); ++k) {
        const std::complex<double> s(0, linear.frequencies[k]);
        EXPECT_NEAR(
            std::abs(linear.transfers[0].response[k] * (s + 1.0) * (s + 2.0) / (s + 4.0) - 1.0), 0,
            1e-13);
    }
    EXPECT_NEAR(linear.figure().panels[1].curves[0].y.back(), -90, 1);
}

TEST(Linearize, LooksAtTheStartATimeOrTheSteadyState) {
    const auto model = Model::parse("u = 4; input k = u/4; x' = u - k*x^2; x(0) = 0");
    EXPECT_EQ(model.linearize({{"u"}}).a, (Matrix{{0}}));
    EXPECT_NEAR(model.linearize({{"u"}}, {.at = {0.5}}).a[0][0], -4 * std::tanh(1.0), 1e-7);
    const StateSpace at_rest = model.linearize({.inputs = {"u"}, .steady = true});
    EXPECT_EQ(at_rest.a, (Matrix{{-4}}));
    EXPECT_EQ(at_rest.b, (Matrix{{0}})) << "k follows u";
    EXPECT_EQ(model.linearize({.inputs = {"u"}, .steady = true}, {.set = {{"k", 1}}}).b,
              (Matrix{{1}}));
}

TEST(Linearize, HoldsAnInputThatFollowsTime) {
    const auto model = Model::parse("u = 0; x' = u^2 - x; x(0) = 0", {{"u", "3 + t"}});
    EXPECT_EQ(model.linearize({{"u"}}, {.at = {1}}).b, (Matrix{{8}}));
}

TEST(Linearize, AGainIsALimitWherePolesAreZero) {
    const StateSpace linear = Model::parse("u = 0; x'' = u - 2*x'").linearize({{"u"}});
    EXPECT_TRUE(std::isinf(linear.transfers[0].gain));
    EXPECT_DOUBLE_EQ(linear.transfers[1].gain, 0.5);
}

TEST(Linearize, ALongChainHasNoZeros) {
    const auto chain =
        Model::parse("u = 1; x[0] = u\nfor i in 1..30\n x[i]' = i*(x[i-1] - x[i])\nend");
    const StateSpace linear = chain.linearize({{"u"}, {"x[30]"}});
    EXPECT_EQ(linear.transfers[0].zeros, std::vector<std::complex<double>>());
    EXPECT_NEAR(linear.transfers[0].gain, 1, 1e-13);
}

TEST(Linearize, NotesAKinkInAnInputOrAnOutput) {
    const auto is_noted = [](const std::string& equations) {
        const StateSpace linear =
            Model::parse("u = 0; x(0) = 0; " + equations).linearize({{"u"}, {"y"}});
        return static_cast<bool>(mentions(linear.report(), "a jump or a kink"));
    };
    EXPECT_TRUE(is_noted("x' = max(u, 0) - x; y = 2*x"));
    EXPECT_TRUE(is_noted("x' = sign(u) - x; y = 2*x"));
    EXPECT_TRUE(is_noted("x' = abs(u) - x; y = 2*x"));
    EXPECT_TRUE(is_noted("x' = u - x; y = abs(x)"));
    EXPECT_FALSE(is_noted("x' = u*abs(u) - x; y = max(x, -1)"));
    EXPECT_FALSE(is_noted("x' = abs(u + 1e6) - 1e6 - x; y = 2*x"));
}

TEST(Linearize, RefusesBadNames) {
    const Model model = example("reactor");
    EXPECT_TRUE(mentions(refusal([&] { model.linearize({{"tc"}}); }), "did you mean 'Tc'"));
    EXPECT_TRUE(mentions(refusal([&] { model.linearize({{"T"}}); }), "is a variable"));
    EXPECT_TRUE(mentions(refusal([&] { model.linearize({{"Tc", "Tc"}}); }), "twice"));
    EXPECT_TRUE(mentions(refusal([&] { model.linearize({{"Tc"}, {"y"}}); }), "no column 'y'"));
}

} // namespace
} // namespace odewire
