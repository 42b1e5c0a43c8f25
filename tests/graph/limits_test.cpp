#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "graph/derive.hpp"
#include "graph/normal_form.hpp"
#include "graph/removable.hpp"
#include "graph/spread.hpp"
#include "graph/tape.hpp"
#include "graph/vanishing.hpp"

namespace odewire::graph {
namespace {

class Formulas : public testing::Test {
protected:
    Id n(double value) { return g.constant(value); }
    Id of(Op op, Id a) { return g.make(op, a); }
    double at(Id id, double first, double second = 0) {
        std::array state{first, second};
        return evaluate(g, std::array{id}, {.state = state.data()})[0];
    }
    Id limit(Id id) { return with_limits(g, std::array{id})[0]; }

    Graph g;
    Id x = g.state(0);
    Id y = g.state(1);
};

TEST_F(Formulas, OneThresholdHasOneNormalForm) {
    const NormalForm celsius(g, g.sub(x, n(20)));
    const NormalForm fahrenheit(g, g.sub(n(68), g.add(g.mul(n(1.8), x), n(32))));
    EXPECT_TRUE(celsius.matches(fahrenheit));
    EXPECT_EQ(celsius.shape(), fahrenheit.shape());
    EXPECT_DOUBLE_EQ(fahrenheit.scale(), -1.8);
    EXPECT_TRUE(celsius.matches({g, g.sub(g.add(x, n(273.15)), n(293.15))}));
    EXPECT_FALSE(celsius.matches({g, g.sub(x, n(20 + 1e-11))}));
    EXPECT_FALSE(celsius.matches({g, g.sub(y, n(20))}));
}

TEST_F(Formulas, ALimitHoldsAtThePointAndNearIt) {
    const Id less_one = g.sub(of(Op::exp, x), n(1));
    // Each is 1 + slope*x, to first order.
    const std::vector<std::pair<Id, double>> quotients{
        {g.div(x, less_one), -0.5},
        {g.mul(x, g.div(n(1), less_one)), -0.5},
        {g.div(less_one, x), 0.5},
        {g.div(of(Op::sin, x), x), 0},
        {g.div(x, of(Op::tanh, x)), 0},
        {g.div(of(Op::log, g.add(n(1), x)), x), -0.5},
        {g.div(g.mul(n(2), g.sub(n(1), of(Op::cos, x))), g.mul(x, x)), 0},
        {g.div(g.sub(of(Op::exp, g.mul(n(2), x)), of(Op::exp, x)), x), 1.5},
        {g.div(g.mul(n(2), g.sub(of(Op::sqrt, g.add(n(1), x)), n(1))), x), -0.25}};
    for (const auto& [quotient, slope] : quotients) {
        const Id regular = limit(quotient);
        for (const double near : {0.0, 1e-300, -1e-17, 1e-13, -1e-9}) {
            EXPECT_NEAR(at(regular, near), 1 + slope * near, 1e-15) << quotient << ' ' << near;
        }
        for (const double far : {-0.9, 0.3, 7.0}) {
            EXPECT_NEAR(at(regular, far) / at(quotient, far), 1, 1e-14) << quotient << ' ' << far;
        }
        EXPECT_NEAR(at(derive(g, std::array{regular}, x)[0], 0), slope, 1e-12) << quotient;
    }
}

TEST_F(Formulas, ATruePoleStays) {
    for (const Id pole : {g.div(y, x), g.div(g.add(x, n(1e-9)), g.sub(of(Op::exp, x), n(1))),
                          g.div(x, g.add(x, y)), g.div(of(Op::cos, x), x)}) {
        EXPECT_EQ(limit(pole), pole);
    }
}

TEST_F(Formulas, ASizeOverItselfIsASign) {
    for (const Id size :
         {of(Op::abs, x), of(Op::sqrt, g.mul(x, x)), g.make(Op::max, x, g.neg(x))}) {
        EXPECT_EQ(limit(g.div(x, size)), of(Op::sign, x));
        EXPECT_EQ(limit(g.div(size, x)), of(Op::sign, x));
    }
}

TEST_F(Formulas, VanishingIsOnlyWhatCanBeShown) {
    const std::array roots{g.div(of(Op::sin, x), g.add(y, n(1))), of(Op::sqrt, y), g.add(x, y),
                           g.div(x, y)};
    const std::vector<Vanishing> known = vanishing(g, g.reachable(roots));
    EXPECT_TRUE(known[roots[0]].variable == 0 && known[roots[0]].linear);
    EXPECT_TRUE(known[roots[1]].variable == 1 && !known[roots[1]].linear);
    EXPECT_EQ(known[roots[2]].variable, none);
    EXPECT_EQ(known[roots[3]].variable, none);
}

TEST_F(Formulas, ASpreadBoundsEveryChange) {
    std::mt19937 random(11);
    std::uniform_real_distribution uniform(-1.0, 1.0);
    constexpr std::array ops{Op::add, Op::sub,  Op::mul, Op::div, Op::sin,
                             Op::exp, Op::sqrt, Op::log, Op::erf, Op::tanh};
    int bounded = 0;
    for (int trial = 0; trial < 400; ++trial) {
        std::vector<Id> parts{x, y, n(1.5)};
        for (int k = 0; k < 4; ++k) {
            const Op op = ops[random() % ops.size()];
            const Id other = parts[random() % parts.size()];
            parts.push_back(g.make(op, parts.back(), arity(op) == 2 ? other : 0));
        }
        const double radius = 0.3 * std::abs(uniform(random));
        const Id spread = spreads(g, std::array{parts.back()}, [&](Id) { return n(radius); })[0];
        const double a = 2 * uniform(random);
        const double b = 2 * uniform(random);
        const double moved =
            at(parts.back(), a + radius * uniform(random), b + radius * uniform(random));
        if (std::isfinite(at(spread, a, b) + at(parts.back(), a, b))) {
            ++bounded;
            EXPECT_LE(std::abs(moved - at(parts.back(), a, b)),
                      at(spread, a, b) * (1 + 1e-12) + 1e-15)
                << trial;
        }
    }
    EXPECT_GT(bounded, 200);
}

} // namespace
} // namespace odewire::graph
