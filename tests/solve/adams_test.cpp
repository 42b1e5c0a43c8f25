#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "odewire/model.hpp"
#include "solve/methods/adams_history.hpp"

namespace odewire::solve {
namespace {

TEST(AdamsHistory, EachOrderIsExactForItsPolynomialsOnAnyGrid) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> steps(0.05, 0.15);
    for (std::size_t order = 1; order <= AdamsHistory::highest_order; ++order) {
        const auto power = static_cast<double>(order + 1);
        const auto exact = [&](double t) { return std::pow(t + 1, power); };
        const auto rate = [&](double t) { return power * std::pow(t + 1, power - 1); };
        AdamsHistory history(1);
        *history.start() = rate(0);
        double t = 0;
        for (std::size_t k = 1; k <= order + 3; ++k) {
            const double step = steps(random);
            const double from = exact(t);
            double predicted = 0;
            double expected_rate = 0;
            history.predict(std::min(k, order), step, &from, &predicted, &expected_rate);
            const double surprise = rate(t + step) - expected_rate;
            const double corrected = predicted + history.gain() * surprise;
            history.advance(&surprise);
            if (k >= order) {
                Polynomial along;
                history.interpolate(&from, along);
                double inside = 0;
                along.evaluate(0.3, &inside);
                EXPECT_NEAR(corrected / exact(t + step), 1, 1e-12) << order;
                EXPECT_NEAR(inside / exact(t + 0.3 * step), 1, 1e-12) << order;
            }
            t += step;
        }
    }
}

TEST(Adams, ClosesAnOrbitInFewerEvaluationsThanVerner) {
    const Model model = Model::parse(R"(
        x'' = -x/(x^2 + y^2)^1.5; y'' = -y/(x^2 + y^2)^1.5
        x(0) = 0.4; y(0) = 0; x'(0) = 0; y'(0) = 2; time 0 to 2*pi)");
    const Result adams = model.simulate({.method = Method::adams, .rtol = 1e-10});
    const Result verner = model.simulate({.method = Method::vern9, .rtol = 1e-10});
    EXPECT_NEAR(adams["y"].back(), 0, 1e-7);
    EXPECT_LT(adams.stats().rate_evaluations, 0.7 * verner.stats().rate_evaluations);
}

TEST(Adams, RefusesAFixedStep) {
    const Model model = Model::parse("x' = -x; x(0) = 1; time 0 to 1");
    EXPECT_THROW(model.simulate({.method = Method::adams, .step = 0.1}), ModelError);
}

} // namespace
} // namespace odewire::solve
