#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include <fmt/format.h>

#include "analysis/models.hpp"
#include "analysis/reactor.hpp"

namespace odewire {
namespace {

std::vector<double> roots_of(const std::string& rate, double low, double high) {
    const Equilibria all = Model::parse("x' = " + rate).steady_all({{"x", low, high}});
    EXPECT_TRUE(all.complete) << rate << ": " << all.reason;
    std::vector<double> roots;
    for (const SteadyState& rest : all.equilibria) {
        roots.push_back(rest["x"]);
    }
    return roots;
}

TEST(AllEquilibria, TheReactorHasThree) {
    const Equilibria all = example("reactor").steady_all({{"T", 280, 450}, {"Ca", 0, 1}});
    ASSERT_EQ(all.equilibria.size(), 3U);
    EXPECT_TRUE(all.complete);
    const auto misfit = [](double t) { return reactor::coolant(t) - 300; };
    EXPECT_NEAR(all.equilibria[0]["T"], reactor::root(misfit, 360, 400), 1e-9);
    EXPECT_NEAR(all.equilibria[1]["T"], reactor::root(misfit, 340, 360), 1e-9);
    EXPECT_NEAR(all.equilibria[2]["T"], reactor::root(misfit, 300, 335), 1e-9);
    EXPECT_EQ(all.equilibria[0].kind(), "unstable focus");
    EXPECT_EQ(all.equilibria[1].kind(), "saddle");
    EXPECT_TRUE(all.equilibria[2].stable);
}

TEST(AllEquilibria, MissesNoRootOfAProductHoweverCloseOrSmall) {
    std::mt19937 random(16);
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (int trial = 0; trial < 12; ++trial) {
        const double unit = std::pow(10.0, 9 * uniform(random));
        std::vector<double> roots{unit * uniform(random), unit * uniform(random)};
        roots.push_back(roots[0] * (1 + std::pow(10.0, -4 + 3 * uniform(random))));
        std::ranges::sort(roots);
        const std::vector<double> found =
            roots_of(fmt::format("(x - {})*(x - {})*(x - {})", roots[0], roots[1], roots[2]),
                     -2 * unit, 2 * unit);
        ASSERT_EQ(found.size(), 3U);
        for (std::size_t k = 0; k < 3; ++k) {
            EXPECT_NEAR(found[k], roots[k], 1e-12 * unit);
        }
    }
}

TEST(AllEquilibria, KeepsTheOneInACornerAtZero) {
    std::mt19937 random(16);
    const auto rate = [&] { return std::uniform_real_distribution(0.05, 0.5)(random); };
    for (int trial = 0; trial < 20; ++trial) {
        const double a = rate();
        const double b = rate();
        const double c = rate();
        for (const std::string& text :
             {fmt::format("x' = {}*x - {}*x*y; y' = {}*x*y - 0.35*y", a, b, c),
              fmt::format("x' = {0}*(1 - x - y)*x - {1}*x; y' = {1}*x - {2}*y", a + b, b,
                          c / 10)}) {
            const Equilibria all = Model::parse(text).steady_all({{"x", 0, 10}, {"y", 0, 10}});
            EXPECT_TRUE(all.complete) << text;
            ASSERT_EQ(all.equilibria.size(), 2U) << text;
            EXPECT_TRUE(std::ranges::any_of(all.equilibria, [](const SteadyState& rest) {
                return rest["x"] == 0 && rest["y"] == 0;
            })) << text;
        }
    }
}

TEST(AllEquilibria, TakesFunctionsPolesKinksAndTheEdgesOfTheBox) {
    EXPECT_EQ(roots_of("sin(1/x)", 0.01, 1).size(), 31U);
    EXPECT_EQ(roots_of("x*(1 - x)", 0, 1), (std::vector{0.0, 1.0}));
    EXPECT_EQ(roots_of("abs(x) - 1", -3, 3), (std::vector{-1.0, 1.0}));
    EXPECT_EQ(roots_of("1 - sqrt(x)", -3, 3), (std::vector{1.0}));
    EXPECT_EQ(roots_of("x^2.5/(1 + x^2.5) - x/2", 0, 9).size(), 3U);
    EXPECT_TRUE(roots_of("1/x", -1, 1).empty());
    EXPECT_TRUE(roots_of("x^2 - 2*x + 1 + 1e-9", -3, 3).empty());
}

TEST(AllEquilibria, AnArrayTakesOneRange) {
    const auto cells =
        Model::parse("for i in 1..3\n u[i]' = u[i] - u[i]^3 + sum(u[j] for j in 1..3)/100\nend");
    const Equilibria all = cells.steady_all({{"u", -2, 2}});
    EXPECT_TRUE(all.complete);
    EXPECT_EQ(all.equilibria.size(), 27U);
    EXPECT_EQ(std::ranges::count(all.equilibria, true, &SteadyState::stable), 8);
}

TEST(AllEquilibria, KeepsTotalsAndBoundsWhatHasNoRange) {
    const auto sis = Model::parse("S' = I - 2*S*I; I' = 2*S*I - I; S(0) = 1.5; I(0) = 0.5");
    const Equilibria all = sis.steady_all({{"S", 0, 5}});
    EXPECT_TRUE(all.complete);
    ASSERT_EQ(all.equilibria.size(), 2U);
    EXPECT_EQ(all.equilibria[0].values, (std::vector{0.5, 1.5}));
    EXPECT_EQ(all.equilibria[1].values, (std::vector{2.0, 0.0}));
}

TEST(AllEquilibria, SaysWhyItHasNoProof) {
    const auto doubt = [](const char* text, const std::vector<Range>& box, std::size_t count) {
        const Equilibria all = Model::parse(text).steady_all(box);
        EXPECT_FALSE(all.complete) << text;
        EXPECT_EQ(all.equilibria.size(), count) << text;
        return all.reason;
    };
    EXPECT_TRUE(mentions(doubt("x' = (x > 0.5) - x", {{"x", -1, 2}}, 2), "jump at x = 0.5"));
    EXPECT_TRUE(mentions(doubt("x' = if x < 1 then 1 else -1", {{"x", -1, 2}}, 1), "jump"));
    EXPECT_TRUE(mentions(doubt("x' = x^2 - 2*x + 1", {{"x", -3, 3}}, 1), "singular"));
    EXPECT_TRUE(mentions(doubt("x' = x^3 - x", {}, 3), "no bound on x"));
}

TEST(AllEquilibria, RefusesABadBox) {
    const Model model = example("reactor");
    EXPECT_TRUE(mentions(refusal([&] { model.steady_all({{"ca", 0, 1}}); }), "did you mean 'Ca'"));
    EXPECT_TRUE(mentions(refusal([&] { model.steady_all({{"T", 400, 300}}); }), "must rise"));
}

TEST(Portrait, HasThePendulumsSaddlesAndTheirSeparatrices) {
    const Portrait portrait = Model::parse("x'' = -sin(x); x(0) = 1; x'(0) = 0").phase({}, {});
    const std::vector<SteadyState>& rests = portrait.equilibria.equilibria;
    ASSERT_EQ(rests.size(), 3U);
    EXPECT_NEAR(rests[0]["x"], -std::numbers::pi, 1e-12);
    EXPECT_EQ(rests[0].kind(), "saddle");
    EXPECT_EQ(rests[1].kind(), "centre");
    int separatrices = 0;
    for (const Figure::Curve& curve : portrait.picture.panels[0].curves) {
        separatrices += curve.name == "separatrix" ? 1 : 0;
        for (std::size_t k = 0; k < curve.x.size(); ++k) {
            if (curve.name == "separatrix") {
                ASSERT_NEAR(curve.y[k] * curve.y[k] / 2 - std::cos(curve.x[k]), 1, 2e-2);
            } else if (curve.name == "x'' = 0" && !std::isnan(curve.x[k])) {
                ASSERT_NEAR(std::sin(curve.x[k]), 0, 1e-3);
            }
        }
    }
    EXPECT_EQ(separatrices, 8);
    EXPECT_TRUE(mentions(portrait.picture.svg(), "saddle"));
    EXPECT_TRUE(mentions(portrait.picture.terminal(), "◇"));
}

TEST(Portrait, TakesInAllOfAFewEquilibria) {
    const auto model =
        Model::parse("x' = x*(3 - x - 2*y); y' = y*(2 - x - y); x(0) = 0.5; y(0) = 0.2");
    EXPECT_EQ(model.phase({}, {}).equilibria.equilibria.size(), 4U);
}

TEST(Portrait, IsOnlyAShadowWhereTheAxesDoNotFixTheRest) {
    const Portrait portrait =
        example("food-chain")
            .phase({"grass", "hares"}, {{"grass", 1, 9}, {"hares", 0.1, 4}, {"lynx", 0.1, 4}});
    EXPECT_TRUE(mentions(portrait.report(), "shadow"));
    for (const Figure::Curve& curve : portrait.picture.panels[0].curves) {
        EXPECT_NE(curve.style, Figure::Style::arrows);
    }
    EXPECT_TRUE(mentions(refusal([] { Model::parse("x' = -x").phase({}, {}); }), "two variables"));
}

} // namespace
} // namespace odewire
