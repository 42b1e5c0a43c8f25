// The orders of the methods for noise, and the Brownian motions beneath them.
#include <cmath>
#include <functional>
#include <numbers>

#include <gtest/gtest.h>

#include "odewire/model.hpp"
#include "odewire/runs.hpp"
#include "run/compiled.hpp"
#include "run/family.hpp"
#include "solve/base/brownian.hpp"
#include "solve/jumps/switches.hpp"
#include "solve/methods/noisy_arrays.hpp"

namespace odewire::solve {
namespace {

double motion_at(Brownian& brownian, double t) {
    double value = 0;
    brownian.at(Decimal::nearest(t), &value);
    return value;
}

TEST(Brownian, IsAFunctionOfTimeAlone) {
    const std::vector<double> times{0.3, 1e-7, 29.9, 30, 4567.25, -2.5, std::numbers::pi, 3, 0.301};
    Brownian forward({1, 2}, first_noise_stream, 1);
    for (const double t : times) {
        Brownian fresh({1, 2}, first_noise_stream, 1);
        EXPECT_EQ(motion_at(forward, t), motion_at(fresh, t)) << t;
    }
    EXPECT_EQ(motion_at(forward, 3 * 0.1), motion_at(forward, 0.3));
    EXPECT_EQ(motion_at(forward, 0), 0);
    double finer = 0;
    forward.at({300'000, -4}, &finer);
    EXPECT_EQ(finer, motion_at(forward, 30));
}

TEST(Brownian, HasIndependentNormalIncrementsAtEveryScale) {
    constexpr int count = 3000;
    for (const double step : {1e-9, 0.007, 1.0, 130.0, 1e12}) {
        Brownian brownian({7, 0}, first_noise_stream, 1);
        std::array<double, 5> moments{};
        double last = 0;
        double with_last = 0;
        for (int k = -count / 3; k < 2 * count / 3; ++k) {
            const double start = motion_at(brownian, k * step);
            const double z = (motion_at(brownian, (k + 1) * step) - start) / std::sqrt(step);
            for (std::size_t power = 1; power < moments.size(); ++power) {
                moments[power] += std::pow(z, power) / count;
            }
            with_last += z * std::exchange(last, z) / count;
        }
        const double error = 4 / std::sqrt(count);
        EXPECT_NEAR(moments[1], 0, error) << step;
        EXPECT_NEAR(moments[2], 1, error * std::sqrt(2)) << step;
        EXPECT_NEAR(moments[3], 0, error * std::sqrt(15)) << step;
        EXPECT_NEAR(moments[4], 3, error * std::sqrt(96)) << step;
        EXPECT_NEAR(with_last, 0, error) << step;
    }
}

struct NoisyOrders {
    Method method;
    double strong;
    double weak;
};

class NoisyMethod : public testing::TestWithParam<NoisyOrders> {
protected:
    /// The mean of the first variable's square after one step. It is summed over each increment
    /// and each pair of them by Gauss's rule of three points, which leaves out O(step^3).
    static double mean_square(const Model& model, double step) {
        const run::Instance instance = model.family().instantiate({});
        const Problem& problem = instance.compiled->problem();
        Workspace w(problem.plain().dynamics(), instance.inputs, 1e-8);
        enter_mode(problem.plain(), w);
        const Diffusion& diffusion = w.dynamics().diffusion();
        const std::size_t noises = diffusion.noises();
        const bool climbs = GetParam().method == Method::rodas5p;
        w.work.resize(draw_slot(rung_count + 1, w.size, noises));
        w.clock[Clock::step] = step;
        std::ranges::copy(instance.state, w.now.y);
        const auto square = [&] {
            NoisyArrays algebra(w);
            take_noisy_step(algebra, GetParam().method);
            return w.next.y[0] * w.next.y[0];
        };
        std::vector<std::pair<double*, double>> nodes;
        for (std::size_t k = 0; k < (climbs ? rung_count : 1); ++k) {
            for (std::size_t j = 0; j < noises * (diffusion.commutes() ? 1 : 2); ++j) {
                nodes.emplace_back(&w.work[draw_slot(k, w.size, noises) + j],
                                   std::sqrt(3 * step * (climbs ? rungs[k] - rungs[k + 1] : 1)));
            }
        }
        const auto effect = [&](std::size_t k, const std::function<double()>& value) {
            double sum = -2 * value();
            for (const double sign : {-1, 1}) {
                *nodes[k].first = sign * nodes[k].second;
                sum += value();
            }
            *nodes[k].first = 0;
            return sum / 6;
        };
        double mean = square();
        for (std::size_t k = 0; k < nodes.size(); ++k) {
            mean += effect(k, square);
            for (std::size_t j = 0; j < k; ++j) {
                mean += effect(k, [&] { return effect(j, square); });
            }
        }
        return mean;
    }

    /// One less than the order of the error in one step.
    static double weak_order(std::string_view text, const std::function<double(double)>& exact) {
        const Model model = Model::parse(text);
        const auto error = [&](double step) { return mean_square(model, step) - exact(step); };
        return std::log2(error(0.02) / error(0.01)) - 1;
    }
};

TEST_P(NoisyMethod, HasItsWeakOrderUnderMultiplicativeNoise) {
    EXPECT_NEAR(
        weak_order("noise w; x' = -2*x + x*w; x(0) = 1", [](double t) { return std::exp(-3 * t); }),
        GetParam().weak, 0.15);
}

TEST_P(NoisyMethod, HasItsWeakOrderUnderCurvedNoise) {
    // The mean is 1 + exp(-t), and (E x^2)' = 3 E x - 2 E x^2.
    const auto exact = [](double t) { return 1.5 + 3 * std::exp(-t) - 0.5 * std::exp(-2 * t); };
    EXPECT_NEAR(weak_order("noise w; x' = 1 - x + sqrt(x)*w; x(0) = 2", exact), GetParam().weak,
                0.15);
}

TEST_P(NoisyMethod, HasItsWeakOrderUnderNoisesThatDoNotCommute) {
    if (GetParam().method == Method::rodas5p) { // Its pairs of increments are too many to sum.
        const Model model = Model::parse("noise v, w; x' = y*v; y' = w; x(0) = 0; y(0) = 0");
        const SweepResult found =
            model.sweep({.run = {.at = {1}, .method = Method::rodas5p, .step = 1},
                         .runs = 1000,
                         .summary = true});
        EXPECT_NEAR(found["x_sd"][0], std::sqrt(0.5), 0.08);
        return;
    }
    // With the squares' means X and Y, X' = Y - 2X and Y' = X - 2Y.
    const auto exact = [](double t) { return 2.5 * std::exp(-t) - 1.5 * std::exp(-3 * t); };
    EXPECT_NEAR(weak_order("noise v, w; x' = -x + y*v; y' = -y + x*w; x(0) = 1; y(0) = 2", exact),
                GetParam().weak, 0.15);
}

TEST_P(NoisyMethod, HasItsStrongOrder) {
    const Model model = Model::parse("noise w; x' = x*(0.5 + w); x(0) = 1; W' = w; W(0) = 0;"
                                     "error = log(x) - W");
    const auto error = [&](double step) {
        const SweepResult found =
            model.sweep({.run = {.at = {0.4}, .method = GetParam().method, .step = step},
                         .runs = 100,
                         .summary = true});
        return std::hypot(found["error_mean"][0], found["error_sd"][0]);
    };
    EXPECT_NEAR(std::log(error(0.02) / error(0.002)) / std::numbers::ln10, GetParam().strong, 0.15);
}

INSTANTIATE_TEST_SUITE_P(Each, NoisyMethod,
                         testing::Values(NoisyOrders{Method::euler, 0.5, 1},
                                         NoisyOrders{Method::tsit5, 1, 2},
                                         NoisyOrders{Method::rodas5p, 1, 2}),
                         [](const auto& each) {
                             return std::string(to_string(each.param.method));
                         });

} // namespace
} // namespace odewire::solve
